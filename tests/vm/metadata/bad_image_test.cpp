#include <random>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "tests/vm/loader_fixture.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/metadata/metadata_builder.h"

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
      check_implementations(type);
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

// C# cannot say these, so the rows are made by hand.
class CircularMetadata : public LoaderTest {
 protected:
  CircularMetadata() {
    using namespace std::string_view_literals;
    auto builder = std::make_unique<MetadataBuilder>();
    rows = builder.get();
    rows->add(Table::Assembly, {0, 1, 0, 0, 0, 0, Bytes(), "Circular"sv});
    rows->add(Table::TypeDef, {0, "<Module>"sv});
    rows->mark_complete(rows->add(Table::TypeDef, {0, "Loop"sv}));
    const Token core = rows->add(Table::AssemblyRef, {0, 0, 0, 0, 0, Bytes(), "System.Runtime"sv});
    value_type = rows->add(Table::TypeRef, {core, "ValueType"sv, "System"sv});
    LoadContext& context = world.default_context();
    module = context.adopt(std::make_unique<Assembly>(context, std::move(builder)))->module();
  }

  void expect_type_load_failure(std::string_view reason) {
    const Failure failure = failure_of([&] {
      module->resolve_type(loop)->ensure_loaded();
      module->resolve_type(loop)->interfaces();
    });
    EXPECT_EQ(failure.kind, FailureKind::TypeLoad);
    EXPECT_TRUE(failure.message.ends_with(reason)) << failure.message;
  }

  static constexpr Token loop = make_token(Table::TypeDef, 2);
  MetadataBuilder* rows;
  Module* module;
  Token value_type;
};

TEST_F(CircularMetadata, AClassCannotDeriveFromItself) {
  rows->set(column::type_def_extends, loop, loop);
  expect_type_load_failure("it derives from itself.");
}

TEST_F(CircularMetadata, AnInterfaceCannotExtendItself) {
  rows->set(column::type_def_flags, loop, type_flags::is_interface);
  rows->add(Table::InterfaceImpl, {loop, loop});
  expect_type_load_failure("it extends itself.");
}

TEST_F(CircularMetadata, AStructCannotContainItself) {
  const uint8_t signature[] = {signature_flags::field, static_cast<uint8_t>(ElementType::ValueType), 2 << 2};
  rows->set(column::type_def_extends, loop, value_type);
  rows->add_member(column::type_def_fields, loop, Table::Field, {0, std::string_view("inner"), Bytes(signature)});
  const Failure failure = failure_of([&] { module->resolve_type(loop)->ensure_loaded(); });
  EXPECT_EQ(failure.kind, FailureKind::TypeLoad);
  EXPECT_TRUE(failure.message.ends_with("it contains itself.")) << failure.message;
}

}  // namespace
}  // namespace hunch::vm
