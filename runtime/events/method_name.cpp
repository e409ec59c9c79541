#include "runtime/events/method_name.h"

#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

std::string list_of(vm::TypeList types) {
  std::string list;
  for (vm::Type* type : types) list += (list.empty() ? "" : ", ") + type->display_name();
  return list;
}

std::string signature_of(vm::Method* method) try {
  const vm::ManagedCodeBan ban;
  const vm::Signature& signature = method->signature();
  return signature.return_type->display_name() + "  (" + list_of(signature.parameters) + ")";
} catch (const vm::Failure&) {
  return "?  (?)";
}

}  // namespace

ModuleName ModuleName::of(vm::Assembly& assembly) {
  const bool has_file = !assembly.is_dynamic() && !assembly.path().empty();
  return {has_file ? assembly.path() : std::string(assembly.name())};
}

Payload ModuleName::load_event() const {
  constexpr uint32_t has_manifest = 0x8;
  Payload payload = Payload::of(id(), id(), has_manifest, uint32_t{0}, path, "", runtime_instance);
  // Neither the managed nor the native symbols are named, and there is no native build.
  payload.add(Guid{}, uint32_t{0}, "", Guid{}, uint32_t{0}, "", "");
  return payload;
}

Payload assembly_load_event(vm::Assembly& assembly) {
  const uint32_t flags = (assembly.is_dynamic() ? 0x2 : 0) | (assembly.context().is_collectible() ? 0x8 : 0);
  return Payload::of(ModuleName::of(assembly).id(), only_domain, uint64_t{0}, flags, assembly.identity().full_name(),
                     runtime_instance);
}

MethodName MethodName::of(vm::Method* method) {
  const bool is_dynamic = method->kind() == vm::MethodKind::Dynamic;
  return {ModuleName::of(*method->module()->assembly()),
          is_dynamic ? "dynamicClass" : method->owner()->full_name(),
          std::string(method->name()) + (method->is_generic() ? "<" + list_of(method->instantiation()) + ">" : ""),
          signature_of(method),
          method->display_name(),
          method->token(),
          is_dynamic};
}

Payload MethodName::load_event(uint64_t id, uint64_t address, uint32_t size_in_bytes, uint32_t flags) const {
  constexpr uint32_t dynamic_flag = 0x1;
  constexpr uint32_t compiled_flag = 0x8;
  flags |= compiled_flag | (is_dynamic ? dynamic_flag : 0);
  return Payload::of(id, module.id(), address, size_in_bytes, token, flags, owner, name, signature, runtime_instance,
                     uint64_t{0});
}

}  // namespace hunch::runtime
