#include "runtime/hosting/launch_plan.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

// An app, and two installations of .NET that start out empty.
class LaunchPlanTest : public ::testing::Test {
 protected:
  std::string at(const std::string& relative_path) const { return disk.path() + "/" + relative_path; }

  std::string install(const std::string& root, const std::string& version) const {
    const std::string directory = root + "/shared/Microsoft.NETCore.App/" + version;
    disk.write(directory + "/System.Private.CoreLib.dll");
    return at(directory);
  }

  void configure(const std::string& members) const {
    disk.write("app/app.runtimeconfig.json", R"({"runtimeOptions": {)" + members + "}}");
  }

  void require(std::string_view version, std::string_view name = "Microsoft.NETCore.App") const {
    configure(fmt::format(R"("framework": {{"name": "{}", "version": "{}"}})", name, version));
  }

  Result<LaunchPlan> plan() const { return plan_launch(app, options, environment); }

  testing::TemporaryDirectory disk;
  std::string app = disk.write("app/app.dll");
  Options options;
  HostEnvironment environment{.dotnet_roots = {at("first"), at("second")}};
};

TEST_F(LaunchPlanTest, TakesTheNewestPatchInTheFirstInstallationThatHasOne) {
  install("first", "9.0.4");
  install("second", "10.0.9");
  install("second", "11.0.0");
  disk.write("second/shared/Microsoft.NETCore.App/10.0.13/left-by-an-uninstall");
  const std::string newest = install("second", "10.0.12");
  EXPECT_EQ(plan()->framework_directory, newest);
  const std::string earlier_on_the_list = install("first", "10.0.1");
  EXPECT_EQ(plan()->framework_directory, earlier_on_the_list);
}

TEST_F(LaunchPlanTest, PrefersClrPathThenCoreRoot) {
  install("first", "10.0.1");
  environment.core_root = install("core_root", "10.0.2");
  EXPECT_EQ(plan()->framework_directory, environment.core_root);
  options.clr_path = install("clr_path", "10.0.3");
  EXPECT_EQ(plan()->framework_directory, options.clr_path);
}

TEST_F(LaunchPlanTest, SaysWhatIsNeededAndWhereItLooked) {
  install("first", "8.0.5");
  EXPECT_THAT(plan().error().reason, AllOf(HasSubstr("Microsoft.NETCore.App 10.0.x"),
                                           HasSubstr(at("first") + " (has 8.0.5)"), HasSubstr(at("second"))));
}

TEST_F(LaunchPlanTest, RefusesAChosenFolderThatWillNotDo) {
  install("first", "10.0.1");
  environment.core_root = at("app");
  EXPECT_THAT(plan().error().reason, HasSubstr("(from CORE_ROOT), which has no System.Private.CoreLib.dll"));
  options.clr_path = install("old", "9.0.4");
  EXPECT_THAT(plan().error().reason, HasSubstr("(from --clr-path), which is version 9.0.4"));
}

TEST_F(LaunchPlanTest, RollsForwardButNeverBack) {
  install("first", "10.0.5");
  require("8.0.20");
  EXPECT_TRUE(plan());
  require("10.0.6");
  EXPECT_THAT(plan().error().reason, HasSubstr("at least 10.0.6"));
  require("11.0.0");
  EXPECT_THAT(plan().error().reason, HasSubstr("11.0.0, but Hunch runs only on 10.0.x"));
}

TEST_F(LaunchPlanTest, AddsFurtherFrameworks) {
  install("first", "10.0.5");
  require("10.0.0", "Microsoft.AspNetCore.App");
  EXPECT_THAT(plan().error().reason, HasSubstr("needs Microsoft.AspNetCore.App 10.0.x"));
  const std::string assembly = disk.write("first/shared/Microsoft.AspNetCore.App/10.0.5/Web.dll");
  EXPECT_THAT(plan()->assembly_paths(), ::testing::Contains(assembly));
}

TEST_F(LaunchPlanTest, ListsEachAssemblyOnce) {
  const std::string framework = install("first", "10.0.5");
  disk.write("app/System.Private.CoreLib.dll");
  disk.write("app/notes.txt");
  disk.write("extra/Own.dll");
  const std::string own = disk.write("app/Own.dll");
  const std::string extra = disk.write("extra/Extra.dll");
  environment.core_libraries = {at("extra")};
  EXPECT_THAT(plan()->assembly_paths(),
              UnorderedElementsAre(framework + "/System.Private.CoreLib.dll", app, own, extra));
  EXPECT_THAT(plan()->native_search_directories(), ElementsAre(framework + "/", at("app/"), at("extra/")));
  EXPECT_EQ(plan()->properties.at("APP_CONTEXT_BASE_DIRECTORY"), at("app/"));
}

TEST_F(LaunchPlanTest, OptionsOverrideTheAppWhichOverridesDefaults) {
  install("first", "10.0.5");
  const std::string name = "System.Diagnostics.Tracing.EventSource.IsSupported";
  EXPECT_EQ(plan()->properties.at(name), "false");
  configure(R"("configProperties": {")" + name + R"(": true})");
  EXPECT_EQ(plan()->properties.at(name), "true");
  options.properties[name] = "mine";
  EXPECT_EQ(plan()->properties.at(name), "mine");
}

TEST_F(LaunchPlanTest, ReadsTheHeapLimitAsDotNetDoes) {
  install("first", "10.0.5");
  EXPECT_EQ(plan()->heap_limit_in_bytes, 0u);
  configure(R"("configProperties": {"System.GC.HeapHardLimit": 20000000})");
  EXPECT_EQ(plan()->heap_limit_in_bytes, 20000000u);
  environment.heap_limit = "20000000";
  EXPECT_EQ(plan()->heap_limit_in_bytes, 0x20000000u);
  environment.heap_limit = "200MB";
  EXPECT_EQ(plan().error().reason, "DOTNET_GCHeapHardLimit must be a hexadecimal number of bytes, not '200MB'");
}

TEST(PathList, DropsEmptyEntries) { EXPECT_THAT(split_path_list(":/a b::/c:"), ElementsAre("/a b", "/c")); }

}  // namespace
}  // namespace hunch::runtime
