#include "jit/intrinsics/intrinsics.h"

#include <unordered_map>

#include "jit/intrinsics/families.h"
#include "vm/failure.h"
#include "vm/world.h"

namespace hunch::jit {
namespace {

Expansion expand_gc(const IntrinsicCall& call) {
  if (call.name != "KeepAlive") return std::nullopt;
  call.builder.emit(Opcode::KeepAlive, ValueType::Void, {call[0]});
  return Value();
}

Expansion expand_thread(const IntrinsicCall& call) {
  if (call.name != "FastPollGC") return std::nullopt;
  call.builder.emit(Opcode::Poll, ValueType::Void);
  return Value();
}

// Emitted invoke stubs call this to stop tail calls, and drop the result.
Expansion expand_stub_helpers(const IntrinsicCall& call) {
  return call.name == "NextCallReturnAddress" ? Expansion(call.graph.i64(0)) : std::nullopt;
}

bool is_instruction_set(vm::Type* type) {
  while (type && type->namespace_name().empty()) type = type->enclosing_type();
  return type && type->namespace_name().starts_with("System.Runtime.Intrinsics.");
}

using Family = Expansion (*)(const IntrinsicCall&);

Family family_of(vm::Type* owner) {
  // Never destroyed: threads may still be compiling while a host's process exits.
  static const auto& families = *new std::unordered_map<std::string_view, Family>{
      {"BinaryPrimitives", expand_binary_primitives},
      {"BitConverter", expand_bit_converter},
      {"BitOperations", expand_bit_operations},
      {"Double", expand_float},
      {"Enum", expand_enum},
      {"GC", expand_gc},
      {"IndexOfAnyAsciiSearcher", expand_vector},
      {"Interlocked", expand_interlocked},
      {"Math", expand_math},
      {"MathF", expand_math},
      {"MemoryMarshal", expand_memory_marshal},
      {"Object", expand_object},
      {"ReadOnlySpan`1", expand_span},
      {"RuntimeHelpers", expand_runtime_helpers},
      {"Single", expand_float},
      {"Span`1", expand_span},
      {"SpanHelpers", expand_span_helpers},
      {"String", expand_string},
      {"StubHelpers", expand_stub_helpers},
      {"Thread", expand_thread},
      {"Type", expand_type},
      {"Unsafe", expand_unsafe},
      {"Vector", expand_vector},
      {"Vector128", expand_vector},
      {"Vector128`1", expand_vector},
      {"Vector256`1", expand_vector},
      {"Vector`1", expand_vector},
      {"Vector256", expand_vector},
      {"Vector512", expand_vector},
      {"Vector64", expand_vector},
      {"Volatile", expand_volatile},
  };
  const auto found = families.find(owner->name());
  return found != families.end() && !owner->namespace_name().empty() ? found->second : nullptr;
}

}  // namespace

bool is_in_core_library(vm::Method* method) {
  return method->kind() == vm::MethodKind::Defined && method->module() == method->world().core_library();
}

std::optional<Value> expand_intrinsic(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments) {
  if (!is_in_core_library(method)) return std::nullopt;
  const IntrinsicCall call{builder, builder.graph, method, method->name(), arguments};
  if (const Family family = family_of(method->owner())) return family(call);
  // SearchValues asks for an instruction set only to pack characters into bytes, which needs none.
  if (call.name == "PackSources" && method->owner()->name() == "Default") return expand_vector(call);
  if (!method->is_static() || !is_instruction_set(method->owner())) return std::nullopt;
  if (call.name == "get_IsSupported") return call.truth(false);
  vm::fail(vm::FailureKind::PlatformNotSupported);
}

}  // namespace hunch::jit
