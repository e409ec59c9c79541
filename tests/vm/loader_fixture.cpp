#include "tests/vm/loader_fixture.h"

#include <filesystem>

#include "tests/support/paths.h"

namespace hunch::vm {

const std::string& sample_assembly_path() {
  static const std::string path = testing::compiled_assembly("tests/vm/sample_types.cs");
  return path;
}

Failure failure_of(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Failure& failure) {
    return failure;
  }
  ADD_FAILURE() << "Nothing failed.";
  return {};
}

LoaderTest::LoaderTest() {
  for (const auto& file : std::filesystem::directory_iterator(testing::framework_directory())) {
    if (file.path().extension() == ".dll") world.add_trusted_assembly(file.path());
  }
  world.load_core_library();
  sample = world.default_context().load_file(sample_assembly_path());
  int32 = world.core_type(CoreType::Int32);
  string = world.core_type(CoreType::String);
  object = world.core_type(CoreType::Object);
}

Type* LoaderTest::type(std::string_view name, std::initializer_list<Type*> arguments) {
  const QualifiedName parts = split_type_name(name);
  Type* found = sample->module()->find_type(parts);
  if (found == nullptr) found = world.find_core_type(parts.namespace_name, parts.name);
  return arguments.size() == 0 ? found : found->instantiate(arguments);
}

}  // namespace hunch::vm
