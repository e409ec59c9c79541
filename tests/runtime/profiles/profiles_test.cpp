#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/result.h"
#include "runtime/names/text_names.h"
#include "runtime/profiles/profile_file.h"
#include "tests/runtime/started_runtime.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/loader/intern_table.h"

namespace hunch::runtime {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using testing::Outcome;
using testing::run_corerun;

class SavedProfiles : public ::testing::Test {
 protected:
  static std::string build(const std::string& name) {
    return testing::compiled_assembly("tests/runtime/profiles/" + name + "/shapes.cs");
  }

  void train() {
    const Outcome outcome = run_corerun({"--stress=tiering", "--save-profile=" + path_, build("before")});
    ASSERT_EQ(outcome.out + outcome.err, "1700\n");
  }

  // This run is too short to make a profile of its own.
  Outcome run_briefly(const std::string& name, const std::string& method, const std::string& option = "--stats") {
    return run_corerun(
        {"--stress=tiering", "--profile=" + path_, option, "--explain=" + method, build(name), "briefly"});
  }

  testing::TemporaryDirectory directory_;
  const std::string path_ = std::filesystem::path(directory_.path()) / "café shapes.profile";
};

TEST_F(SavedProfiles, GiveTheNextRunItsGuesses) {
  train();
  const Outcome outcome = run_briefly("before", "Program");
  EXPECT_EQ(outcome.out, "42\n");
  EXPECT_THAT(outcome.err, HasSubstr("guess Square<string[]>.Area for a receiver of class Square<string[]>, 100%"));
  EXPECT_THAT(outcome.err, HasSubstr("guess Counter.Next<string>, 100% likely"));
  EXPECT_THAT(outcome.err, HasSubstr(" and 0 found changed"));
}

TEST_F(SavedProfiles, AreWrittenWhenASignalStopsTheProgram) {
  const std::string server = testing::compiled_assembly("tests/runtime/profiles/server.cs");
  EXPECT_EQ(run_corerun({"--save-profile=" + path_, server, "15"}).exit_code, 128 + 15);
  const size_t count = ProfileFile::decode(read_file(path_)).methods.size();
  EXPECT_GT(count, 0);

  const Outcome outcome = run_corerun({"--save-profile=" + path_, server, "15", "cancels"});
  EXPECT_EQ(outcome.exit_code, 128 + 15);
  EXPECT_EQ(outcome.out + outcome.err, "still serving\n");
  EXPECT_GT(ProfileFile::decode(read_file(path_)).methods.size(), count);
}

TEST_F(SavedProfiles, SurviveARebuildButForWhatChanged) {
  train();
  EXPECT_THAT(run_briefly("after", "Program.Same").err, HasSubstr("guess Square<string[]>.Area"));
  EXPECT_THAT(run_briefly("after", "Program.Changed").err, Not(HasSubstr("guess Square")));
  const Outcome outcome = run_briefly("after", "Program.Orphaned");
  EXPECT_EQ(outcome.out, "48\n");
  EXPECT_THAT(outcome.err, Not(HasSubstr("guess Triangle")));
}

TEST_F(SavedProfiles, KeepWhatALaterRunDoesNotSee) {
  train();
  const std::string hello = testing::compiled_assembly("examples/hello.cs");
  EXPECT_EQ(run_corerun({"--profile=" + path_, "--save-profile=" + path_, hello}).err, "");
  EXPECT_THAT(run_briefly("before", "Program.Same").err, HasSubstr("guess Square<string[]>.Area"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory_.path()), {}), 1);
}

TEST_F(SavedProfiles, NeedNotExistBeforeTheRunThatSavesThem) {
  EXPECT_EQ(run_corerun({"--profile=" + path_, "--save-profile=" + path_, build("before")}).err, "");
  EXPECT_FALSE(ProfileFile::decode(read_file(path_)).methods.empty());
}

TEST_F(SavedProfiles, AreIgnoredWithAWarningIfTheyCannotBeUsed) {
  train();
  const std::vector<uint8_t> whole = read_file(path_);
  const auto warning_for = [&](size_t size, size_t changed_byte) {
    std::vector<uint8_t> contents(whole.begin(), whole.begin() + static_cast<ptrdiff_t>(size));
    contents[changed_byte] ^= 2;
    replace_file(path_, contents);
    const Outcome outcome = run_corerun({"--profile=" + path_, build("before")});
    EXPECT_EQ(outcome.out, "1700\n");
    return outcome.err;
  };
  const std::string start = "hunch: ignoring the profile " + path_ + ": ";
  EXPECT_EQ(warning_for(whole.size(), 0), start + "it is not a profile\n");
  EXPECT_EQ(warning_for(whole.size(), 8), start + "its format is version 3, and this Hunch reads version 1\n");
  EXPECT_EQ(warning_for(whole.size(), whole.size() / 2), start + "it is damaged\n");
  EXPECT_EQ(warning_for(10, 9), start + "it is damaged\n");
}

TEST_F(SavedProfiles, NeverReplaceAnotherFile) {
  replace_file(path_, vm::as_bytes("precious"));
  const Outcome outcome = run_corerun({"--save-profile", path_, build("before")});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("is not a profile, so it will not be replaced"));
  EXPECT_EQ(vm::as_text(read_file(path_)), "precious");
  EXPECT_THAT(run_corerun({"--save-profile=/nowhere/at/all", build("before")}).err, HasSubstr("cannot write /nowhere"));
}

// Its checksum is right, and its probes are at each other's places.
TEST_F(SavedProfiles, ThatLieChangeNoResult) {
  train();
  ProfileFile file = ProfileFile::decode(read_file(path_));
  SavedProbe* last = nullptr;
  for (SavedMethod& method : file.methods) {
    for (SavedProbe& probe : method.probes) {
      if (last != nullptr) std::swap(last->edge_counts, probe.edge_counts);
      if (last != nullptr) std::swap(last->histogram, probe.histogram);
      last = &probe;
    }
  }
  replace_file(path_, file.encode());
  const Outcome outcome = run_corerun({"--stress=tiering", "--profile=" + path_, build("before")});
  EXPECT_EQ(outcome.out + outcome.err, "1700\n");
}

class ReleasedProfile : public ::testing::Test {
 protected:
  const std::string path_ = HUNCH_SOURCE_DIR "/tests/runtime/profiles/released/names.profile";
  const std::string program_ = testing::compiled_assembly("tests/runtime/profiles/released/names.cs");
  ProfileFile file_ = ProfileFile::decode(read_file(path_));
};

TEST_F(ReleasedProfile, DecodesWhole) { EXPECT_EQ(file_.encode(), read_file(path_)); }

// Another build of the class library may lack some of its own.
TEST_F(ReleasedProfile, NamesTheSameTypesAndMethods) {
  const StartedRuntime runtime(program_);
  NameResolver resolver(runtime->world(), file_.names);
  Namer namer(file_.names, Namer::Mode::Find);
  std::set<NameId> of_program;
  std::set<NameKind> kinds;
  for (NameId id = 0; id < file_.names.size(); id++) {
    const Name& name = file_.names[id];
    const auto is_of_program = [&](NameId part) { return of_program.contains(part); };
    if (name.text != "names" && std::ranges::none_of(name.parts, is_of_program)) continue;
    of_program.insert(id);
    kinds.insert(name.kind);
    if (name.is_type()) {
      vm::Type* type = resolver.find_type(id);
      EXPECT_TRUE(type && namer.name_of(type) == id) << id << " " << name.text;
    } else if (name.is_method()) {
      vm::Method* method = resolver.find_method(id);
      EXPECT_TRUE(method && namer.name_of(method) == id) << id << " " << name.text;
    }
  }
  using enum NameKind;
  EXPECT_THAT(kinds, ::testing::IsSupersetOf({Type, TypeInstance, Vector, Method, MethodInstance, Stub}));
}

TEST_F(ReleasedProfile, GivesItsGuesses) {
  const Outcome outcome =
      run_corerun({"--stress=tiering", "--profile=" + path_, "--explain=Program.Count", program_, "briefly"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, HasSubstr("guess Cage<"));
}

// These bytes are version 1 as docs/profiles.md describes it. Every later Hunch must read them.
TEST(ProfileFormat, IsAsDocumented) {
  using namespace std::string_view_literals;
  const std::string_view body =
      "\x04"
      "\x00\x00\x01"
      "A"
      "\x01\x01\x00\x01"
      "N"
      "\x02\x01\x01\x01"
      "T"
      "\x08\x01\x02\x01"
      "M\x07\0\0\0\0\0\0\0"
      "\x01"
      "\x03\x09\0\0\0\0\0\0\0\x01\x02"
      "\x02\x00\x02\x05\0\0\0\x06\0\0\0"
      "\x04\x00\x00\x00\x01\0\0\0\x01\x02\x08\0\0\0"sv;
  vm::ByteWriter writer;
  writer.append(vm::as_bytes("HUNCHPRF\x01\0\0\0"sv));
  writer.write(vm::hash_name(body));
  writer.append(vm::as_bytes(body));

  const ProfileFile file = ProfileFile::decode(writer.bytes());
  const SavedMethod& method = file.methods.at(0);
  EXPECT_EQ(file.names[method.name].text, "M");
  EXPECT_EQ(file.names[method.name].number, 7);
  EXPECT_EQ(method.body_hash, 9);
  EXPECT_EQ(method.heat, SavedMethod::was_hot);
  EXPECT_THAT(method.probes.at(0).edge_counts, ::testing::ElementsAre(5, 6));
  EXPECT_EQ(file.names[method.probes.at(1).histogram.entries.at(0).target].text, "T");
  EXPECT_EQ(file.encode(), writer.take());
}

}  // namespace
}  // namespace hunch::runtime
