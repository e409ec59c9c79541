#include "runtime/reflection/assembly_name.h"

#include "base/text.h"
#include "vm/contract/values.h"
#include "vm/execution/invoke.h"

namespace hunch::runtime {

static_assert(offsetof(AssemblyNameParts, name) == vm::contract::name_parts_name);
static_assert(offsetof(AssemblyNameParts, version) == vm::contract::name_parts_major);
static_assert(offsetof(AssemblyNameParts, version) + 3 * sizeof(uint16_t) == vm::contract::name_parts_revision);
static_assert(offsetof(AssemblyNameParts, culture) == vm::contract::name_parts_culture);
static_assert(offsetof(AssemblyNameParts, public_key) == vm::contract::name_parts_key);
static_assert(offsetof(AssemblyNameParts, public_key_size) == vm::contract::name_parts_key_size);
static_assert(offsetof(AssemblyNameParts, flags) == vm::contract::name_parts_flags);

OwnedAssemblyName::OwnedAssemblyName(const AssemblyNameParts& parts)
    : name_(parts.name != nullptr ? to_utf8(parts.name) : ""),
      culture_(parts.culture != nullptr ? to_utf8(parts.culture) : ""),
      public_key_(parts.public_key, parts.public_key + parts.public_key_size),
      version_(parts.version),
      flags_(parts.flags) {
  if (name_.empty()) vm::fail(FailureKind::Argument, "The assembly's name cannot be empty.");
}

Object* new_assembly_name(const vm::AssemblyName& name) {
  vm::World& world = current_world();
  Type* type = world.find_core_type("System.Reflection", "AssemblyName");
  Type* const parameters[] = {world.find_core_type("System.Reflection", "NativeAssemblyNameParts")->pointer_type()};
  Method* constructor = type->find_method(".ctor", parameters);

  const std::u16string simple_name = to_utf16(name.name);
  const std::u16string culture = to_utf16(name.culture);
  static constexpr uint8_t no_key = 0;  // CoreLib tells an empty key from an unspecified one.
  const AssemblyNameParts parts{simple_name.c_str(),
                                name.version,
                                culture.c_str(),
                                name.public_key.empty() ? &no_key : name.public_key.data(),
                                static_cast<uint32_t>(name.public_key.size()),
                                name.flags};
  const Root<> object(vm::new_object(type));
  vm::call(constructor, object.get(), &parts);
  return object;
}

vm::String* new_full_name(const vm::AssemblyName& name) {
  Method* getter = current_world().find_core_type("System.Reflection", "AssemblyName")->find_method("get_FullName");
  return vm::call<vm::String*>(getter, new_assembly_name(name));
}

vm::LoadContext* context_of(Object* load_context) {
  auto* context = vm::field<vm::LoadContext*>(load_context, "_nativeAssemblyLoadContext");
  if (context == nullptr)
    vm::fail(FailureKind::InvalidOperation, "AssemblyLoadContext is unloading or was already unloaded.");
  return context;
}

}  // namespace hunch::runtime
