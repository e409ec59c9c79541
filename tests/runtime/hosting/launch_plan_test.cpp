#include "runtime/hosting/launch_plan.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "base/os_limits.h"
#include "runtime/hosting/platform.h"
#include "tests/support/paths.h"

namespace hunch::runtime {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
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

  // Writes a deps.json with one library.
  void list_assets(const std::string& file, const std::string& assets, const std::string& type = "package") const {
    disk.write(file, R"({"runtimeTarget": {"name": "T"}, "targets": {"T": {"Lib/1.0": {)" + assets +
                         R"(}}}, "libraries": {"Lib/1.0": {"path": "lib/1.0", "type": ")" + type + R"("}}})");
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
  EXPECT_THAT(plan().error().reason, HasSubstr("needs Microsoft.NETCore.App 11.0.x; looked in"));
}

TEST_F(LaunchPlanTest, RefusesALaterReleaseByName) {
  const std::string supported = install("first", "11.0.2");
  const std::string later = install("first", "12.0.0");
  require("12.0.0");
  EXPECT_THAT(plan().error().reason,
              HasSubstr("12.0.0, but Hunch runs only on 10.0.x or 11.0.x; build it for net11.0"));
  require("11.0.0");
  environment.settings["ROLL_FORWARD"] = "LatestMajor";
  EXPECT_EQ(plan()->framework_directory, supported);
  options.clr_path = later;
  EXPECT_THAT(plan().error().reason, HasSubstr("which is version 12.0.0"));
}

TEST_F(LaunchPlanTest, ChoosesBetweenReleasesByThePolicy) {
  const std::string ten = install("first", "10.0.5");
  install("first", "11.0.0");
  const std::string eleven = install("first", "11.0.2");
  const auto chosen = [&](std::string_view version, const std::string& policy) {
    require(version);
    environment.settings["ROLL_FORWARD"] = policy;
    return plan() ? plan()->framework_directory : "";
  };
  for (const std::string policy : {"", "LatestPatch", "Minor", "LatestMinor", "Major"}) {
    EXPECT_EQ(chosen("10.0.0", policy), ten) << policy;
    EXPECT_EQ(chosen("11.0.0", policy), eleven) << policy;
  }
  EXPECT_EQ(chosen("10.0.0", "LatestMajor"), eleven);
  EXPECT_EQ(chosen("10.0.6", "Major"), eleven);
  EXPECT_EQ(chosen("10.0.6", "LatestMinor"), "");
  EXPECT_EQ(chosen("8.0.0", ""), ten);
  EXPECT_EQ(chosen("8.0.0", "LatestMajor"), eleven);
}

TEST_F(LaunchPlanTest, ByDefaultLeavesTheAppsReleaseOnlyIfNoInstallationHasIt) {
  const std::string eleven = install("first", "11.0.0");
  require("10.0.0");
  EXPECT_EQ(plan()->framework_directory, eleven);
  const std::string ten = install("second", "10.0.5");
  EXPECT_EQ(plan()->framework_directory, ten);
  environment.settings["ROLL_FORWARD"] = "Major";
  EXPECT_EQ(plan()->framework_directory, eleven);
}

TEST_F(LaunchPlanTest, KeepsMicrosoftsFrameworksOnOneRelease) {
  std::map<std::string, std::string> bases, webs;
  for (const std::string version : {"10.0.5", "11.0.0"}) {
    bases[version] = install("first", version);
    const std::string web = "first/shared/Microsoft.AspNetCore.App/" + version;
    webs[version] = at(web);
    disk.write(web + "/Microsoft.AspNetCore.App.runtimeconfig.json",
               R"({"runtimeOptions": {"rollForward": "LatestPatch", "framework": {"name": "Microsoft.NETCore.App",
                   "version": ")" +
                   version + R"("}}})");
  }
  const auto expect_release = [&](const std::string& version) {
    EXPECT_THAT(plan()->framework_directories, ElementsAre(bases[version], webs[version]));
  };
  require("11.0.0", "Microsoft.AspNetCore.App");
  expect_release("11.0.0");
  require("10.0.0", "Microsoft.AspNetCore.App");
  expect_release("10.0.5");
  environment.settings["ROLL_FORWARD"] = "LatestMajor";
  expect_release("11.0.0");
  options.clr_path = bases["10.0.5"];
  expect_release("10.0.5");
  require("11.0.0", "Microsoft.AspNetCore.App");
  EXPECT_THAT(plan().error().reason, HasSubstr("11.0.0, but the class library that was chosen is 10.0"));
}

TEST_F(LaunchPlanTest, WithoutAConfigurationTakesTheOldestReleaseThatTheAssemblyAllows) {
  const std::string ten = install("first", "10.0.5");
  const std::string eleven = install("first", "11.0.0");
  EXPECT_EQ(plan_embedding(options, environment)->framework_directory, ten);
  for (const auto& [release, framework] : {std::pair(10u, ten), {11u, eleven}}) {
    std::filesystem::copy_file(testing::compiled_assembly("examples/hello.cs", release), app,
                               std::filesystem::copy_options::overwrite_existing);
    EXPECT_EQ(plan()->framework_directory, framework);
  }
  environment.settings["ROLL_FORWARD"] = "LatestMajor";
  EXPECT_EQ(plan_embedding(options, environment)->framework_directory, eleven);
}

TEST_F(LaunchPlanTest, AddsFurtherFrameworks) {
  install("first", "10.0.5");
  require("10.0.0", "Microsoft.AspNetCore.App");
  EXPECT_THAT(plan().error().reason, HasSubstr("needs Microsoft.AspNetCore.App 10.0.x"));
  const std::string assembly = disk.write("first/shared/Microsoft.AspNetCore.App/10.0.5/Web.dll");
  EXPECT_THAT(plan()->assembly_paths(), Contains(assembly));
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
  const std::string name = "RUNTIME_IDENTIFIER";
  EXPECT_THAT(plan()->properties.at(name), StartsWith("linux-"));
  configure(R"("configProperties": {")" + name + R"(": true})");
  EXPECT_EQ(plan()->properties.at(name), "true");
  options.properties[name] = "mine";
  EXPECT_EQ(plan()->properties.at(name), "mine");
}

TEST_F(LaunchPlanTest, ReadsTheHeapLimitAsDotNetDoes) {
  install("first", "10.0.5");
  EXPECT_EQ(plan()->settings.heap_limit_in_bytes, 0u);
  configure(R"("configProperties": {"System.GC.HeapHardLimit": 20000000})");
  EXPECT_EQ(plan()->settings.heap_limit_in_bytes, 20000000u);
  environment.settings["GCHeapHardLimit"] = "20000000";
  EXPECT_EQ(plan()->settings.heap_limit_in_bytes, 0x20000000u);
  environment.settings["GCHeapHardLimit"] = "200MB";
  EXPECT_EQ(plan().error().reason, "DOTNET_GCHeapHardLimit must be a hexadecimal number of bytes, not '200MB'");
}

TEST_F(LaunchPlanTest, ReadsTheCompilersSettingsAsDotNetDoes) {
  install("first", "10.0.5");
  const auto applied = [&] { return plan()->settings.applied_to(options); };
  EXPECT_EQ(applied().tier_policy, TierPolicy::Tiered);
  EXPECT_FALSE(applied().no_gdv);
  configure(R"("configProperties": {"System.Runtime.TieredCompilation": false, "System.Runtime.TieredPGO": false})");
  EXPECT_EQ(applied().tier_policy, TierPolicy::Tier1Only);
  EXPECT_TRUE(applied().no_gdv);
  options.tier_policy = TierPolicy::Tier0Only;
  EXPECT_EQ(applied().tier_policy, TierPolicy::Tier0Only);
  environment.settings["TieredPGO"] = "1";
  EXPECT_FALSE(applied().no_gdv);
  environment.settings["TieredPGO"] = "off";
  EXPECT_EQ(plan().error().reason, "DOTNET_TieredPGO must be 0, 1, true or false, not 'off'");
}

TEST_F(LaunchPlanTest, NamesAFileThatIsWrong) {
  install("first", "10.0.5");
  const std::string dependencies = disk.write("app/app.deps.json", "{}");
  EXPECT_EQ(plan().error().reason, dependencies + R"(: it needs a "runtimeTarget" with a "name")");
  list_assets("app/app.deps.json", R"("runtime": ["A.dll"])");
  EXPECT_THAT(plan().error().reason, StartsWith(dependencies + R"(: "runtime" must be a JSON object)"));
  const std::string config = disk.write("app/app.runtimeconfig.json", "{");
  EXPECT_THAT(plan().error().reason, StartsWith(config + ": not valid JSON"));
  options.config_path = at("absent.json");
  EXPECT_THAT(plan().error().reason, StartsWith(options.config_path + ": No such file"));
}

TEST_F(LaunchPlanTest, ObeysAPolicyThatForbidsRollingForward) {
  const std::string exact = install("first", "10.0.1");
  install("first", "10.0.5");
  configure(R"("rollForward": "disable", "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.1"})");
  EXPECT_EQ(plan()->framework_directory, exact);
  configure(R"("rollForward": "Minor", "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"})");
  EXPECT_THAT(plan().error().reason, HasSubstr("policy is Minor, so set DOTNET_ROLL_FORWARD=Major"));
  environment.settings["ROLL_FORWARD"] = "Major";
  EXPECT_TRUE(plan());
}

TEST_F(LaunchPlanTest, FollowsAFrameworksOwnConfiguration) {
  install("first", "10.0.5");
  for (const std::string version : {"2.0.0", "2.1.0", "2.1.4", "2.2.0"})
    disk.write("first/shared/Own/" + version + "/A.dll");
  require("2.0.1", "Own");
  EXPECT_THAT(plan()->assembly_paths(), Contains(at("first/shared/Own/2.1.4/A.dll")));
  disk.write("first/shared/Own/2.1.4/Own.runtimeconfig.json", R"({"runtimeOptions": {"configProperties": {"A": 1},
      "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.7"}}})");
  EXPECT_THAT(plan().error().reason, HasSubstr("at least 10.0.7"));
  install("second", "10.0.7");
  EXPECT_EQ(plan()->properties.at("A"), "1");
}

TEST_F(LaunchPlanTest, TakesTheListedAssetsThatFitThePlatformBest) {
  const std::string framework = install("first", "10.0.5");
  disk.write("app/Unlisted.dll");
  list_assets("app/app.deps.json", R"(
      "runtime": {"lib/net8.0/A.dll": {}},
      "resources": {"lib/net8.0/de/A.resources.dll": {"locale": "de"}},
      "runtimeTargets": {
        "runtimes/win/lib/net8.0/A.dll": {"rid": "win", "assetType": "runtime"},
        "runtimes/unix/lib/net8.0/A.dll": {"rid": "unix", "assetType": "runtime"},
        "runtimes/unix/native/liba.so": {"rid": "unix", "assetType": "native"},
        "runtimes/linux/native/liba.so": {"rid": "linux", "assetType": "native"}})");
  EXPECT_THAT(plan()->assembly_paths(),
              ElementsAre(framework + "/System.Private.CoreLib.dll", at("app/runtimes/unix/lib/net8.0/A.dll")));
  EXPECT_THAT(plan()->native_search_directories(), ElementsAre(framework + "/", at("app/runtimes/linux/native/")));
  EXPECT_EQ(plan()->properties.at("PLATFORM_RESOURCE_ROOTS"), at("app/:"));
}

TEST_F(LaunchPlanTest, LetsTheHigherVersionWinAndTheFrameworkWinATie) {
  const std::string framework = "first/shared/Microsoft.NETCore.App/10.0.5/";
  install("first", "10.0.5");
  const std::string theirs = disk.write(framework + "A.dll");
  const auto asset = [](std::string_view assembly, std::string_view file) {
    return fmt::format(R"("runtime": {{"A.dll": {{"assemblyVersion": "{}", "fileVersion": "{}"}}}})", assembly, file);
  };
  list_assets(framework + "Microsoft.NETCore.App.deps.json", asset("10.0.0.0", "10.0.500.1"));
  const auto winner = [&](std::string_view assembly, std::string_view file) {
    list_assets("app/app.deps.json", asset(assembly, file));
    const std::vector<std::string> paths = plan()->assembly_paths();
    return *std::ranges::find_if(paths, [](const std::string& path) { return path.ends_with("/A.dll"); });
  };
  EXPECT_EQ(winner("9.0.0.0", "99.0.0.0"), theirs);
  EXPECT_EQ(winner("10.0.0.0", "10.0.500.1"), theirs);
  EXPECT_EQ(winner("10.0.0.0", "10.0.1200.0"), at("app/A.dll"));
  EXPECT_EQ(winner("11.0.0.0", ""), at("app/A.dll"));
}

TEST_F(LaunchPlanTest, LooksInProbingPathsForWhatTheAppLacks) {
  install("first", "10.0.5");
  list_assets("app/app.deps.json", R"("runtime": {"lib/A.dll": {}, "lib/B.dll": {}, "lib/_._": {}})");
  disk.write("app/app.runtimeconfig.dev.json",
             R"({"runtimeOptions": {"additionalProbingPaths": ["/absent", ")" + at("packages") + R"("]}})");
  disk.write("packages/lib/1.0/lib/A.dll");
  const std::string local = disk.write("app/A.dll");
  const std::string packaged = disk.write("packages/lib/1.0/lib/B.dll");
  EXPECT_THAT(plan()->assembly_paths(), ElementsAre(::testing::_, local, packaged));
}

TEST_F(LaunchPlanTest, RunsASelfContainedAppOnItsOwnClassLibraryUnlessThatIsOlder) {
  list_assets("app/app.deps.json", R"("runtime": {"System.Private.CoreLib.dll": {}, "Retired.dll": {}})",
              "runtimepack");
  configure(R"("includedFrameworks": [{"name": "Microsoft.NETCore.App", "version": "10.0.3"}])");
  EXPECT_THAT(plan()->assembly_paths(), Contains(at("app/System.Private.CoreLib.dll")));
  const std::string framework = install("first", "10.0.5");
  configure(R"("includedFrameworks": [{"name": "Microsoft.NETCore.App", "version": "8.0.3"}])");
  EXPECT_THAT(plan()->assembly_paths(), ElementsAre(framework + "/System.Private.CoreLib.dll"));
}

TEST_F(LaunchPlanTest, PrefersAReleaseToAPreview) {
  const std::string nearest_preview = install("first", "10.0.1-rc.2");
  const std::string newest_preview = install("first", "10.0.9-rc.1");
  install("first", "10.0.1-rc.10");
  require("10.0.0");
  EXPECT_EQ(plan()->framework_directory, nearest_preview);
  const std::string release = install("first", "10.0.0");
  EXPECT_EQ(plan()->framework_directory, release);
  require("10.0.1-rc.1");
  EXPECT_EQ(plan()->framework_directory, nearest_preview);
  configure("");
  EXPECT_EQ(plan()->framework_directory, release);
  environment.settings["ROLL_FORWARD_TO_PRERELEASE"] = "1";
  EXPECT_EQ(plan()->framework_directory, newest_preview);
}

TEST_F(LaunchPlanTest, ObeysTheOlderSettingsForRollingForward) {
  const std::string nearest = install("first", "10.0.2");
  install("first", "10.0.5");
  const std::string framework = R"("framework": {"name": "Microsoft.NETCore.App", "version": "10.0.1"})";
  configure(R"("applyPatches": false, )" + framework);
  EXPECT_EQ(plan()->framework_directory, nearest);
  environment.settings["ROLL_FORWARD_ON_NO_CANDIDATE_FX"] = "0";
  EXPECT_FALSE(plan());
  environment.settings.clear();
  configure(R"("applyPatches": false, "rollForwardOnNoCandidateFx": 0, )" + framework);
  EXPECT_FALSE(plan());
}

TEST_F(LaunchPlanTest, ReadsEveryFormOfTheHeapLimit) {
  install("first", "10.0.5");
  const auto limit = [&] { return plan()->settings.heap_limit_in_bytes; };
  configure(R"("configProperties": {"System.GC.HeapHardLimitPercent": 10})");
  EXPECT_EQ(limit(), os::total_memory() / 10);
  environment.settings["GCTotalPhysicalMemory"] = "40000000";
  environment.settings["GCHeapHardLimitPercent"] = "32";
  EXPECT_EQ(limit(), 0x20000000);
  environment.settings["GCHeapHardLimitPercent"] = "64";
  EXPECT_EQ(limit(), 0x30000000);
  environment.settings["GCHeapHardLimit"] = "1000000";
  EXPECT_EQ(limit(), 0x1000000);
  configure(R"("configProperties": {"System.GC.HeapHardLimitSOHPercent": 15, "System.GC.HeapHardLimitLOHPercent": 5,
                                    "System.GC.HeapHardLimitPOHPercent": 5})");
  EXPECT_EQ(limit(), 0x10000000);
  for (const std::string heap : {"SOH", "LOH", "POH"}) environment.settings["GCHeapHardLimit" + heap] = "2000000";
  EXPECT_EQ(limit(), 0x6000000);
}

TEST_F(LaunchPlanTest, AddsTheAdditionalDependenciesFromAStore) {
  install("first", "10.0.5");
  configure(R"("tfm": "net10.0")");
  const std::string platform = architecture_name() + "/net10.0";
  list_assets("own.deps.json", R"("runtime": {"lib\\A.dll": {}})");
  for (const auto& [version, name] :
       {std::pair("9.0.9", "Older"), {"10.0.1", "Old"}, {"10.0.4", "B"}, {"10.0.6", "New"}})
    list_assets(fmt::format("extra/shared/Microsoft.NETCore.App/{}/x.deps.json", version),
                fmt::format(R"("runtime": {{"lib/{}.dll": {{}}}})", name));
  const std::string first = disk.write("shared store/" + platform + "/lib/1.0/lib/A.dll");
  const std::string second = disk.write("first/store/" + platform + "/lib/1.0/lib/B.dll");
  environment.settings = {{"ADDITIONAL_DEPS", at("own.deps.json:") + at("absent.deps.json:") + at("extra")},
                          {"SHARED_STORE", at("shared store")}};
  EXPECT_THAT(plan()->assembly_paths(), ElementsAre(::testing::_, app, first, second));
  EXPECT_THAT(plan()->properties.at("APP_CONTEXT_DEPS_FILES"), HasSubstr(";" + at("own.deps.json;") + at("extra/")));
}

TEST_F(LaunchPlanTest, ExpandsThePlaceholdersOfAProbingPath) {
  install("first", "10.0.5");
  list_assets("app/app.deps.json", R"("runtime": {"A.dll": {}})");
  configure(R"("tfm": "net9.0", "additionalProbingPaths": ")" + at("packages/|arch|/|tfm|\""));
  const std::string packaged = disk.write("packages/" + architecture_name() + "/net9.0/lib/1.0/A.dll");
  EXPECT_THAT(plan()->assembly_paths(), Contains(packaged));
}

TEST_F(LaunchPlanTest, ChoosesAssetsByTheGivenRuntimeIdentifierAndItsGraph) {
  install("first", "10.0.5");
  list_assets("app/app.deps.json", R"("runtimeTargets": {"own/A.dll": {"rid": "own", "assetType": "runtime"},
      "kin/A.dll": {"rid": "kin", "assetType": "runtime"}, "unix/A.dll": {"rid": "unix", "assetType": "runtime"}})");
  environment.settings["RUNTIME_ID"] = "own";
  EXPECT_THAT(plan()->assembly_paths(), Contains(at("app/own/A.dll")));
  EXPECT_EQ(plan()->properties.at("RUNTIME_IDENTIFIER"), "own");
  environment.settings["RUNTIME_ID"] = "newer";
  EXPECT_THAT(plan()->assembly_paths(), Contains(at("app/unix/A.dll")));
  disk.write("first/shared/Microsoft.NETCore.App/10.0.5/Microsoft.NETCore.App.deps.json",
             R"({"runtimes": {"newer": ["kin", "unix"]}})");
  configure(R"("configProperties": {"System.Runtime.Loader.UseRidGraph": true})");
  EXPECT_THAT(plan()->assembly_paths(), Contains(at("app/kin/A.dll")));
}

TEST_F(LaunchPlanTest, FindsAssembliesInAppPathsAndUnderEveryExtension) {
  install("first", "10.0.5");
  disk.write("app/app.exe");
  const std::string capitals = disk.write("app/A.DLL");
  const std::string program = disk.write("app/B.exe");
  const std::string extra = disk.write("extra/C.dll");
  const std::string satellite = disk.write("extra/fr/C.resources.dll");
  options.properties["APP_PATHS"] = at("extra");
  EXPECT_THAT(plan()->assembly_paths(), UnorderedElementsAre(HasSubstr("CoreLib"), app, capitals, program));
  EXPECT_THAT(plan()->further_assembly_paths, ElementsAre(extra, satellite));
}

TEST(PathList, DropsEmptyEntries) { EXPECT_THAT(split_path_list(":/a b::/c:"), ElementsAre("/a b", "/c")); }

}  // namespace
}  // namespace hunch::runtime
