#include "jit/ir/builder.h"

#include "jit/ir/fold.h"

namespace hunch::jit {

using enum Opcode;

namespace {

ValueType address_type(const Instruction* base) { return is_traced(base->type) ? ValueType::Byref : ValueType::I64; }

}  // namespace

Instruction* Builder::add(Instruction* instruction) {
  instruction->origin = origin;
  block_->insert(instruction, position_);
  // The commonest instruction of all, to which no rule applies.
  if (instruction->is(Load) && instruction->operand_count == 1 && instruction->operand(0)->is(SlotAddress))
    return instruction;
  fold(graph, instruction);
  return instruction->resolved();
}

Instruction* Builder::emit(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands, Flag flags) {
  return emit_with_payload(opcode, type, operands, nullptr, flags);
}

Instruction* Builder::emit_with_immediate(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands,
                                          int64_t immediate) {
  return emit_with_condition(opcode, type, operands, {}, immediate);
}

Instruction* Builder::emit_with_payload(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands,
                                        const void* payload, Flag flags) {
  Instruction* instruction = graph.make(opcode, type, operands);
  instruction->payload = payload;
  instruction->flags = flags;
  return add(instruction);
}

Instruction* Builder::emit_with_condition(Opcode opcode, ValueType type, std::initializer_list<Instruction*> operands,
                                          Condition condition, int64_t immediate) {
  Instruction* instruction = graph.make(opcode, type, operands);
  instruction->condition = condition;
  instruction->immediate = immediate;
  return add(instruction);
}

Instruction* Builder::compare(Condition condition, Instruction* left, Instruction* right) {
  return emit_with_condition(Compare, ValueType::I32, {left, right}, condition);
}

Instruction* Builder::select(Condition condition, Instruction* left, Instruction* right, Instruction* if_true,
                             Instruction* if_false) {
  const ValueType type = if_true->type == if_false->type ? if_true->type : ValueType::Byref;
  return emit_with_condition(Select, type, {left, right, if_true, if_false}, condition);
}

Instruction* Builder::narrow(Scalar scalar, Instruction* value) {
  if (size_of(scalar) >= 4) return value;
  Instruction* instruction = graph.make(Narrow, ValueType::I32, {value});
  instruction->scalar = scalar;
  return add(instruction);
}

Instruction* Builder::widen(Instruction* value, Flag signedness) {
  return value->type == ValueType::I32 ? emit(Widen, ValueType::I64, {value}, signedness) : value;
}

Instruction* Builder::address(Instruction* base, int64_t offset) {
  if (offset == 0) return base;
  if (!fits_int32(offset)) return emit(Add, address_type(base), {base, graph.i64(offset)});
  return emit_with_immediate(Address, address_type(base), {base}, offset);
}

Instruction* Builder::element_address(Instruction* base, Instruction* index, uint32_t element_size, int64_t offset,
                                      Flag flags) {
  const uint32_t scale = std::min(element_size & -element_size, 8U);
  if (element_size != scale) index = binary(Mul, index, graph.i64(element_size / scale));
  Instruction* instruction = graph.make(Address, address_type(base), {base, index});
  instruction->scale = scale;
  instruction->flags = flags;
  instruction->immediate = offset;
  return add(instruction);
}

Instruction* Builder::load(Scalar scalar, Instruction* base, int64_t offset, Flag flags) {
  Instruction* instruction = graph.make(Load, value_type_of(scalar), {base});
  instruction->scalar = scalar;
  instruction->immediate = offset;
  instruction->flags = flags;
  return add(instruction);
}

void Builder::store(Scalar scalar, Instruction* base, int64_t offset, Instruction* value, Flag flags) {
  Instruction* instruction = graph.make(Store, ValueType::Void, {base, value});
  instruction->scalar = scalar;
  instruction->immediate = offset;
  instruction->flags = scalar == Scalar::Ref ? flags | Flag::Barrier : flags;
  add(instruction);
}

void Builder::copy(const vm::ValueLayout& layout, Instruction* to, Instruction* from) {
  if (layout.is_vector()) return store(layout.pieces[0].scalar, to, 0, load(layout.pieces[0].scalar, from));
  emit_with_payload(Copy, ValueType::Void, {to, from}, &layout, layout.traced.empty() ? Flag::None : Flag::Barrier);
}

void Builder::clear(const vm::ValueLayout& layout, Instruction* to) {
  // A struct's padding is cleared too, since programs compare and hash such bytes.
  uint32_t covered = 0;
  for (const vm::Piece& piece : layout.pieces) covered += size_of(piece.scalar);
  if (layout.pieces.size() > vm::max_pieces_in_registers || covered != layout.size) {
    emit_with_payload(Clear, ValueType::Void, {to}, &layout);
    return;
  }
  for (const vm::Piece& piece : layout.pieces) {
    store(piece.scalar, to, piece.offset, graph.zero(value_type_of(piece.scalar)));
  }
}

void Builder::throw_if(Condition condition, Instruction* left, Instruction* right, vm::FailureKind kind) {
  emit_with_condition(ThrowIf, ValueType::Void, {left, right}, condition, static_cast<int64_t>(kind));
}

Instruction* Builder::call_runtime(vm::Helper helper, ValueType type, std::initializer_list<Instruction*> arguments) {
  return emit_with_immediate(CallRuntime, type, arguments, static_cast<int64_t>(helper));
}

std::span<Instruction*> Builder::call(const CallSite& site, std::span<Instruction* const> operands) {
  const std::span<Instruction*> results = graph.arena.array<Instruction*>(std::max<size_t>(site.results.size(), 1));
  results[0] = graph.make(Call, site.results.empty() ? ValueType::Void : site.results[0], operands);
  results[0]->call = graph.arena.make<CallSite>(site);
  add(results[0]);
  for (size_t i = 1; i < results.size(); i++) {
    results[i] = emit_with_immediate(CallResult, site.results[i], {results[0]}, static_cast<int64_t>(i));
  }
  return results;
}

void Builder::jump(Block* target) {
  emit(Jump, ValueType::Void);
  graph.add_edge(block_, target);
}

void Builder::branch(Condition condition, Instruction* left, Instruction* right, Block* if_true, Block* if_false,
                     float probability) {
  emit_with_condition(Branch, ValueType::Void, {left, right}, condition);
  graph.add_edge(block_, if_true, probability);
  graph.add_edge(block_, if_false, 1 - probability);
}

}  // namespace hunch::jit
