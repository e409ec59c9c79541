#include "tests/runtime/api/unruly_host.h"
#include "tests/support/corerun.h"

namespace hunch::testing {
namespace {

using ::testing::ElementsAre;

// It has the assembly of script.cs to supply.
class Resolvers : public LivelyHost {
 protected:
  static HunchStatus relay(void* data, HunchContext* into, const HunchRequestInfo* request, HunchAssembly** out) {
    auto& self = *static_cast<Resolvers*>(data);
    self.requests.emplace_back(request->full_name);
    return self.answer(into, *request, out);
  }

  HunchStatus supply(HunchContext* into, HunchAssembly** out) const {
    return hunch_load_bytes(into, image.data(), image.size(), nullptr, 0, out);
  }

  HunchStatus try_load(const char* name) const { return try_call("Load", {hunch_text(name)}); }

  const std::string image = read_file(script_path());
  std::vector<std::string> requests;
  std::function<HunchStatus(HunchContext*, const HunchRequestInfo&, HunchAssembly**)> answer =
      [this](HunchContext* into, const HunchRequestInfo& request, HunchAssembly** out) {
        return request.name == std::string("script") && *request.culture == 0 ? supply(into, out) : HUNCH_NOT_FOUND;
      };
};

TEST_F(Resolvers, SupplyOnlyWhatIsMissingAndOnlyOnce) {
  EXPECT_FAILS(try_load("script"), HUNCH_THREW, "FileNotFoundException");
  EXPECT_OK(hunch_set_resolver(context, relay, this));
  EXPECT_OK(try_load("System.Linq"));
  EXPECT_FAILS(try_load("other, Version=1.2.0.0"), HUNCH_THREW, "FileNotFoundException");
  EXPECT_EQ(take_text(call("LoadInPool", {hunch_text("script")})), "script");
  EXPECT_OK(try_load("script"));
  EXPECT_THAT(requests, ElementsAre("other, Version=1.2.0.0, Culture=neutral, PublicKeyToken=null",
                                    "script, Culture=neutral, PublicKeyToken=null"));
  EXPECT_OK(hunch_set_resolver(context, nullptr, nullptr));
  EXPECT_FAILS(try_load("other"), HUNCH_THREW, "FileNotFoundException");
  EXPECT_EQ(requests.size(), 2U);
}

TEST_F(Resolvers, GoWithTheirContext) {
  EXPECT_OK(hunch_set_resolver(context, relay, this));
  HunchAssembly* found = nullptr;
  EXPECT_OK(hunch_find_assembly(context, "script", &found));
  EXPECT_OK(hunch_unload_context(context));
  EXPECT_FAILS(hunch_set_resolver(context, relay, this), HUNCH_STALE_HANDLE, "`context` is stale");
  load_into();
  EXPECT_FAILS(hunch_find_assembly(context, "script", &found), HUNCH_NOT_FOUND, "script");
}

TEST_F(Resolvers, TheDefaultContextsServesAll) {
  EXPECT_OK(hunch_set_resolver(default_context(), relay, this));
  HunchAssembly* ours = nullptr;
  HunchAssembly* shared = nullptr;
  EXPECT_OK(hunch_find_assembly(context, "script", &ours));
  EXPECT_OK(hunch_find_assembly(default_context(), "script", &shared));
  EXPECT_EQ(ours, shared);
  EXPECT_EQ(requests.size(), 1U);
}

TEST_F(Resolvers, AreNotAskedAgainForWhatTheyAreLookingUp) {
  answer = [](HunchContext* into, const HunchRequestInfo& request, HunchAssembly** out) {
    return hunch_find_assembly(into, request.name, out);
  };
  EXPECT_OK(hunch_set_resolver(context, relay, this));
  EXPECT_FAILS(try_load("script"), HUNCH_THREW, "FileNotFoundException");
  EXPECT_EQ(requests.size(), 1U);
}

TEST_F(Resolvers, BadAnswersAreExplained) {
  EXPECT_OK(hunch_set_resolver(context, relay, this));
  answer = [&](HunchContext* into, auto&, HunchAssembly** out) {
    return hunch_load_bytes(into, image.data(), 300, nullptr, 0, out);
  };
  EXPECT_FAILS(try_load("script"), HUNCH_THREW, "FileLoadException: The host could not supply the assembly 'script, ");
  EXPECT_THAT(hunch_last_error(), ::testing::HasSubstr("truncated"));
  answer = [](auto&&...) { return HUNCH_LOAD_FAILED; };
  EXPECT_FAILS(try_load("script"), HUNCH_THREW, "': HUNCH_LOAD_FAILED.");
  answer = [](auto&&...) { return HUNCH_OK; };
  EXPECT_FAILS(try_load("script"), HUNCH_THREW, "`*out` is NULL");
  answer = [&](HunchContext*, auto&, HunchAssembly** out) { return supply(context, out); };
  EXPECT_FAILS(try_load("other"), HUNCH_THREW, "its resolver gave 'script'");

  HunchAssembly* found = nullptr;
  EXPECT_OK(hunch_set_resolver(default_context(), relay, this));
  EXPECT_FAILS(hunch_find_assembly(default_context(), "script", &found), HUNCH_LOAD_FAILED, "one that can unload");
}

}  // namespace
}  // namespace hunch::testing
