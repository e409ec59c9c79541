#include "runtime/names/stable_name.h"

#include "base/check.h"
#include "vm/loader/assembly.h"
#include "vm/loader/intern_table.h"
#include "vm/types/method.h"
#include "vm/types/suspension_point.h"
#include "vm/types/type.h"

namespace hunch::runtime {

using enum NameKind;

namespace {

uint64_t hash_of(vm::Module* module) { return vm::hash_name(module->assembly()->name()); }

uint64_t hash_of(vm::Type* type);
uint64_t hash_of(vm::Method* method);

uint64_t hash_of(const std::optional<NameStep>& step) {
  if (!step) return 1;
  uint64_t hash = std::visit([](auto* base) { return hash_of(base); }, step->base);
  hash = mix_hash(hash, uint64_t{step->number} << 8 | static_cast<uint8_t>(step->kind));
  for (vm::Type* argument : step->arguments) hash = mix_hash(hash, hash_of(argument));
  return hash;
}

// A name may repeat its parts so often that it is exponentially long.
uint64_t hash_of(vm::Type* type) {
  uint64_t hash = type->known_name_hash.load(std::memory_order_relaxed);
  if (hash == 0) type->known_name_hash.store(hash = hash_of(last_step_of(type)), std::memory_order_relaxed);
  return hash;
}

uint64_t hash_of(vm::Method* method) { return hash_of(last_step_of(method)); }

}  // namespace

std::optional<NameStep> last_step_of(vm::Type* type) {
  if (vm::Type* element = type->element()) {
    if (type->is_vector()) return NameStep{Vector, element};
    if (type->is_array()) return NameStep{Array, element, type->rank()};
    return NameStep{type->is_pointer() ? Pointer : ByRef, element};
  }
  if (type->is_type_desc()) return std::nullopt;
  if (const vm::SuspensionPoint* point = type->suspension_point())
    return NameStep{Continuation, point->method, point->il_offset, point->fields};
  if (type->definition() != type) return NameStep{TypeInstance, type->definition(), 0, type->instantiation()};
  return NameStep{Type, type->module(), type->token()};
}

std::optional<NameStep> last_step_of(vm::Method* method) {
  if (vm::Method* target = method->stub_target())
    return NameStep{Stub, target, static_cast<uint32_t>(method->stub_kind())};
  if (method->kind() == vm::MethodKind::Dynamic) return std::nullopt;
  if (method->uninstantiated() != method)
    return NameStep{MethodInstance, method->uninstantiated(), 0, method->instantiation()};
  return NameStep{Method, method->owner(), method->owner()->index_of(method)};
}

Named take_step(const NameStep& step) {
  const auto type = [&] { return std::get<vm::Type*>(step.base); };
  const auto method = [&] { return std::get<vm::Method*>(step.base); };
  switch (step.kind) {
    case Type: return std::get<vm::Module*>(step.base)->resolve_type(step.number);
    case TypeInstance: return type()->instantiate(step.arguments);
    case Vector: return type()->vector_type();
    case Array: return type()->array_type(step.number);
    case Pointer: return type()->pointer_type();
    case ByRef: return type()->byref_type();
    case Method: return type()->method_at(step.number);
    case MethodInstance: return method()->instantiate(step.arguments);
    case Stub: return method()->stub(static_cast<vm::StubKind>(step.number));
    case Continuation: return vm::suspension_point(method(), step.number, step.arguments).continuation_class;
    default: fatal("no step makes an assembly or a namespace");
  }
}

uint64_t hash_of_name(vm::Method* method) { return hash_of(method); }

}  // namespace hunch::runtime
