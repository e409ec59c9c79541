#include <fmt/core.h>

#include <filesystem>

#include "tests/pack/packed_app.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

const std::string& promises() {
  static const TemporaryDirectory folder;
  static const std::string assembly = compile_fixture(
      folder, "promises",
      {"-resource:" + fixtures + "ILLink.Descriptors.xml", "-resource:" + fixtures + "ILLink.Substitutions.xml"});
  return assembly;
}

const PackedApp& plain() {
  static const PackedApp app(promises(), {"--trim", "--why=ByField.Shown", "--why=Unused"});
  return app;
}

const PackedApp& with_options() {
  static const TemporaryDirectory folder;
  static const std::string descriptor = folder.write(
      "mes racines é.xml",
      "\xEF\xBB\xBF<linker>\r\n<assembly fullname='promises'><type fullname='DescribedIn*'/></assembly>\r\n</linker>");
  static const PackedApp app(promises(),
                             {"--trim", "-pPromises.Extra=false", "-pPromises.Legacy=false", "--root=RootedType",
                              "--root=RootedMember::Named", "--root=System.Net.Ping", "--descriptor=" + descriptor});
  return app;
}

// What comes of calling a method through reflection that the scan cannot follow.
std::string call(const PackedApp& app, const std::string& member) { return app.run({"", member}).out; }

uintmax_t size_of(const PackedApp& app) {
  uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(app.folder())) total += file.file_size();
  return total;
}

auto runs() { return EndsWith(": ran\n"); }
auto lacks_method(const std::string& name) {
  return HasSubstr("'" + name + "' has no body. It may have been trimmed.");
}
auto lacks_type(const std::string& name) { return HasSubstr("Could not resolve type '" + name + "'"); }

TEST(Trimming, AnnotatedCodeGetsNoWarning) { EXPECT_THAT(plain().packing().err, Not(HasSubstr("warning"))); }

TEST(Trimming, DropsAssembliesAndNativeLibraries) {
  EXPECT_TRUE(plain().has_file("System.Console.dll"));
  EXPECT_FALSE(plain().has_file("System.Private.Xml.dll"));
  EXPECT_FALSE(plain().has_file("libSystem.Net.Security.Native.so"));
}

TEST(Trimming, DropsReadyToRunCode) {
  const std::string signature("RTR\0", 4);
  EXPECT_THAT(read_file(framework_directory() + "/System.Console.dll").find(signature), Not(std::string::npos));
  EXPECT_EQ(read_file(plain().folder() + "/System.Console.dll").find(signature), std::string::npos);
}

TEST(Trimming, WhatWasTrimmedThrowsWithItsName) {
  EXPECT_THAT(call(plain(), "Unused::Any"), lacks_type("Unused"));
  EXPECT_THAT(call(plain(), "Program::NeverCalled"), lacks_method("Program.NeverCalled"));
  EXPECT_THAT(call(plain(), "Any, System.Xml::Any"), HasSubstr("Could not load file or assembly 'System.Xml"));
}

TEST(Trimming, HonoursDynamicallyAccessedMembers) {
  for (const std::string type : {"ByParameter", "ByArgument", "ByField", "ByName", "ByBase"})
    EXPECT_THAT(call(plain(), type + "::Shown"), runs());
  EXPECT_THAT(call(plain(), "ByParameter::Hidden"), lacks_method("ByParameter.Hidden"));
}

TEST(Trimming, HonoursTheDynamicDependenciesOfWhatRuns) {
  EXPECT_THAT(call(plain(), "Depended::Named"), runs());
  EXPECT_THAT(call(plain(), "Depended::Other"), lacks_method("Depended.Other"));
  EXPECT_THAT(call(plain(), "DependedInVain::Named"), Not(runs()));
}

TEST(Trimming, HonoursEmbeddedDescriptors) {
  EXPECT_THAT(call(plain(), "Described::Named"), runs());
  EXPECT_THAT(call(plain(), "Described::Other"), lacks_method("Described.Other"));
  EXPECT_THAT(call(plain(), "Described::IfExtra"), runs());
  EXPECT_THAT(call(with_options(), "Described::IfExtra"), lacks_method("Described.IfExtra"));
}

TEST(Trimming, FeatureSwitchesRemoveWhatTheyGuard) {
  EXPECT_EQ(plain().run({"Features"}).out, "extra\nlegacy\n");
  EXPECT_EQ(with_options().run({"Features"}).out, "no extra\nno legacy\n");
  EXPECT_THAT(call(with_options(), "ExtraFeature::Use"), lacks_type("ExtraFeature"));
  EXPECT_THAT(call(with_options(), "LegacyFeature::Use"), lacks_type("LegacyFeature"));
}

TEST(Trimming, KeepsTheRootsThatTheUserNames) {
  for (const char* member : {"RootedType::Any", "RootedMember::Named", "DescribedInFile::Named"}) {
    EXPECT_THAT(call(plain(), member), Not(runs()));
    EXPECT_THAT(call(with_options(), member), runs());
  }
  EXPECT_THAT(call(with_options(), "RootedMember::Other"), lacks_method("RootedMember.Other"));
  EXPECT_FALSE(plain().has_file("System.Net.Ping.dll"));
  EXPECT_TRUE(with_options().has_file("System.Net.Ping.dll"));
}

TEST(Trimming, ADelegatesTargetKeepsItsParameterNames) {
  EXPECT_EQ(plain().run({"Delegates"}).out, "Math.CopySign(x, y)\nMemoryStream.Seek(offset, loc)\n");
}

TEST(Trimming, KeepsWhatTheClassLibraryFindsWithoutAnnotations) {
  EXPECT_EQ(plain().run({"Unannotated"}).out, "7\n4\nversion => version.Major NotNull\n");
}

TEST(Trimming, KeepsAnAssemblyThatIsLoadedByAConstantName) {
  EXPECT_EQ(plain().run({"Assemblies"}).out, "System.Web\n");
}

TEST(Trimming, SaysWhyAMemberIsKept) {
  EXPECT_THAT(plain().packing().out, StartsWith("ByField.Shown runs\n"
                                                "  because Program.Annotations runs\n"
                                                "  because Program.Main runs\n"
                                                "  because of the entry point\n"
                                                "Nothing called Unused is kept.\n"));
}

TEST(Trimming, ShowsProgressAndSizes) {
  EXPECT_THAT(plain().packing().err, StartsWith("Finding what promises.dll can reach...\n"));
  uintmax_t total = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(plain().folder())) {
    if (file.path().filename() != ".hunch-pack.json") total += file.file_size();
  }
  EXPECT_THAT(plain().packing().out,
              AllOf(ContainsRegex("MB  System.Private.CoreLib.dll, from [0-9.]+ MB\n"),
                    EndsWith(fmt::format(" {:.2f} MB  in all\n", static_cast<double>(total) / 1e6))));
}

TEST(Trimming, KeepsWhatRanInAProfile) {
  const TemporaryDirectory folder;
  const std::string profile = folder.path() + "/saved";
  ASSERT_THAT(run_corerun({"--save-profile=" + profile, promises(), "", "RootedType::Any"}).out, runs());
  const Outcome outcome = PackedApp(promises(), {"--trim", "--profile", profile}).run({"", "RootedType::Any"});
  EXPECT_THAT(outcome.out, runs());
  EXPECT_EQ(outcome.err, "");
}

TEST(Trimming, WarnsWhereItCannotFollowReflection) {
  const PackedApp app(compiled_assembly("tests/pack/fixtures/risky.cs"), {"--trim", "-q", "--warnings-as-errors"});
  EXPECT_THAT(
      app.packing().err,
      AllOf(
          HasSubstr("warning: Program.CallsRisky: Program.Risky requires unreferenced code. Use Safe instead.\n"),
          HasSubstr("Program.SeeksMembers: System.Type.GetMethods needs members of a type that is not known"),
          HasSubstr("Program.LoadsAssembly: System.Reflection.Assembly.Load needs an assembly that is not known"),
          HasSubstr("Program.IgnoresCase: System.Type.GetType requires unreferenced code"),
          HasSubstr("Program.PassesOn: its type parameter T lacks"),
          HasSubstr("Program.OtherSuppressed: Program.Risky requires"),
          HasSubstr(
              "Program.Indirectly: System.Activator.CreateInstance needs members of a type, and is called indirectly"),
          Not(HasSubstr("Program.Suppressed:")), Not(HasSubstr("Program.Risky:")),
          EndsWith("nothing was written, because of the warnings\n")));
  EXPECT_EQ(app.packing().exit_code, 1);
  EXPECT_FALSE(fs::exists(app.folder()));
}

TEST(Trimming, ReflectionThatCannotBeFollowedSeesAllOrFailsByName) {
  const std::string assembly = compiled_assembly("tests/pack/fixtures/inquisitive.cs");
  const PackedApp app(assembly, {"--trim", "-q", "--root=Save"});
  EXPECT_EQ(app.packing().err, "");
  const Outcome whole = run_corerun({assembly, "same"});
  EXPECT_THAT(whole.out, HasSubstr(R"("At":{"IsEmpty":false,"X":3,"Y":4})"));
  EXPECT_EQ(app.run({"same"}).out, whole.out);
  EXPECT_THAT(app.run({"fails"}).out,
              AllOf(HasSubstr("saving: The method 'Version.get_MajorRevision' has no body."),
                    HasSubstr("type: Could not resolve type 'System.Runtime.MemoryFailPoint' in assembly "
                              "'System.Private.CoreLib'. It was trimmed."),
                    HasSubstr("ignoring case: Could not resolve type 'system.runtime.memoryfailpoint'"),
                    HasSubstr("assembly: Could not load file or assembly 'System.Net.Ping'. It was trimmed."),
                    HasSubstr("all types: Could not list the types of assembly 'System.Private.CoreLib'"),
                    HasSubstr("exported: Could not list the types"), HasSubstr("forwarded: Could not list the types")));
}

TEST(Trimming, ADefaultValueIsConverted) {
  const PackedApp app(compiled_assembly("tests/pack/fixtures/default_value.cs"), {"--trim", "-q"});
  EXPECT_EQ(app.packing().err + app.run().out, "00:00:05\n");
}

TEST(Trimming, KeepsLineNumbersInUnder8MB) {
  for (const std::string kind : {"portable", "embedded"}) {
    const TemporaryDirectory folder;
    const std::string assembly = compile_fixture(folder, "lines", {"-debug:" + kind});
    const PackedApp app(assembly, {"--trim", "-q"});
    EXPECT_THAT(app.packing().err + app.run().out,
                MatchesRegex(" +at System.Number.[^\n]*\n.*at System.Int32.Parse\\(String s\\)\n.*lines.cs:line "
                             "10\n.*lines.cs:line 14\n"));
    EXPECT_LT(size_of(app), 8'000'000U);
    EXPECT_THAT(PackedApp(assembly, {}).run().out, HasSubstr("lines.cs:line 10")) << kind;
  }
}

TEST(Trimming, WarnsOfADamagedPdb) {
  const TemporaryDirectory folder;
  const std::string assembly = compile_fixture(folder, "lines", {"-debug:portable"});
  fs::resize_file(folder.path() + "/lines.pdb", 200);
  const PackedApp app(assembly, {"--trim", "-q"});
  EXPECT_THAT(app.packing().err, HasSubstr("lines.dll: its line numbers are lost, since its PDB cannot be read"));
  EXPECT_THAT(app.run().out, EndsWith("at Program.Main()\n"));
}

TEST(Trimming, ADescriptorMayBeInAnyCaseAndItsMistakesAreNamed) {
  const TemporaryDirectory folder;
  const std::string descriptor = folder.write("roots.xml", R"(<Linker><Assembly FullName="promises">
      <Type fullname="RootedType" Preserve="All"/> <type fullname="DescribedInFile" preserve="everything"/>
      <type fullname="RootedMember"><methods name="Named"/><field name="Absent"/></type></Assembly></Linker>)");
  const PackedApp app(promises(), {"--trim", "-q", "--descriptor=" + descriptor});
  EXPECT_THAT(call(app, "RootedType::Any"), runs());
  EXPECT_THAT(call(app, "DescribedInFile::Named"), runs());
  EXPECT_THAT(app.packing().err, AllOf(HasSubstr(R"(roots.xml: <type> cannot have preserve="everything")"),
                                       HasSubstr("roots.xml: <methods> means nothing in <type>"),
                                       HasSubstr("roots.xml: there is no RootedMember.Absent")));
}

TEST(Trimming, CompleteMetadataCopesWithEverySignature) {
  const TemporaryDirectory folder;
  const TemporaryDirectory elsewhere;
  const std::string library = compile_fixture(elsewhere, "absent", {"-target:library"});
  const PackedApp app(compile_fixture(folder, "complete", {"-r:" + library}), {"--trim", "--complete-metadata"});
  EXPECT_THAT(app.packing().err, ContainsRegex("warning: Shapes`1.Unloadable: [^\n]*skipped[^\n]*'absent,"));
  EXPECT_EQ(app.run().out,
            "System.Int32&(OnlyInPointer, T[,])\n"
            "System.Void(System.Int32*) Native(System.Void(System.Collections.Generic.List`1[T])[]) callbacks\n"
            "TOther Convert[TOther](System.Collections.Generic.Dictionary`2[T,TOther], T ByRef) table key\n"
            "Double CopySign(Double, Double) x y\n"
            "-3\n");
}

TEST(Trimming, InvalidIlFailsOnlyWhenItRuns) {
  std::string image = read_file(compiled_assembly("tests/pack/fixtures/looping.cs"));
  const size_t constant = image.find("\x20\x78\x56\x34\x12");
  ASSERT_NE(constant, std::string::npos);
  image.replace(constant + 5, 5, 5, '\0');
  const TemporaryDirectory folder;
  EXPECT_THAT(PackedApp(folder.write("looping.dll", image), {"--trim"}).run().err,
              HasSubstr("InvalidProgramException"));
}

TEST(Trimming, HelloWorldIsUnder8MB) {
  const PackedApp app(compiled_assembly("examples/hello.cs"), {"--trim", "-q"});
  EXPECT_EQ(app.packing().out + app.packing().err, "");
  EXPECT_EQ(app.run().out, "Hello, world!\n");
  EXPECT_LT(size_of(app), 8'000'000U);
}

}  // namespace
}  // namespace hunch::testing
