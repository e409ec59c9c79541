#include "tests/jit/support/sample_graphs.h"

#include <filesystem>

#include "tests/support/paths.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/types/type.h"

namespace hunch::jit {

namespace {

struct SampleWorld {
  SampleWorld() {
    for (const auto& file : std::filesystem::directory_iterator(testing::framework_directory())) {
      if (file.path().extension() == ".dll") world.add_trusted_assembly(file.path());
    }
    world.load_core_library();
    assembly = world.default_context().load_file(testing::compiled_assembly("tests/jit/support/sample_classes.cs"));
  }

  vm::World world;
  vm::Assembly* assembly;
};

}  // namespace

vm::Type* sample_class(std::string_view name) {
  static SampleWorld sample;
  if (name.ends_with("[]")) return sample_class(name.substr(0, name.size() - 2))->vector_type();
  if (name == "int") return sample.world.core_type(vm::CoreType::Int32);
  if (name == "object") return sample.world.core_type(vm::CoreType::Object);
  return sample.assembly->module()->find_type(vm::split_type_name(name));
}

std::unique_ptr<Graph> parse_sample(std::string_view text) {
  Result<std::unique_ptr<Graph>> graph = parse(text, [](std::string_view name) { return sample_class(name); });
  if (!graph) throw std::invalid_argument(graph.error().reason);
  return std::move(*graph);
}

}  // namespace hunch::jit
