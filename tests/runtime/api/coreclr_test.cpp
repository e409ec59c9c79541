// A process can start CoreCLR only once, so each test runs in a child. Set HUNCH_TESTED_CORECLR to a libcoreclr.so to
// check the expectations against that. It passes all but RefusesMisuse, where it asserts, and the test of our cache.

#include <dlfcn.h>

#include <filesystem>
#include <thread>

#include "tests/runtime/api/host.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;

using Status = uint32_t;

std::string tested_library() {
  const char* other = std::getenv("HUNCH_TESTED_CORECLR");
  return other != nullptr ? other : HUNCH_BUILD_DIR "/libhunch.so";
}

std::string component_path() { return compiled_assembly("tests/runtime/api/component.cs"); }

template <typename... Args>
Status call(const std::string& library, const char* name, Args... arguments) {
  return reinterpret_cast<Status (*)(Args...)>(dlsym(dlopen(library.c_str(), RTLD_NOW), name))(arguments...);
}

// A child shows only its stderr.
#define REQUIRE_EQ(actual, expected)                                                            \
  if (auto value = (actual); value != decltype(value)(expected)) {                              \
    std::fprintf(stderr, "line %d: %#llx\n", __LINE__, static_cast<unsigned long long>(value)); \
    std::_Exit(1);                                                                              \
  }

class CoreClr : public ::testing::Test {
 protected:
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  Status initialize() {
    std::string trusted;
    for (const fs::path& file : fs::directory_iterator(framework_directory())) {
      if (file.extension() == ".dll") trusted += file.string() + ':';
    }
    const std::string folder = fs::path(component_path()).parent_path();
    const char* names[] = {"TRUSTED_PLATFORM_ASSEMBLIES", "APP_PATHS", "System.Globalization.Invariant", "suffix",
                           "Hunch.Cache"};
    const char* values[] = {trusted.c_str(), folder.c_str(), "true", "!", cache.c_str()};
    return call(library, "coreclr_initialize", "/proc/self/exe", "test", 5, names, values, &host, &domain);
  }

  template <typename Function>
  Status find(const char* type, const char* method, Function** out, const char* assembly = "component") {
    return call(library, "coreclr_create_delegate", host, domain, assembly, type, method, out);
  }

  void use_delegates() {
    REQUIRE_EQ(initialize(), 0);
    int (*measure)(const char*, int) = nullptr;
    int (*count)() = nullptr;
    void (*exit)(int) = nullptr;
    REQUIRE_EQ(find("Hosted.Component", "Measure", &measure, "component, Version=0.0.0.0"), 0);
    REQUIRE_EQ(measure("h\u00e9", 1), 6);
    REQUIRE_EQ(find("Hosted.Counter", "Count", &count), 0);
    std::thread([&] { REQUIRE_EQ(count() + count(), 3); }).join();

    REQUIRE_EQ(find("Hosted.Component", "Measure", &count, "absent"), 0x80070002);
    REQUIRE_EQ(find("Hosted.Absent", "Measure", &count), 0x80131522);
    REQUIRE_EQ(find("Hosted.Component", "Absent", &count), 0x80131513);
    REQUIRE_EQ(find("Hosted.Counter", "Instance", &count), 0x80131513);
    REQUIRE_EQ(find("Hosted.Component", "Overloaded", &count), 0x8000211D);
    REQUIRE_EQ(find("Hosted.Component", "Exit", &exit), 0);
    std::atexit([] { std::fputs("atexit", stderr); });
    exit(7);
  }

  void run_main() {
    REQUIRE_EQ(initialize(), 0);
    const char* arguments[] = {"a", "b"};
    unsigned returned = 0;
    int latched = 0;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    REQUIRE_EQ(
        call(library, "coreclr_execute_assembly", host, domain, 2, arguments, component_path().c_str(), &returned), 0);
    REQUIRE_EQ(returned, 42);
    REQUIRE_EQ(call(library, "coreclr_shutdown_2", host, domain, &latched), 0);
    std::exit(latched);
  }

  void misuse() {
    REQUIRE_EQ(call(library, "coreclr_set_error_writer", +[](const char* text) { std::fputs(text, stderr); }), 0);
    REQUIRE_EQ(initialize(), 0);
    void (*function)() = nullptr;
    REQUIRE_EQ(find("Hosted.Component", nullptr, &function), 0x80070057);
    void* first = host;
    REQUIRE_EQ(initialize(), 0x80131022);
    std::exit(static_cast<int>(call(library, "coreclr_shutdown", first, domain)));
  }

  const std::string library = tested_library();
  std::string cache;
  void* host = nullptr;
  unsigned domain = 0;
};

TEST_F(CoreClr, CreatesDelegates) { EXPECT_EXIT(use_delegates(), ::testing::ExitedWithCode(7), "atexit"); }
TEST_F(CoreClr, ExecutesAnAssembly) { EXPECT_EXIT(run_main(), ::testing::ExitedWithCode(43), "a\\+b"); }
TEST_F(CoreClr, KeepsACacheWhereAPropertySays) {
  // The child runs this test from its start, so the folder's name cannot be a random one.
  cache = HUNCH_BUILD_DIR "/coreclr_cache";
  fs::remove_all(cache);
  EXPECT_EXIT(run_main(), ::testing::ExitedWithCode(43), "a\\+b");
  const Outcome shown = run_corerun({"--show-cache", "--cache=" + cache});
  if (shown.exit_code != 0) GTEST_SKIP() << shown.err;  // Others can write to the checkout.
  EXPECT_THAT(shown.out, ::testing::HasSubstr(program_invocation_short_name));
}
TEST_F(CoreClr, RefusesMisuse) { EXPECT_EXIT(misuse(), ::testing::ExitedWithCode(0), "runtime already"); }

// The private installation that docs/hosting.md describes. It has no JIT, so CoreCLR could not run from it.
class PrivateRoot : public CoreClr {
 protected:
  void SetUp() override {
    CoreClr::SetUp();
    const fs::path framework = fs::canonical(framework_directory());
    const fs::path installed = framework.parent_path().parent_path().parent_path();
    if (!fs::exists(installed / "host/fxr")) GTEST_SKIP() << "the class library came without the dotnet launcher";
    const fs::path links = root / framework.lexically_relative(installed);
    fs::remove_all(root);
    fs::create_directories(links);
    fs::copy(installed / "dotnet", root);
    fs::copy(installed / "host", root / "host", fs::copy_options::recursive);
    for (const fs::path& file : fs::directory_iterator(framework)) {
      const fs::path name = file.filename();
      if (name != "libclrjit.so" && name != "libcoreclr.so") fs::create_symlink(file, links / name);
    }
    fs::copy_file(library, links / "libcoreclr.so");
  }

  void use_hostfxr() const {
    constexpr int load_assembly_and_get_function_pointer = 5;
    constexpr int get_function_pointer = 6;
    constexpr int load_assembly = 7;
    const auto* unmanaged_callers_only = reinterpret_cast<const char*>(-1);
    const std::string hostfxr = fs::directory_iterator(root / "host/fxr")->path() / "libhostfxr.so";
    const std::string path = component_path();
    const std::string config = fs::path(path).replace_extension(".runtimeconfig.json");
    void* context = nullptr;
    REQUIRE_EQ(call(hostfxr, "hostfxr_initialize_for_runtime_config", config.c_str(), nullptr, &context), 0);
    REQUIRE_EQ(call(hostfxr, "hostfxr_set_runtime_property_value", context, "System.Globalization.Invariant", "true"),
               0);
    const auto use = [&](int kind, auto... arguments) {
      Status (*delegate)(decltype(arguments)...) = nullptr;
      REQUIRE_EQ(call(hostfxr, "hostfxr_get_runtime_delegate", context, kind, &delegate), 0);
      return delegate(arguments...);
    };
    int (*length)(const char*, int) = nullptr;
    int (*count)() = nullptr;
    REQUIRE_EQ(use(load_assembly_and_get_function_pointer, path.c_str(), "Hosted.Component, component", "Length",
                   nullptr, nullptr, &length),
               0);
    REQUIRE_EQ(length("four", 4), 4);
    REQUIRE_EQ(use(load_assembly, path.c_str(), nullptr, nullptr), 0);
    REQUIRE_EQ(use(get_function_pointer, "Hosted.Counter, component", "Count", unmanaged_callers_only, nullptr, nullptr,
                   &count),
               0);
    REQUIRE_EQ(count(), 1);
    std::exit(static_cast<int>(call(hostfxr, "hostfxr_close", context)));
  }

  // Not a temporary folder, since a child exits without removing its own.
  const fs::path root =
      fs::path(HUNCH_BUILD_DIR) / "private_roots" / ::testing::UnitTest::GetInstance()->current_test_info()->name();
};

TEST_F(PrivateRoot, LauncherRunsAProgram) {
  const Outcome outcome = run_program({root / "dotnet", component_path(), "x", "y", "z"});
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out, "x+y+z\n");
  EXPECT_EQ(outcome.exit_code, 44);
}

TEST_F(PrivateRoot, HostfxrLoadsAComponent) { EXPECT_EXIT(use_hostfxr(), ::testing::ExitedWithCode(0), ""); }

}  // namespace
}  // namespace hunch::testing
