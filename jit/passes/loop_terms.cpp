#include "jit/passes/loop_terms.h"

#include <algorithm>

namespace hunch::jit {

using enum Opcode;

namespace {

bool is_integer(ValueType type) { return type == ValueType::I32 || type == ValueType::I64; }

// That of the type, if some pair of the operands' bounds would overflow it.
template <typename Operation>
Range combine(const Term& term, const Operation& operation) {
  const Range all = range_of(term.type);
  Range range{all.most, all.least};
  for (const __int128 a : {term.operands[0]->range.least, term.operands[0]->range.most}) {
    for (const __int128 b : {term.operands[1]->range.least, term.operands[1]->range.most}) {
      const __int128 value = operation(a, b);
      if (value < all.least || value > all.most) return all;
      range = {std::min<int64_t>(range.least, value), std::max<int64_t>(range.most, value)};
    }
  }
  return range;
}

Range range_of_shift(const Term& term) {
  const Term* count = term.operands[1];
  const int64_t bits = 8 * size_of(term.type);
  const bool is_logical = term.opcode == ShiftRight && term.is_unsigned && term.operands[0]->range.least < 0;
  if (count->range.least < 0 || count->range.most >= bits || (is_logical && count->range.least == 0))
    return range_of(term.type);
  if (is_logical) return {0, static_cast<int64_t>(UINT64_MAX >> (64 - bits + count->range.least))};
  if (term.opcode == ShiftRight) return combine(term, [](__int128 a, __int128 b) { return a >> b; });
  return combine(term, [](__int128 a, __int128 b) { return a * (__int128{1} << b); });
}

Range range_from_operands(const Term& term) {
  const Range all = range_of(term.type);
  const Range a = term.operands[0] ? term.operands[0]->range : all;
  const Range b = term.operands[1] ? term.operands[1]->range : all;
  const bool are_natural = a.least >= 0 && b.least >= 0;
  switch (term.opcode) {
    case Load: return range_of(term.scalar);
    case Compare: return {0, 1};
    case Narrow: return range_of(term.scalar).contains(a) ? a : range_of(term.scalar);
    case Truncate: return all.contains(a) ? a : all;
    case Widen: return term.is_unsigned && a.least < 0 ? Range{0, UINT32_MAX} : a;
    case Neg: return a.least > all.least ? Range{-a.most, -a.least} : all;
    case Not: return {~a.most, ~a.least};
    case Add: return combine(term, std::plus<>());
    case Sub: return combine(term, std::minus<>());
    case Mul: return combine(term, std::multiplies<>());
    case ShiftLeft:
    case ShiftRight: return range_of_shift(term);
    case And:
      return are_natural    ? Range{0, std::min(a.most, b.most)}
             : a.least >= 0 ? Range{0, a.most}
             : b.least >= 0 ? Range{0, b.most}
                            : all;
    case Or:
    case Xor:
      return are_natural ? Range{0, INT64_MAX >> (std::countl_zero(static_cast<uint64_t>(a.most | b.most | 1)) - 1)}
                         : all;
    case LaneMin: return term.is_unsigned ? all : Range{std::min(a.least, b.least), std::min(a.most, b.most)};
    case LaneMax: return term.is_unsigned ? all : Range{std::max(a.least, b.least), std::max(a.most, b.most)};
    case Select:
      return {std::min(term.operands[1]->range.least, term.operands[2]->range.least),
              std::max(term.operands[1]->range.most, term.operands[2]->range.most)};
    default: return all;
  }
}

bool is_less(Condition condition) {
  using enum Condition;
  return condition == Less || condition == LessEqual || condition == Below || condition == BelowEqual;
}

}  // namespace

int64_t identity_of(Opcode opcode, uint32_t size_in_bytes, bool is_unsigned) {
  const int64_t most = INT64_MAX >> (64 - 8 * size_in_bytes);
  if (opcode == LaneMin) return is_unsigned ? -1 : most;
  if (opcode == LaneMax) return is_unsigned ? 0 : ~most;
  return opcode == And ? -1 : 0;
}

Term* TermBuilder::uniform(Instruction* value) {
  Term*& term = uniforms_[value];
  if (term) return term;
  term = gate_.graph.arena.make<Term>(Shape::Uniform, value->type);
  term->first = value;
  if (is_integer(value->type)) term->range = range_of(value);
  return term;
}

Term* TermBuilder::linear(Instruction* first, int64_t step) {
  if (step == 0) return uniform(first);
  Term* term = carried(first);
  term->shape = Shape::Linear;
  term->step = step;
  return term;
}

Term* TermBuilder::carried(Instruction* first) {
  auto* term = gate_.graph.arena.make<Term>(Shape::Carried, first->type, Phi);
  term->first = first;
  if (is_integer(first->type)) term->range = range_of(first->type);
  return term;
}

Term* TermBuilder::make(Opcode opcode, ValueType type, std::initializer_list<Term*> operands, Scalar scalar,
                        bool is_unsigned) {
  auto* term = gate_.graph.arena.make<Term>(Shape::Varying, type, opcode, scalar, Condition::Equal, is_unsigned);
  std::ranges::copy(operands, term->operands.begin());
  term->is_mask =
      opcode == Compare || (opcode >= And && opcode <= Xor && std::ranges::all_of(operands, &Term::is_mask));
  if (is_integer(type)) term->range = range_from_operands(*term);
  const auto note_size = [&](const Term* number) {
    if (is_traced(number->type)) gate_.refuse("it works on references");
    if (is_vector(number->type)) gate_.refuse("it has vectors already");
    if (!number->is_mask) narrowest = std::min(narrowest, size_of(number->type));
  };
  note_size(term);
  for (const Term* operand : operands) {
    term->shape = std::max(term->shape, operand->shape);
    const bool is_count = (opcode == ShiftLeft || opcode == ShiftRight) && operand != term->operands[0];
    if (!is_count) note_size(operand);
  }
  return term;
}

// What bytes are compared with is nearly always a byte too, though nothing says so.
void TermBuilder::assume_as_narrow(Term* number, const Term* other) {
  if (number->shape != Shape::Uniform || number->first->is_constant() || number->type != ValueType::I32 ||
      other->shape != Shape::Varying || other->opcode != Load || size_of(other->scalar) >= 4 ||
      other->range.contains(number->range))
    return;
  gate_.require(Condition::Equal, gate_.narrow(other->scalar, number->first), number->first);
  number->range = other->range;
}

Term* TermBuilder::compare(Condition condition, Term* left, Term* right) {
  if (left->is_mask && condition == Condition::NotEqual && right->is_integer(0)) return left;
  assume_as_narrow(left, right);
  assume_as_narrow(right, left);
  Term* term = make(Compare, ValueType::I32, {left, right});
  term->condition = condition;
  return term;
}

Term* TermBuilder::select(Term* mask, Term* if_set, Term* if_clear) {
  if (!mask || if_set == if_clear) return if_set;
  Term* left = mask->operands[0];
  Term* right = mask->operands[1];
  const bool picks_left = if_set == left && if_clear == right;
  if (mask->opcode != Compare || mask->condition <= Condition::NotEqual || !is_integer(if_set->type) ||
      !(picks_left || (if_set == right && if_clear == left)))
    return make(Select, if_set->type, {mask, if_set, if_clear});
  const bool is_unsigned = mask->condition >= Condition::Below && (left->range.least < 0 || right->range.least < 0);
  return make(is_less(mask->condition) == picks_left ? LaneMin : LaneMax, left->type, {left, right}, {}, is_unsigned);
}

bool TermBuilder::find_reduction(Term* self, Term* next, Reduction& reduction) {
  if (!is_integer(self->type)) return false;
  self_ = self;
  parts_.clear();
  reduction.opcode = Phi;  // None yet.
  reduction.scalar = next->opcode == Narrow ? next->scalar : scalar_of(self->type);
  reduction.part = part_of(next->opcode == Narrow ? next->operands[0] : next, reduction);
  return self_ && reduction.part && (next->opcode != Narrow || reduction.opcode < LaneMin);
}

Term* TermBuilder::part_of(Term* value, Reduction& reduction) {
  if (const auto known = parts_.find(value); known != parts_.end()) return known->second;
  return parts_[value] = find_part(value, reduction);
}

Term* TermBuilder::find_part(Term* value, Reduction& reduction) {
  const auto is_carried = [&](size_t index) { return value->operands[index]->shape == Shape::Carried; };
  if (!self_ || value == self_) return nullptr;
  if (value->opcode == Select && !is_carried(0)) {
    Term* if_set = part_of(value->operands[1], reduction);
    Term* if_clear = part_of(value->operands[2], reduction);
    return self_ ? select(value->operands[0], or_identity(if_set, reduction), or_identity(if_clear, reduction))
                 : nullptr;
  }
  const Opcode opcode = value->opcode == Sub ? Add : value->opcode;
  const bool combines = opcode == Add || (opcode >= And && opcode <= Xor) || opcode == LaneMin || opcode == LaneMax;
  if (!combines || is_carried(0) == is_carried(1) || (value->opcode == Sub && is_carried(1)) ||
      (reduction.opcode != Phi && (reduction.opcode != opcode || reduction.is_unsigned != value->is_unsigned))) {
    self_ = nullptr;
    return nullptr;
  }
  reduction.opcode = opcode;
  reduction.is_unsigned = value->is_unsigned;
  Term* own = value->operands[is_carried(0) ? 1 : 0];
  if (value->opcode == Sub) own = make(Neg, own->type, {own});
  Term* earlier = part_of(value->operands[is_carried(0) ? 0 : 1], reduction);
  return earlier ? make(opcode, value->type, {earlier, own}, {}, value->is_unsigned) : own;
}

Term* TermBuilder::or_identity(Term* part, const Reduction& reduction) {
  if (part) return part;
  return uniform(
      gate_.graph.constant(self_->type, identity_of(reduction.opcode, size_of(self_->type), reduction.is_unsigned)));
}

}  // namespace hunch::jit
