#include "runtime/api/library_caches.h"

#include <fmt/core.h>

#include "runtime/reflection/handles.h"
#include "vm/contract/other_assemblies.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/loader/class_library.h"
#include "vm/loader/load_context.h"
#include "vm/metadata/custom_attributes.h"
#include "vm/objects/object_walk.h"

namespace hunch::runtime::api {
namespace {

namespace contract = vm::contract;

// This is how .NET's own hot reload has libraries drop what they know of types. A null list means all types.
void call_update_handlers(Assembly* assembly) {
  const vm::Metadata& metadata = assembly->module()->metadata();
  for (const Token row : metadata.find_all(column::custom_attribute_parent, vm::make_token(Table::Assembly, 1))) {
    if (!vm::is_attribute_of_class(metadata, row, {"System.Reflection.Metadata", "MetadataUpdateHandlerAttribute"}))
      continue;
    vm::ByteReader arguments(metadata.get(column::custom_attribute_value, row));
    arguments.read<uint16_t>();
    const std::optional<std::string_view> name = arguments.attribute_text();
    Method* clear = name ? resolve_type_name(*name, assembly)->try_find_method("ClearCache", 1) : nullptr;
    if (clear == nullptr || !clear->is_static() || clear->contains_generic_parameters()) continue;
    const vm::Signature& signature = clear->signature();
    if (signature.return_type->is_void() &&
        signature.parameters[0] == current_world().core_type(CoreType::Type)->vector_type())
      vm::call(clear, static_cast<Object*>(nullptr));
  }
}

bool is_table_of_types(Type* type) {
  const contract::OtherType& wanted = contract::concurrent_dictionary;
  return type->is_named(wanted.namespace_name, wanted.name) && type->instantiation()[0]->is(CoreType::Type);
}

// TypeDescriptor's handler only empties what it knows of each type, and keeps the types as keys.
void remove_keys(Assembly* assembly, const vm::LoadContext& context) {
  vm::World& world = context.world();
  std::vector<Object*> statics;
  world.default_context().roots().for_each_reference([&](Object** slot, const vm::StaticRoot& root) {
    if (root.field != nullptr && root.field->owner()->module() == assembly->module()) statics.push_back(*slot);
  });
  std::vector<Object*> tables;
  std::vector<Type*> types;
  vm::walk_objects(statics, [&](Object* object, uint32_t) {
    if (is_table_of_types(object->type)) tables.push_back(object);
    if (object->type->is(CoreType::RuntimeType) && &type_of(object)->context() == &context)
      types.push_back(type_of(object));
    // An event may lead to anyone's tables.
    const bool is_own = vm::is_of_class_library(*object->type->module()) && !object->type->is_delegate();
    return is_own ? vm::WalkOn::Inside : vm::WalkOn::Past;
  });
  if (types.empty()) return;
  const vm::RootedReferences rooted(tables);
  Method* declaration = world.find_core_type("System.Collections", "IDictionary")->find_method("Remove");
  for (Object* const& table : tables) {
    Method* remove = vm::resolve_virtual(table->type, declaration);
    for (Type* type : types) {
      Object* key = vm::runtime_type_object(type);
      vm::call(remove, table, key);
    }
  }
}

}  // namespace

void clear_library_caches(vm::LoadContext& context) {
  for (Assembly* assembly : context.world().loaded_assemblies()) {
    // CoreLib's own caches go with their types.
    if (assembly->module()->is_core_library()) continue;
    try {
      call_update_handlers(assembly);
      if (assembly->name() == contract::type_descriptor.assembly) remove_keys(assembly, context);
    } catch (...) {
      vm::set_pending_from_caught_exception();
      vm::throw_if_aborting();
      const std::string cause = vm::describe_exception(vm::take_pending_exception());
      vm::report_error(fmt::format("The caches of {} could not be cleared. {}", assembly->name(), cause), false);
    }
  }
}

}  // namespace hunch::runtime::api
