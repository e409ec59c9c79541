#include <malloc.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/runtime/api/host.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

class Contexts : public Host {};

int64_t resident_kilobytes() {
  malloc_trim(0);
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / 1024;
}

int64_t thread_count() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

TEST_F(Contexts, UnloadingMakesItsHandlesStale) {
  EXPECT_EQ(take_text(call("ContextName")), "scripts");
  HunchType* wolf = type("Game.Wolf");
  HunchType* number = type("System.Int32");
  HunchType* list = nullptr;
  EXPECT_OK(hunch_instantiate_type(type("System.Collections.Generic.List`1"), &wolf, 1, &list));
  HunchMethod* count = method("Script", "Count");
  HunchField* counter = field("Script", "Counter");
  HunchProperty* title = property("Game.Wolf", "Title");
  HunchAssembly* old_assembly = assembly;
  HunchContext* old_context = context;
  EXPECT_EQ(call("Count").as.integer, 1);
  EXPECT_OK(hunch_unload_context(context));

  load();
  EXPECT_EQ(call("Count").as.integer, 1);
  const HunchTypeInfo* info = nullptr;
  HunchValue value = hunch_void();
  EXPECT_FAILS(hunch_describe_type(wolf, &info), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_FAILS(hunch_describe_type(list, &info), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_FAILS(hunch_call(count, nullptr, nullptr, 0, nullptr), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_FAILS(hunch_get_field(counter, nullptr, &value), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_FAILS(hunch_get_property(title, nullptr, &value), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_FAILS(hunch_find_type(old_assembly, "Script", &wolf), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_FAILS(hunch_unload_context(old_context), HUNCH_STALE_HANDLE, "unloaded");
  EXPECT_OK(hunch_describe_type(number, &info));
}

TEST_F(Contexts, AHeldOneSaysWhatHoldsIt) {
  auto* count = function<HunchStatus(int32_t*)>(method("Script", "Count"), "int()");
  EXPECT_FAILS(hunch_unload_context(context), HUNCH_HELD, "the function for Script.Count");
  EXPECT_OK(count(nullptr));
  HunchObject* wolf = make("Game.Wolf");
  EXPECT_OK(hunch_release_function(reinterpret_cast<HunchFunction>(count)));
  EXPECT_FAILS(hunch_unload_context(context), HUNCH_HELD, "a GC handle -> Wolf");
  call("Leak");
  EXPECT_OK(hunch_release(wolf));
  EXPECT_FAILS(hunch_unload_context(context), HUNCH_HELD, "the static field AppContext.s_dataStore");
  HunchAssembly* late = nullptr;
  EXPECT_FAILS(hunch_load_file(context, script_path().c_str(), &late), HUNCH_STALE_HANDLE, "unloading");
  call("Unleak");
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_OK(hunch_unload_context(context));
}

TEST_F(Contexts, UnloadingGetsPastEventsFinalizersAndUntakenExceptions) {
  call("Leak");
  call("UnleakWhenUnloading");
  EXPECT_OK(hunch_release(make("Game.Finalized")));
  EXPECT_FAILS(try_call("Fail", {hunch_text("untaken")}), HUNCH_THREW, "untaken");
  EXPECT_OK(hunch_unload_context(context));
}

TEST_F(Contexts, ARunningOneCannotUnloadItself) {
  constexpr auto unload = +[](void* data, int32_t) { return hunch_unload_context(static_cast<HunchContext*>(data)); };
  EXPECT_OK(hunch_register_function(runtime, "Script::HostAct", "void(int)", reinterpret_cast<HunchFunction>(unload),
                                    context));
  EXPECT_THAT(take_text(call("Catch", {hunch_int(0)})), ::testing::HasSubstr("on thread 1"));
  EXPECT_OK(hunch_unload_context(context));
}

TEST_F(Contexts, AssembliesAreCopied) {
  const TemporaryDirectory folder;
  std::string image = read_file(script_path());
  EXPECT_OK(hunch_create_context(runtime, nullptr, &context));
  EXPECT_OK(hunch_load_file(context, folder.write("script.dll", image).c_str(), &assembly));
  folder.write("script.dll");
  EXPECT_EQ(call("Add", {hunch_int(1), hunch_int(2)}).as.integer, 3);

  EXPECT_OK(hunch_create_context(runtime, nullptr, &context));
  EXPECT_FAILS(hunch_load_bytes(context, image.data(), 300, nullptr, 0, &assembly), HUNCH_LOAD_FAILED, "truncated");
  EXPECT_OK(hunch_load_bytes(context, image.data(), image.size(), nullptr, 0, &assembly));
  std::ranges::fill(image, 0);
  EXPECT_EQ(call("Add", {hunch_int(1), hunch_int(2)}).as.integer, 3);
}

TEST_F(Contexts, BadFilesAreRefused) {
  const TemporaryDirectory folder;
  HunchContext* shared = nullptr;
  EXPECT_OK(hunch_get_default_context(runtime, &shared));
  for (HunchContext* into : {context, shared}) {
    EXPECT_FAILS(hunch_load_file(into, "/no/such.dll", &assembly), HUNCH_NOT_FOUND, "/no/such.dll");
    EXPECT_FAILS(hunch_load_file(into, folder.path().c_str(), &assembly), HUNCH_LOAD_FAILED, "directory");
    EXPECT_FAILS(hunch_load_file(into, folder.write("empty.dll").c_str(), &assembly), HUNCH_LOAD_FAILED, "is empty");
    EXPECT_FAILS(hunch_load_file(into, nullptr, &assembly), HUNCH_BAD_ARGUMENT, "`path`");
  }
  EXPECT_FAILS(hunch_unload_context(shared), HUNCH_BAD_ARGUMENT, "default");
}

TEST_F(Contexts, AThousandReloadsLeaveMemoryAndThreadsFlat) {
  constexpr auto add = +[](void*, int32_t a, int32_t b, int32_t* out) { return *out = a + b, HUNCH_OK; };
  EXPECT_OK(hunch_register_function(runtime, "Script::HostAdd", "int(int, int)", reinterpret_cast<HunchFunction>(add),
                                    nullptr));
  const auto reload = [&](int times) {
    for (int i = 0; i < times && !HasFailure(); i++) {
      EXPECT_EQ(call("Count").as.integer, 1);
      auto* sum = function<HunchStatus(int32_t, int32_t*)>(method("Script", "SumByHost"), "int(int)");
      int32_t result = 0;
      EXPECT_OK(sum(5000, &result));
      EXPECT_EQ(result, 5000);
      EXPECT_OK(hunch_release_function(reinterpret_cast<HunchFunction>(sum)));
      HunchObject* wolf = make("Game.Wolf");
      EXPECT_OK(hunch_set_property(property("Game.Wolf", "Title"), wolf, hunch_text("again")));
      EXPECT_OK(hunch_release(wolf));
      EXPECT_OK(hunch_unload_context(context));
      load();
    }
  };
  // By then the class library's own hot methods have been optimised.
  reload(500);
  const int64_t kilobytes = resident_kilobytes();
  const int64_t threads = thread_count();
  reload(1000);
  RecordProperty("growth_in_kilobytes", static_cast<int>(resident_kilobytes() - kilobytes));
  EXPECT_LT(resident_kilobytes() - kilobytes, 1000);
  EXPECT_EQ(thread_count(), threads);
}

}  // namespace
}  // namespace hunch::testing
