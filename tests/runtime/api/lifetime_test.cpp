#include <filesystem>

#include "tests/runtime/api/host.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

class Lifetime : public Host {};

TEST_F(Lifetime, OneRuntimeAtATime) {
  HunchRuntime* second = nullptr;
  EXPECT_FAILS(hunch_create_runtime(nullptr, &second), HUNCH_BUSY, "already");
  EXPECT_EQ(second, nullptr);
}

TEST_F(Lifetime, HandlesGoStaleWithTheirRuntime) {
  HunchRuntime* old_runtime = runtime;
  HunchContext* old_context = context;
  HunchMethod* count = method("Script", "Count");
  HunchObject* wolf = make("Game.Wolf");
  EXPECT_EQ(call("Count").as.integer, 1);
  EXPECT_OK(hunch_destroy_runtime(runtime));
  EXPECT_FAILS(hunch_call(count, nullptr, nullptr, 0, nullptr), HUNCH_STALE_HANDLE, "no runtime");
  EXPECT_FAILS(hunch_destroy_runtime(old_runtime), HUNCH_STALE_HANDLE, "destroyed");

  start(default_options());
  EXPECT_EQ(call("Count").as.integer, 1);
  make("Game.Wolf");
  EXPECT_FAILS(hunch_call(count, nullptr, nullptr, 0, nullptr), HUNCH_STALE_HANDLE, "`method` is stale");
  EXPECT_FAILS(hunch_release(wolf), HUNCH_STALE_HANDLE, "`object` is stale");
  EXPECT_FAILS(hunch_unload_context(old_context), HUNCH_STALE_HANDLE, "`context` is stale");
  EXPECT_FAILS(hunch_collect_garbage(old_runtime), HUNCH_STALE_HANDLE, "`runtime` is stale");
  EXPECT_FAILS(hunch_destroy_runtime(old_runtime), HUNCH_STALE_HANDLE, "destroyed");
}

TEST_F(Lifetime, OptionsApply) {
  EXPECT_OK(hunch_destroy_runtime(runtime));
  const TemporaryDirectory libraries;
  std::filesystem::copy_file(script_path(), libraries.path() + "/script.dll");
  const std::string config =
      libraries.write("a.runtimeconfig.json", R"({"runtimeOptions": {"configProperties": {"filed": "yes"}}})");
  const char* const folders[] = {libraries.path().c_str(), nullptr};
  const char* const properties[] = {"color=a=b", "System.Globalization.Invariant=true", nullptr};
  HunchOptions options = default_options();
  options.config_path = config.c_str();
  options.library_folders = folders;
  options.properties = properties;
  options.heap_limit_in_bytes = 32 << 20;
  options.tiering = HUNCH_NEVER_OPTIMIZE;
  start(options);

  EXPECT_EQ(take_text(call("Setting", {hunch_text("color")})), "a=b");
  EXPECT_EQ(take_text(call("Setting", {hunch_text("filed")})), "yes");
  HunchContext* shared = nullptr;
  HunchAssembly* found = nullptr;
  EXPECT_OK(hunch_get_default_context(runtime, &shared));
  EXPECT_OK(hunch_find_assembly(shared, "script", &found));
  EXPECT_NE(found, assembly);
  HunchObject* array = nullptr;
  EXPECT_FAILS(hunch_new_array(type("System.Byte"), 64 << 20, &array), HUNCH_OUT_OF_MEMORY, "");
  EXPECT_EQ(call("Churn", {hunch_int(100)}).as.integer, 100);
}

TEST(Options, BadOnesAreRefused) {
  HunchRuntime* runtime = nullptr;
  const auto create_with = [&](const auto& change) {
    HunchOptions options = default_options();
    change(options);
    return hunch_create_runtime(&options, &runtime);
  };
  const char* const bad[] = {"nonsense", nullptr};
  EXPECT_FAILS(hunch_create_runtime(nullptr, nullptr), HUNCH_BAD_ARGUMENT, "`out` is NULL");
  EXPECT_FAILS(hunch_destroy_runtime(nullptr), HUNCH_BAD_ARGUMENT, "`runtime` is NULL");
  EXPECT_FAILS(create_with([](HunchOptions& o) { o.size = 0; }), HUNCH_BAD_ARGUMENT, "sizeof");
  EXPECT_FAILS(create_with([](HunchOptions& o) { o.framework_folder = "/"; }), HUNCH_LOAD_FAILED, "framework_folder");
  EXPECT_FAILS(create_with([](HunchOptions& o) { o.config_path = "/no/such"; }), HUNCH_LOAD_FAILED, "/no/such");
  EXPECT_FAILS(create_with([](HunchOptions& o) { o.tiering = HunchTiering(3); }), HUNCH_BAD_ARGUMENT, "tiering");
  EXPECT_FAILS(create_with([&](HunchOptions& o) { o.properties = bad; }), HUNCH_BAD_ARGUMENT, "name=value");
  EXPECT_FAILS(create_with([&](HunchOptions& o) { o.library_folders = bad; }), HUNCH_BAD_ARGUMENT, "not a folder");
  EXPECT_EQ(runtime, nullptr);
}

TEST(Options, ThoseOfAnEarlierHeaderStillWork) {
  HunchOptions options = default_options();
  options.size = offsetof(HunchOptions, profile_path);
  options.profile_path = reinterpret_cast<const char*>(1);
  HunchRuntime* runtime = nullptr;
  EXPECT_OK(hunch_create_runtime(&options, &runtime));
  EXPECT_OK(hunch_destroy_runtime(runtime));
}

TEST(Options, LaterFieldsMustBeUnset) {
  struct {
    HunchOptions known;
    size_t later;
  } options{default_options(), 1};
  options.known.size = sizeof options;
  HunchRuntime* runtime = nullptr;
  EXPECT_FAILS(hunch_create_runtime(&options.known, &runtime), HUNCH_UNSUPPORTED, hunch_version());
  options.later = 0;
  EXPECT_OK(hunch_create_runtime(&options.known, &runtime));
  EXPECT_OK(hunch_destroy_runtime(runtime));
}

}  // namespace
}  // namespace hunch::testing
