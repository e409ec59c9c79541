#include <algorithm>

#include "jit/ir/fold_rules.h"

namespace hunch::jit {
namespace {

template <typename Float>
std::optional<int64_t> evaluate(const Instruction* call) {
  using Bits = std::conditional_t<sizeof(Float) == 4, int32_t, int64_t>;
  const auto argument = [&](size_t i) { return std::bit_cast<Float>(static_cast<Bits>(call->operand(i)->immediate)); };
  const int64_t function = call->last_operand()->immediate;
  switch (call->argument_count()) {
    case 1: return std::bit_cast<Bits>(reinterpret_cast<Float (*)(Float)>(function)(argument(0)));
    case 2: return std::bit_cast<Bits>(reinterpret_cast<Float (*)(Float, Float)>(function)(argument(0), argument(1)));
    default: return std::nullopt;
  }
}

}  // namespace

// tan(1.0) => 1.557..., by calling the very function. Saved code may meet another C library, so it keeps the call.
bool fold_call(Graph& graph, Instruction* call) {
  if (call->call->kind != CallKind::Leaf || !call->call->is_droppable || graph.is_relocatable ||
      !is_float(call->type) || call->last_operand()->symbol != Symbol::Native)
    return false;
  const auto is_known = [&](const Instruction* argument) {
    return argument->is_number() && argument->type == call->type;
  };
  if (!std::ranges::all_of(call->operands().first(call->argument_count()), is_known)) return false;
  const std::optional<int64_t> bits = call->type == ValueType::F32 ? evaluate<float>(call) : evaluate<double>(call);
  return bits && fold_to(call, graph.constant(call->type, *bits));
}

}  // namespace hunch::jit
