#include <random>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "tests/vm/loader_fixture.h"
#include "vm/validation/validation.h"

namespace hunch::vm {
namespace {

class BadImage : public LoaderTest {
 protected:
  Assembly* load(std::string_view contents) {
    const Bytes bytes(reinterpret_cast<const uint8_t*>(contents.data()), contents.size());
    return world.create_context().load(PeFile::copy_of(bytes));
  }

  std::string cause(std::string_view contents) {
    const Failure failure = failure_of([&] { load(contents); });
    EXPECT_EQ(failure.kind, FailureKind::BadImageFormat);
    return failure.message;
  }

  const std::string image = testing::read_file(sample_assembly_path());
};

TEST_F(BadImage, NamesAnEmptyFile) { EXPECT_EQ(cause(""), "the file is empty"); }

TEST_F(BadImage, NamesAFileThatIsNotPe) {
  EXPECT_EQ(cause("#!/bin/sh\n"), "the file is not a .NET assembly: it is not a PE image");
}

TEST_F(BadImage, NamesEveryTruncation) {
  for (size_t size = 1; size < image.size(); size += 37)
    EXPECT_EQ(cause(image.substr(0, size)), "the file is truncated") << size;
}

TEST_F(BadImage, NamesANativeImage) {
  constexpr size_t runtime_directory = 0x80 + 24 + 96 + 14 * 8;
  EXPECT_EQ(cause(std::string(image).replace(runtime_directory, 8, 8, '\0')),
            "the file is not a .NET assembly: it is a native PE image");
}

TEST_F(BadImage, NamesTheFileThatCannotBeRead) {
  const testing::TemporaryDirectory directory;
  const std::string missing = directory.path() + "/missing.dll";
  const Failure failure = failure_of([&] { PeFile::open(missing); });
  EXPECT_EQ(failure.kind, FailureKind::FileNotFound);
  EXPECT_EQ(failure.subject, missing);
  EXPECT_EQ(failure_of([&] { PeFile::open(directory.path()); }).message, "the file cannot be read: Is a directory");
}

TEST_F(BadImage, RefusesASecondCoreLibrary) {
  const std::string& path = world.core_library()->assembly()->path();
  EXPECT_EQ(failure_of([&] { world.create_context().load_file(path); }).kind, FailureKind::FileNotFound);
  EXPECT_EQ(world.default_context().load_file(path), world.core_library()->assembly());
}

TEST_F(BadImage, RejectsTokensOutOfRange) {
  Module* module = sample->module();
  for (const Token token : {0x02000000U, 0x02FFFFFFU, 0x01FFFFFFU, 0x1BFFFFFFU, 0x06000001U, 0xFF000001U}) {
    EXPECT_EQ(failure_of([&] { module->resolve_type(token); }).kind, FailureKind::BadImageFormat) << token;
  }
  EXPECT_EQ(failure_of([&] { module->resolve_string(0x70FFFFFF); }).kind, FailureKind::BadImageFormat);
}

// Returns how many of the module's types failed to load.
int load_everything(Module* module) {
  int failures = 0;
  for (const Token token : module->metadata().rows(Table::TypeDef)) {
    try {
      Type* type = module->resolve_type(token);
      type->full_name();
      type->ensure_loaded();
      for (Field& field : type->fields()) field.type()->display_name();
      for (uint32_t i = 0; i < type->method_count(); ++i) type->method_at(i)->signature();
      for (uint32_t i = 0; i < type->method_count(); ++i) type->method_at(i)->body();
      validate(type);
    } catch (const Failure&) {
      ++failures;
    }
  }
  return failures;
}

TEST_F(BadImage, FailsCleanlyWhateverBytesAreDamaged) {
  const int failures_when_intact = load_everything(load(image)->module());
  const size_t metadata_start = image.find("BSJB");
  const size_t metadata_size = sample->module()->file().metadata().size();
  std::mt19937 random(1);
  int noticed = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged = image;
    for (int i = 0; i < 8; ++i)
      damaged[metadata_start + random() % metadata_size] = static_cast<char>(random() >> (round % 2 * 27));
    try {
      noticed += load_everything(load(damaged)->module()) > failures_when_intact ? 1 : 0;
    } catch (const Failure&) {
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 100);
}

}  // namespace
}  // namespace hunch::vm
