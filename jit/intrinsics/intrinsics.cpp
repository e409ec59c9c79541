#include "jit/intrinsics/intrinsics.h"

#include <algorithm>

#include "jit/intrinsics/instruction_sets.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

Expansion expand_gc(const IntrinsicCall& call) {
  if (call.name != "KeepAlive") return std::nullopt;
  call.builder.emit(Opcode::KeepAlive, ValueType::Void, {call[0]});
  return Value();
}

Instruction* current_thread_id(const IntrinsicCall& call) {
  Instruction* thread = call.builder.emit(Opcode::CurrentThread, ValueType::I64);
  return call.builder.load(Scalar::I32, thread, vm::offsets::thread_id, Flag::Immutable);
}

// Every iterator compares this with the value that it was made under, to choose whether to be its own enumerator.
Expansion expand_environment(const IntrinsicCall& call) {
  return call.name == "get_CurrentManagedThreadId" ? Expansion(current_thread_id(call)) : std::nullopt;
}

// Its IL reads a thread static that the runtime is expected to have set.
Expansion expand_managed_thread_id(const IntrinsicCall& call) {
  const bool is_id = call.name == "get_Current" || call.name == "get_CurrentManagedThreadIdUnchecked";
  return is_id ? Expansion(current_thread_id(call)) : std::nullopt;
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

// Nothing unless `type` is a class of one processor's instructions.
std::optional<bool> is_supported_instruction_set(vm::Type* type) {
  constexpr std::string_view prefix = "System.Runtime.Intrinsics.";
  vm::Type* outermost = type;
  while (outermost && outermost->namespace_name().empty()) outermost = outermost->enclosing_type();
  if (!outermost || !outermost->namespace_name().starts_with(prefix)) return std::nullopt;
  return supports_instruction_set(outermost->namespace_name().substr(prefix.size()), outermost->name(),
                                  type != outermost ? type->name() : "");
}

// SearchValues asks for an instruction set only to pack characters into bytes, which needs none.
Expansion expand_ascii_searcher(const IntrinsicCall& call) {
  const bool has_one = supports_instruction_set("X86", "Ssse3", "") || supports_instruction_set("Arm", "AdvSimd", "");
  return has_one ? std::nullopt : expand_vector(call);
}

using Family = Expansion (*)(const IntrinsicCall&);

Family family_of(vm::Type* owner) {
  // Few names even have the length of one of these, so a search is quicker than a hash.
  using Row = std::pair<std::string_view, Family>;
  static constexpr Row families[] = {
      {"BinaryPrimitives", expand_binary_primitives},
      {"BitConverter", expand_bit_converter},
      {"BitOperations", expand_bit_operations},
      {"BoxedLayoutTypeMarshaler`1", expand_layout_marshaler},
      {"Double", expand_float},
      {"Enum", expand_enum},
      {"Environment", expand_environment},
      {"GC", expand_gc},
      {"IndexOfAnyAsciiSearcher", expand_ascii_searcher},
      {"Interlocked", expand_interlocked},
      {"ManagedThreadId", expand_managed_thread_id},
      {"Math", expand_math},
      {"MathF", expand_math},
      {"MemoryMarshal", expand_memory_marshal},
      {"Monitor", expand_monitor},
      {"Object", expand_object},
      {"Ordinal", expand_ordinal},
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
      {"Vector64`1", expand_vector},
      {"Volatile", expand_volatile},
  };
  const Row* found = std::ranges::find(families, owner->name(), &Row::first);
  return found != std::end(families) && !owner->namespace_name().empty() ? found->second : nullptr;
}

Expansion expand(const IntrinsicCall& call) {
  vm::Method* method = call.method;
  if (const Family family = family_of(method->owner())) return family(call);
  if (call.name == "PackSources" && method->owner()->name() == "Default") return expand_ascii_searcher(call);
  const std::optional<bool> is_supported =
      method->is_static() ? is_supported_instruction_set(method->owner()) : std::nullopt;
  if (!is_supported) return std::nullopt;
  if (call.name == "get_IsSupported") return call.truth(*is_supported);
  if (!*is_supported) vm::fail(vm::FailureKind::PlatformNotSupported);
  return expand_instruction(call);
}

}  // namespace

std::optional<Value> expand_intrinsic(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments) {
  if (!vm::is_in_core_library(method)) return std::nullopt;
  const Expansion expansion = expand({builder, builder.graph, method, method->name(), arguments});
  if (expansion) vm::check_intrinsic(method);
  return expansion;
}

}  // namespace hunch::jit
