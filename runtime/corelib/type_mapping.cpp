// TypeMapping, whose maps are spelled out by generic attributes on assemblies.

#include "runtime/corelib/type_mapping.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/reflection/handles.h"
#include "vm/contract/values.h"
#include "vm/execution/invoke.h"

namespace hunch::runtime {

namespace contract = vm::contract;

// CoreLib's CallbackContext, on the caller's stack.
struct TypeMapsInProgress {
  Object* current_assembly;
};
static_assert(offsetof(TypeMapsInProgress, current_assembly) == contract::type_map_assembly);

// CoreLib's ProcessAttributesCallbackArg.
struct TypeMapEntry {
  const char* key;
  const char* type_name;
  int32_t key_size;
  int32_t type_name_size;
};
static_assert(offsetof(TypeMapEntry, key) == contract::type_map_key);
static_assert(offsetof(TypeMapEntry, type_name) == contract::type_map_type_name);
static_assert(offsetof(TypeMapEntry, key_size) == contract::type_map_key_size);
static_assert(offsetof(TypeMapEntry, type_name_size) == contract::type_map_type_name_size);

namespace {

// A reader at the arguments of each of the assembly's attributes of the class `name<group>`.
std::vector<vm::ByteReader> find_attributes(Assembly* assembly, std::string_view name, Type* group) {
  Module* module = assembly->module();
  const vm::Metadata& metadata = module->metadata();
  std::vector<vm::ByteReader> found;
  for (const Token row : metadata.find_all(column::custom_attribute_parent, make_token(Table::Assembly, 1))) {
    const Token constructor = metadata.get(column::custom_attribute_constructor, row);
    if (vm::table_of(constructor) != Table::MemberRef) continue;
    const Token owner = metadata.get(column::member_ref_parent, constructor);
    if (vm::table_of(owner) != Table::TypeSpec) continue;
    Type* type = module->resolve_type(owner);
    if (!type->is_named("System.Runtime.InteropServices", name) || type->instantiation()[0] != group) continue;
    found.emplace_back(metadata.get(column::custom_attribute_value, row)).read<uint16_t>();  // The prolog.
  }
  return found;
}

std::string_view read_text(vm::ByteReader& arguments) {
  const std::optional<std::string_view> text = arguments.attribute_text();
  if (!text) vm::fail(FailureKind::CustomAttributeFormat);
  return *text;
}

// Returns false if CoreLib refused one. It keeps the exception.
bool add_entries(std::vector<vm::ByteReader> attributes, AddTypeMapEntry add, TypeMapsInProgress* maps) {
  return std::ranges::all_of(attributes, [&](vm::ByteReader& arguments) {
    const std::string_view key = read_text(arguments);
    const std::string_view type = read_text(arguments);
    const TypeMapEntry entry{key.data(), type.data(), static_cast<int32_t>(key.size()),
                             static_cast<int32_t>(type.size())};
    const vm::NativeScope calling_back;
    return add(maps, &entry) != 0;
  });
}

// Assembly.Load may have been trimmed away. What Type.GetType uses in its place never is.
Assembly* load_target(std::string_view text, Assembly* requester) {
  vm::World& world = this_world();
  Type* name_type = world.find_core_type("System.Reflection", "AssemblyName");
  const vm::Root<> name(vm::new_object(name_type));
  const vm::Root<> string(vm::new_string(text));
  vm::call(name_type->find_method(".ctor", std::array{world.core_type(CoreType::String)}), name.get(), string.get());

  Method* load = world.core_type(CoreType::RuntimeAssembly)->find_method("InternalLoad", 5);
  Object* const requesting = assembly_object(requester);
  return assembly_of(vm::call<Object*>(load, name.get(), /*stackMark=*/nullptr, /*assemblyLoadContext=*/nullptr,
                                       requesting, /*throwOnFileNotFound=*/true));
}

// It must equal the hash that CoreLib makes of the type's parsed name, so it is that.
int32_t hash_type(QCallTypeHandle handle) {
  std::string name = handle.type()->full_name();
  if (handle.type()->is_generic_definition()) name.resize(name.find('['));
  const std::u16string text = to_utf16(name);
  Span<const char16_t> span{text.data(), static_cast<int32_t>(text.size())};
  bool throws = true;
  uint64_t default_options = 0;
  void* arguments[] = {&span, &throws, &default_options};
  Method* parse = this_world().find_core_type("System.Reflection.Metadata", "TypeNameParser")->find_method("Parse", 3);
  Method* hash = this_world()
                     .find_core_type("Internal", "VersionResilientHashCode")
                     ->find_method("TypeHashCode", std::array{parse->signature().return_type});
  Root<> parsed;
  vm::invoke(parse, arguments, parsed.address());
  return vm::call<int32_t>(hash, parsed.get());
}

}  // namespace

void read_type_maps(QCallAssembly root, QCallTypeHandle group, AddTypeMapEntry add_external, AddTypeMapEntry add_proxy,
                    TypeMapsInProgress* maps) {
  std::vector<Assembly*> assemblies{root.assembly};
  for (size_t next = 0; next < assemblies.size(); ++next) {
    Assembly* assembly = assemblies[next];
    const auto attributes = [&](std::string_view name) { return find_attributes(assembly, name, group.type()); };
    for (vm::ByteReader& arguments : attributes("TypeMapAssemblyTargetAttribute`1")) {
      Assembly* target = load_target(read_text(arguments), assembly);
      if (std::ranges::count(assemblies, target) == 0) assemblies.push_back(target);
    }
    maps->current_assembly = assembly_object(assembly);
    if (add_external && !add_entries(attributes("TypeMapAttribute`1"), add_external, maps)) return;
    if (add_proxy && !add_entries(attributes("TypeMapAssociationAttribute`1"), add_proxy, maps)) return;
  }
}

NativeList type_mapping_natives() {
  static const Native natives[] = {
      native<hash_type>("VersionResilientHashCode_TypeHashCode"),
  };
  return natives;
}

}  // namespace hunch::runtime
