#include "jit/analysis/aliasing.h"

#include <algorithm>

#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

enum class Space : uint8_t { Unknown, Frame, Statics, Heap };

Space space_of(const Instruction* base) {
  if (base->is(SlotAddress)) return Space::Frame;
  if (base->is_constant() && base->symbol == Symbol::Static) return Space::Statics;
  return base->type == ValueType::Ref && !base->is_integer() ? Space::Heap : Space::Unknown;
}

bool offsets_overlap(const Location& a, const Location& b) {
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

bool is_new(const Instruction* object) { return object->is(NewObject) || object->is(NewVector); }

}  // namespace

Location location_of(const Instruction* access) {
  Instruction* base = access->operand(0);
  if (access->is(Copy) || access->is(Clear)) {
    const uint32_t size = access->layout->size;
    if (!base->is(Address)) return {base, nullptr, 0, true, true, false, size, 0};
    return {base->operand(0), base->index(), base->scale, true, true, false, size, base->immediate};
  }
  // References are sometimes cleared or read as words.
  const Scalar scalar = access->scalar;
  return {base,
          access->index(),
          access->scale,
          scalar == Scalar::I64 || vm::is_traced(scalar),
          scalar != Scalar::Ref,
          access->has(Flag::Field),
          size_of(scalar),
          access->immediate};
}

bool writes_anywhere(const Instruction* instruction) {
  if (!instruction->has_effect(effect::writes)) return false;
  return instruction->has(Flag::Volatile) ||
         !(instruction->is(Store) || instruction->is(Copy) || instruction->is(Clear));
}

Writes writes_of(std::span<Block* const> blocks) {
  Writes writes;
  for (const Block* block : blocks) {
    for (const Instruction* instruction : *block) {
      if (!instruction->has_effect(effect::writes)) continue;
      if (writes_anywhere(instruction) || writes.locations.size() == tuning::max_listed_writes)
        return {.is_anywhere = true};
      writes.locations.push_back(location_of(instruction));
    }
  }
  return writes;
}

bool Aliasing::is_array(const Instruction* object) const {
  if (has_length_.empty()) {
    has_length_.resize(graph_.instruction_id_limit());
    for (const Block* block : graph_.blocks) {
      for (const Instruction* instruction : *block) {
        if (instruction->is(Length)) has_length_[instruction->operand(0)->id] = true;
      }
    }
  }
  return object->is(NewVector) || (object->id < has_length_.size() && has_length_[object->id]);
}

bool Aliasing::may_overlap(const Location& a, const Location& b) const {
  if (a.has_origin_of(b)) return offsets_overlap(a, b);
  if (!(a.may_hold_reference && b.may_hold_reference) && !(a.may_hold_number && b.may_hold_number)) return false;
  const Space space = space_of(a.base);
  const Space other_space = space_of(b.base);
  if (space == Space::Unknown || other_space == Space::Unknown) return true;
  if (space != other_space) return false;
  return space == Space::Heap ? may_overlap_in_heap(a, b) : a.base == b.base;
}

bool Aliasing::may_overlap_in_heap(const Location& a, const Location& b) const {
  if (!a.index && !b.index && !offsets_overlap(a, b)) return false;
  if (a.base != b.base) {
    if (is_new(a.base) && (is_new(b.base) || b.base->is(Parameter))) return false;
    if (is_new(b.base) && a.base->is(Parameter)) return false;
    if (a.is_field != b.is_field && is_array(a.is_field ? b.base : a.base)) return false;
  }
  return true;
}

bool Aliasing::may_change(const Writes& writes, const Location& location) const {
  return writes.is_anywhere || std::any_of(writes.locations.begin(), writes.locations.end(),
                                           [&](const Location& written) { return may_overlap(written, location); });
}

bool is_repeatable(const Instruction* instruction) {
  if (instruction->has_effect(effect::unique)) return false;
  // A number computed from an address is good only until the object moves. The distance between two addresses lasts.
  const bool is_arithmetic = instruction->opcode >= Add && instruction->opcode <= Bitcast;
  if (!is_arithmetic || is_traced(instruction->type)) return true;
  const bool is_left_traced = is_traced(instruction->operand(0)->type);
  const bool is_right_traced = is_traced(instruction->last_operand()->type);
  return instruction->is(Sub) ? is_left_traced == is_right_traced : !is_left_traced && !is_right_traced;
}

}  // namespace hunch::jit
