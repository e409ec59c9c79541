#include "jit/arm64/combine_instructions.h"

#include "jit/arm64/hardware_builder.h"
#include "jit/arm64/pairs.h"

namespace hunch::jit::arm64 {
namespace {

using enum Opcode;

Mnemonic with_shift(Opcode opcode) {
  switch (opcode) {
    case Add: return Mnemonic::add_shifted;
    case Sub: return Mnemonic::sub_shifted;
    case And: return Mnemonic::and_shifted;
    case Or: return Mnemonic::orr_shifted;
    case Xor: return Mnemonic::eor_shifted;
    default: return Mnemonic::none;
  }
}

// Null unless an instruction does what `user` does to `other` and `inner`.
Instruction* merge(Graph& graph, Instruction* user, Instruction* other, const Instruction* inner) {
  Builder builder(graph, user);
  const uint32_t width = 8 * size_of(user->type);
  const auto build = [&](Mnemonic mnemonic, uint32_t bits, const Vectors& operands) {
    return compute(builder, user->type, {mnemonic, 1, false, bits | (width == 64 ? long_form_bit : 0)}, operands);
  };
  const bool is_unsigned = inner->has(Flag::Unsigned);
  if ((inner->is(ShiftLeft) || inner->is(ShiftRight)) && inner->operand(1)->is_integer()) {
    const uint32_t kind = inner->is(ShiftLeft) ? 0 : is_unsigned ? 1 : 2;
    const auto count = static_cast<uint32_t>(inner->operand(1)->immediate) % width;
    return build(with_shift(user->opcode), kind << 22 | count << 10, {other, inner->operand(0)});
  }
  const bool adds = user->is(Add);
  if (!adds && !user->is(Sub)) return nullptr;
  if (inner->is(Mul))
    return build(adds ? Mnemonic::madd : Mnemonic::msub, 0, {inner->operand(0), inner->operand(1), other});
  if (!inner->is(Widen)) return nullptr;
  const uint32_t extension = is_unsigned ? 2 : 6;
  return build(adds ? Mnemonic::add_extended : Mnemonic::sub_extended, extension << 13, {other, inner->operand(0)});
}

bool merge_operand(Graph& graph, Instruction* user, std::span<uint32_t> uses) {
  const bool is_integer = user->type == ValueType::I32 || user->type == ValueType::I64;
  if (!is_integer || with_shift(user->opcode) == Mnemonic::none) return false;
  for (const size_t index : {1, 0}) {
    Instruction* inner = user->operand(index);
    Instruction* other = user->operand(1 - index);
    if (other->is_floating() || other->type != user->type || inner->type != user->type) continue;
    if (inner->block != user->block || inner->id >= uses.size() || uses[inner->id] != 1) continue;
    if (index == 0 && user->is(Sub)) continue;
    // A pointer that was read later might have moved.
    if (inner->operand_count == 0 || is_traced(inner->operand(0)->type) || is_traced(inner->last_operand()->type))
      continue;
    if (Instruction* merged = merge(graph, user, other, inner)) {
      replace(user, merged);
      remove(inner);
      return true;
    }
  }
  return false;
}

// Nothing in between may be what makes the second load safe, or change what it reads.
bool bring_partner(Instruction* load) {
  constexpr int max_distance = 4;
  if (load->previous && are_pair(load->previous, load)) return false;
  Instruction* partner = load->next;
  for (int distance = 0; distance < max_distance && partner->effects() == effect::pure; distance++)
    partner = partner->next;
  if (partner == load->next || !are_pair(load, partner)) return false;
  remove(partner);
  load->block->insert(partner, load->next);
  return true;
}

}  // namespace

bool combine_instructions(Graph& graph) {
  std::vector<uint32_t> uses(graph.instruction_id_limit());
  for (const Block* block : graph.blocks) {
    for (const Instruction* user : *block) {
      for (const Instruction* operand : user->operands()) uses[operand->id]++;
    }
  }
  bool changed = false;
  for (const Block* block : graph.blocks) {
    for (Instruction* user : *block) changed |= merge_operand(graph, user, uses);
    for (Instruction* load = block->first; load; load = load->next) changed |= load->is(Load) && bring_partner(load);
  }
  return changed;
}

}  // namespace hunch::jit::arm64
