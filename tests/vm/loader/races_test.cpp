// Threads that ask the loader the same new questions at once must all get the same answers.

#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/paths.h"
#include "tests/support/race.h"
#include "tests/vm/loader_fixture.h"
#include "vm/code/value_layout.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/objects/reflection_objects.h"
#include "vm/types/casting.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

using Answers = std::vector<const void*>;

void ask_about(Type* type, Answers& answers) {
  type->ensure_loaded();
  answers.insert(answers.end(),
                 {type, type->parent(), type->vector_type(), &layout_of(type), runtime_type_object(type)});
  for (Field& field : type->fields()) {
    answers.push_back(field.type());
    if (field.is_static() && !field.is_literal()) answers.push_back(field.static_address());
  }
  for (uint32_t index = 0; index < type->method_count(); index++) {
    Method* method = type->method_at(index);
    answers.insert(answers.end(), {method, &method->signature(), method->body(), method->stub(StubKind::Invoke)});
    if (method->is_virtual() && !method->is_generic()) answers.push_back(resolve_virtual(type, method));
  }
  for (Type* interface : type->interfaces()) {
    EXPECT_TRUE(is_instance_of(type, interface));
    for (const SlotMap::Entry& entry : slot_map(interface->definition()).declared)
      answers.push_back(resolve_virtual(type, interface->method_for(entry.method)));
  }
}

class LoaderRace : public LoaderTest {};

TEST_F(LoaderRace, TypesAndDispatch) {
  for (int round = 0; round < testing::race_rounds(10); round++) {
    LoadContext& context = world.create_context();
    Answers answers[testing::racer_count];
    testing::race([&](int number) {
      Module* module = context.load_file(sample_assembly_path())->module();
      for (const char* name : {"Puppy", "RelistingRunner", "StructRunner", "Loud", "Derived", "WithReferences"}) {
        Type* own = module->find_type({"", name});
        ask_about(own, answers[number]);
        ask_about(type("System.Collections.Generic.Dictionary`2", {own, int32}), answers[number]);
      }
    });
    for (const Answers& other : answers) ASSERT_EQ(other, answers[0]);
  }
}

TEST_F(LoaderRace, TrustedAssemblies) {
  for (const auto& file : std::filesystem::directory_iterator(testing::framework_directory())) {
    if (file.path().extension() != ".dll") continue;
    const std::string name = file.path().stem();
    const Assembly* found[testing::racer_count];
    testing::race([&](int number) { found[number] = world.default_context().find_known({.name = name}); });
    ASSERT_NE(found[0], nullptr) << name;
    for (const Assembly* other : found) ASSERT_EQ(other, found[0]) << name;
  }
}

}  // namespace
}  // namespace hunch::vm
