#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "base/files.h"
#include "runtime/image/image_format.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/metadata/file_metadata.h"
#include "vm/metadata/il_body.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Outcome;
using testing::run_corerun;

class PrecompiledImage : public ::testing::Test {
 protected:
  PrecompiledImage() { fs::copy_file(testing::compiled_assembly("tests/runtime/precompiled/zoo.cs"), app_); }

  // Returns what the compiler explained.
  std::string make_image(const std::string& part) {
    EXPECT_EQ(run_corerun({"--stress=tiering", "--save-profile=" + profile_, app_, part}).exit_code, 0);
    const Outcome outcome =
        run_corerun({"--stress=tiering", "--profile=" + profile_, "--save-image=" + image_, "--explain=Program", app_});
    EXPECT_THAT(outcome.out, HasSubstr(", and 0 left to the JIT\n"));
    return outcome.err;
  }

  Outcome run(std::vector<std::string> options, const std::vector<std::string>& arguments) {
    options.insert(options.end(), {"--profile=" + profile_, "--image=" + image_, app_});
    options.insert(options.end(), arguments.begin(), arguments.end());
    return run_corerun(options);
  }

  std::string reason_to_ignore() {
    const Outcome outcome = run({}, {"guess"});
    EXPECT_EQ(outcome.out, "8000\n");
    const std::string start = "hunch: ignoring the image " + image_ + ": ";
    EXPECT_EQ(outcome.err.substr(0, start.size()), start);
    return outcome.err.substr(start.size());
  }

  testing::TemporaryDirectory directory_;
  const std::string app_ = fs::path(directory_.path()) / "zoo.dll";
  const std::string profile_ = fs::path(directory_.path()) / "zoo.profile";
  const std::string image_ = fs::path(directory_.path()) / "café zoo.image";
};

TEST_F(PrecompiledImage, HoldsGuessesAndSparesTheCompiler) {
  EXPECT_THAT(make_image("guess"), HasSubstr("guess Dog.Legs for a receiver of class Dog, 100%"));
  const Outcome outcome = run({"--stats", "--disasm=Program.Count"}, {"guess"});
  EXPECT_EQ(outcome.out, "8000\n");
  EXPECT_THAT(outcome.err, Not(HasSubstr("; Program.Count")));
  EXPECT_THAT(outcome.err, ContainsRegex("image: [0-9]+ methods, of which [1-9][0-9]+ bound and 0 declined"));
}

TEST_F(PrecompiledImage, GivesWayToCodeThatRevisesStaleGuesses) {
  make_image("guess");
  EXPECT_EQ(run({}, {"guess", "hens"}).out, "200000\n");
  const Outcome outcome = run({"--stress=tiering", "--explain=Program.Count"}, {"guess", "hens"});
  EXPECT_EQ(outcome.out, "200000\n");
  EXPECT_THAT(outcome.err, HasSubstr("guess Hen.Legs"));
}

TEST_F(PrecompiledImage, CompilesTheRestOfAMethodAtASideExit) {
  EXPECT_THAT(make_image("exit"), HasSubstr("side exit"));
  const Outcome outcome = run({"--stress=gc", "--explain=Program.Escape"}, {"exit", "keeps"});
  EXPECT_EQ(outcome.out, "1502 kept late True 2003000\n");
  EXPECT_THAT(outcome.err, HasSubstr("a side exit was taken"));
}

TEST_F(PrecompiledImage, DeclinesAMethodWhoseLiteralWasInternedFirst) {
  make_image("exit");
  const Outcome outcome = run({"--stats"}, {"exit", "interned"});
  EXPECT_EQ(outcome.out, "1502 kept late True 2003000\n");
  EXPECT_THAT(outcome.err, HasSubstr(" and 1 declined"));
}

TEST_F(PrecompiledImage, AssumesNothingOfStatics) {
  make_image("static");
  EXPECT_EQ(run({}, {"static"}).out, "halfway limits 200000\n");
  EXPECT_EQ(run({}, {"static", "more"}).out, "halfway limits 300000\n");
}

TEST_F(PrecompiledImage, FoldsNoAddressIntoAVector) {
  make_image("vector");
  EXPECT_EQ(run({}, {"vector"}).out, "4000\n");
}

TEST_F(PrecompiledImage, IsIgnoredWithAWarningIfItIsDamagedOrForeign) {
  make_image("guess");
  const std::vector<uint8_t> whole = read_file(image_);
  const auto reason_with = [&](size_t changed_byte) {
    std::vector<uint8_t> contents = whole;
    contents[changed_byte] ^= 1;
    replace_file(image_, contents);
    return reason_to_ignore();
  };
  EXPECT_EQ(reason_with(0), "it is not an image\n");
  EXPECT_EQ(reason_with(whole.size() / 2), "it is damaged\n");
  EXPECT_EQ(reason_with(whole.size() - sizeof(ImageTrailer)), "it is damaged\n");
  EXPECT_EQ(reason_with(offsetof(ImageHeader, build)), "it is for another build of Hunch\n");
  EXPECT_EQ(reason_with(offsetof(ImageHeader, processor_features)), "it is for a processor with other features\n");
  replace_file(image_, std::span(whole).first(whole.size() - 1));
  EXPECT_EQ(reason_to_ignore(), "it is damaged\n");
  fs::remove(image_);
  EXPECT_EQ(reason_to_ignore(), "No such file or directory\n");
}

TEST_F(PrecompiledImage, IsIgnoredIfAnAssemblyHasChangedThoughItsSizeAndTimeHaveNot) {
  make_image("guess");
  const std::vector<uint8_t> whole = read_file(app_);
  const fs::file_time_type time = fs::last_write_time(app_);
  const std::unique_ptr<vm::PeFile> file = vm::PeFile::copy_of(whole);
  const vm::FileMetadata metadata(*file);
  const auto last_byte_of = [&](vm::Bytes bytes) { return &bytes.back() - file->contents().data(); };
  const vm::Bytes data =
      file->at(metadata.get(vm::column::field_rva_address, vm::make_token(vm::Table::FieldRva, 1)), 4);
  vm::Token unused = vm::make_token(vm::Table::MethodDef, 1);
  while (metadata.get(vm::column::method_def_name, unused) != "Swap") ++unused;
  const vm::Bytes unused_il = vm::parse_il_body(file->at(metadata.get(vm::column::method_def_address, unused))).il;
  for (const vm::Bytes changed : {unused_il, data, metadata.version_id()}) {
    std::vector<uint8_t> contents = whole;
    contents[last_byte_of(changed)] ^= 1;
    replace_file(app_, contents);
    fs::last_write_time(app_, time);
    EXPECT_EQ(reason_to_ignore(), fs::canonical(app_).native() + " has changed\n");
  }
}

TEST_F(PrecompiledImage, IsIgnoredIfALargeAssemblyIsChangedInPlace) {
  fs::resize_file(app_, 2 << 20);
  make_image("guess");
  const fs::file_time_type time = fs::last_write_time(app_);
  const size_t name = testing::read_file(app_).find("Swap");
  std::fstream(app_, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(name)) << "Flip";
  fs::last_write_time(app_, time);
  EXPECT_EQ(reason_to_ignore(), fs::canonical(app_).native() + " has changed\n");
}

TEST_F(PrecompiledImage, NeedsAProfileAndNeverReplacesAnotherFile) {
  EXPECT_THAT(run_corerun({"--save-image=" + image_, app_}).err, HasSubstr("an image needs a profile"));
  make_image("guess");
  const std::vector<uint8_t> before = read_file(profile_);
  const Outcome outcome = run_corerun({"--profile=" + profile_, "--save-image=" + profile_, app_});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("is not an image, so it will not be replaced by one"));
  EXPECT_EQ(read_file(profile_), before);
}

}  // namespace
}  // namespace hunch::runtime
