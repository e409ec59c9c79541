#include "jit/analysis/facts.h"

#include <algorithm>

#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

namespace {

// What is left of `range` for a value that stands in that relation to one in `other`.
Range restrict(Range range, Condition condition, Range other) {
  if (other.least > other.most) return range;
  if ((condition == Below || condition == BelowEqual) && other.least >= 0) {
    range.least = std::max<int64_t>(range.least, 0);
    condition = condition == Below ? Less : LessEqual;
  }
  if ((condition == Above || condition == AboveEqual) && range.least >= 0) {
    other.least = std::max<int64_t>(other.least, 0);
    condition = condition == Above ? Greater : GreaterEqual;
  }
  const int64_t strict = condition == Less || condition == Greater ? 1 : 0;
  if ((condition == Less && other.most > INT64_MIN) || condition == LessEqual || condition == Equal) {
    range.most = std::min(range.most, other.most - strict);
  }
  if ((condition == Greater && other.least < INT64_MAX) || condition == GreaterEqual || condition == Equal) {
    range.least = std::max(range.least, other.least + strict);
  }
  if (condition == NotEqual && other.least == other.most && range.least < range.most) {
    if (range.least == other.least) range.least++;
    if (range.most == other.least) range.most--;
  }
  return range;
}

}  // namespace

void Facts::push(Entry entry) {
  if (entry.subject->is_floating()) return;
  if (entry.subject->id >= newest_.size()) newest_.resize(entry.subject->id + 1, -1);
  entry.previous = newest_[entry.subject->id];
  newest_[entry.subject->id] = static_cast<int>(entries_.size());
  entries_.push_back(entry);
}

void Facts::add(const Relation& relation) {
  const auto [condition, left, right] = relation;
  push({left, right, condition});
  push({right, left, mirror(condition)});
  if (condition == Equal && left->is(TypeOf) && right->is_constant() && right->symbol == Symbol::Type) {
    push({left->operand(0), right, Equal, true});
  }
  if (condition == NotEqual && left->is(Assume) && left->class_type && right->is_integer(0))
    push({left->operand(0), left, Equal, true});
  if (condition == NotEqual && left->is(TryCast) && right->is_integer(0)) add({NotEqual, left->operand(0), right});
}

void Facts::forget_after(size_t size) {
  for (; entries_.size() > size; entries_.pop_back()) newest_[entries_.back().subject->id] = entries_.back().previous;
}

template <typename Predicate>
const Facts::Entry* Facts::find(const Instruction* subject, const Predicate& predicate) const {
  int index = subject->id < newest_.size() ? newest_[subject->id] : -1;
  for (int seen = 0; index >= 0 && seen < tuning::max_facts_seen; seen++) {
    const Entry& entry = entries_[index];
    if (predicate(entry)) return &entry;
    index = entry.previous;
  }
  return nullptr;
}

Instruction* Facts::constant_for(const Instruction* value) const {
  const Entry* entry = find(value, [&](const Entry& fact) {
    return fact.condition == Equal && !fact.is_about_class && fact.other->is_constant() &&
           fact.other->type == value->type;
  });
  return entry ? entry->other : nullptr;
}

vm::Type* Facts::exact_class(const Instruction* object) const {
  const Entry* entry = find(object, [](const Entry& fact) { return fact.is_about_class; });
  return entry ? entry->other->class_type : nullptr;
}

Range Facts::range(const Instruction* value) const { return range(value, tuning::max_range_depth); }

Range Facts::range_from_operands(const Instruction* value, int depth) const {
  const Range any = range_of(value->type);
  if (value->is(Widen)) {
    const Range narrow = range(value->operand(0), depth);
    return narrow.least >= 0 || !value->has(Flag::Unsigned) ? narrow : any;
  }
  if (value->type != ValueType::I32) return any;
  if (value->is(Add) || value->is(Sub)) {
    const Range a = range(value->operand(0), depth - 1);
    const Range b = range(value->operand(1), depth - 1);
    const Range exact =
        value->is(Add) ? Range{a.least + b.least, a.most + b.most} : Range{a.least - b.most, a.most - b.least};
    return any.contains(exact) ? exact : any;
  }
  if (value->is(Phi) && value->operand_count <= tuning::max_phi_inputs) {
    // Facts about an input may be about a later run of it, in a loop, so they are left out.
    Range all = range_of(value->operand(0));
    for (const Instruction* input : value->operands().subspan(1)) {
      const Range one = range_of(input);
      all = {std::min(all.least, one.least), std::max(all.most, one.most)};
    }
    return all;
  }
  return any;
}

Range Facts::range(const Instruction* value, int depth) const {
  Range result = range_of(value);
  if (value->is_floating() || is_traced(value->type)) return result;
  if (depth > 0) result = restrict(result, Equal, range_from_operands(value, depth));
  int followed = 0;
  find(value, [&](const Entry& fact) {
    if (fact.other->is_constant()) {
      result = restrict(result, fact.condition, range_of(fact.other));
    } else if (fact.condition != NotEqual && followed++ < tuning::max_facts_followed) {
      result = restrict(result, fact.condition, depth > 0 ? range(fact.other, depth - 1) : range_of(fact.other));
    }
    return false;
  });
  return result;
}

// Whether `value` adds a constant without wrapping.
bool Facts::is_exact_sum(const Instruction* value) const {
  if (!value->is(Add) || !value->operand(1)->is_integer()) return false;
  const Range start = range(value->operand(0), 1);
  const int64_t step = value->operand(1)->immediate;
  return range_of(ValueType::I32).contains({start.least + step, start.most + step});
}

// Whether a + gap <= b, for two I32s taken as unbounded integers.
bool Facts::is_at_most(const Instruction* a, int64_t gap, const Instruction* b, int depth) const {
  if (a == b) return gap <= 0;
  if (depth == 0) return false;
  if (a->is_constant()) return a->immediate + gap <= range(b, 1).least;
  if (is_exact_sum(a) && is_at_most(a->operand(0), gap + a->operand(1)->immediate, b, depth - 1)) return true;
  if (is_exact_sum(b) && is_at_most(a, gap - b->operand(1)->immediate, b->operand(0), depth - 1)) return true;
  // x & mask <= mask
  if (a->is(And) && range(a->operand(1), 1).least >= 0 && is_at_most(a->operand(1), gap, b, depth - 1)) return true;
  int followed = 0;
  return find(a, [&](const Entry& fact) {
    const Condition condition = fact.condition;
    const bool is_unsigned = condition == Below || condition == BelowEqual;
    if (!is_unsigned && condition != Less && condition != LessEqual && condition != Equal) return false;
    if (fact.other != b && followed++ >= tuning::max_facts_followed) return false;
    if (is_unsigned && range(fact.other, 1).least < 0) return false;
    return is_at_most(fact.other, condition == Less || condition == Below ? gap - 1 : gap, b, depth - 1);
  });
}

bool Facts::proves(Condition condition, const Instruction* left, const Instruction* right) const {
  switch (condition) {
    case Below:
    case BelowEqual:
      return is_at_most(left, condition == Below ? 1 : 0, right, tuning::max_order_depth) && range(left).least >= 0;
    case Less:
    case LessEqual: return is_at_most(left, condition == Less ? 1 : 0, right, tuning::max_order_depth);
    default: return proves(mirror(condition), right, left);
  }
}

std::optional<bool> Facts::decide(const Relation& question) const {
  const auto [condition, left, right] = question;
  if (is_float(left->type)) return std::nullopt;
  std::optional<bool> outcome;
  find(left, [&](const Entry& fact) {
    // A null byref may be spelled as a zero of any type.
    const bool is_same_zero = fact.other->is_integer(0) && question.right->is_integer(0);
    if (fact.is_about_class || (fact.other != question.right && !is_same_zero)) return false;
    outcome = Relation{fact.condition, question.left, question.right}.answer(question);
    return outcome.has_value();
  });
  if (outcome || is_traced(left->type) || is_traced(right->type)) return outcome;
  outcome = jit::decide(condition, range(left), range(right));
  if (outcome || left->type != ValueType::I32 || right->is_constant() || condition <= NotEqual) return outcome;
  if (proves(condition, left, right)) return true;
  if (proves(negate(condition, ValueType::I32), left, right)) return false;
  return std::nullopt;
}

}  // namespace hunch::jit
