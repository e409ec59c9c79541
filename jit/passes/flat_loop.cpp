#include "jit/passes/flat_loop.h"

#include <algorithm>
#include <unordered_map>

#include "jit/analysis/aliasing.h"
#include "jit/analysis/induction.h"
#include "jit/passes/loop_copying.h"
#include "jit/passes/loop_terms.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;
using enum Condition;

LoopGate::LoopGate(Graph& graph, const Loop& loop, const Loops& loops)
    : Builder(graph), bypass(graph.make_block(nullptr)) {
  origin = loop.header->first->origin;
  move_to(add_block());
  const std::vector<Block*> entries = entries_of(loop, loops);
  for (const Instruction* phi = loop.header->first; phi->is(Phi); phi = phi->next) {
    Instruction* twin = graph.make(Phi, phi->type);
    twin->origin = origin;
    block()->insert(twin, nullptr);
    Instruction* only = phi->operand(loop.header->index_of_predecessor(entries[0]));
    starts.push_back(entries.size() == 1 && only->type == phi->type ? only : twin);
  }
}

Block* LoopGate::add_block() { return blocks.emplace_back(graph.make_block(nullptr)); }

void LoopGate::refuse(std::string_view reason) {
  if (refusal.empty()) refusal = reason;
}

void LoopGate::require(Condition condition, Instruction* left, Instruction* right) {
  if (const std::optional<bool> holds = decide(condition, left, right)) {
    if (!*holds) refuse("its first trip is not like the rest");
    return;
  }
  Block* next = add_block();
  branch(condition, left, right, next, bypass, tuning::vector_gate_probability);
  move_to(next);
}

namespace {

// Empty if a flat loop may have the instruction, for some shapes of its operands.
std::string_view fault_of(const Instruction* instruction) {
  if (instruction->is(Call) || instruction->is(SideExit)) return "it makes a call";
  if (instruction->has(Flag::Volatile)) return "it has a volatile access";
  if (instruction->is(Copy) || instruction->is(Clear)) return "it copies a struct";
  if (is_vector(instruction->type) || (instruction->is(Store) && vm::is_vector(instruction->scalar)))
    return "it has vectors already";
  if (instruction->opcode >= CheckedAdd && instruction->opcode <= CheckedMul) return "its arithmetic is checked";
  const Opcode opcode = instruction->opcode;
  const bool is_known = opcode == Phi || opcode == Store || opcode == Jump || opcode == Branch ||
                        (opcode >= NullCheck && opcode <= ThrowIf);
  if (is_known || !instruction->has_effect(effect::unique | effect::collects | effect::kept)) return {};
  return opcode == Switch ? "it has a switch" : "it allocates, casts or needs the runtime in some other way";
}

std::string_view fault_of(const Block* block) {
  for (const Instruction* instruction : *block) {
    if (const std::string_view fault = fault_of(instruction); !fault.empty()) return fault;
  }
  return {};
}

// The step that `next` adds to `phi`, or 0.
int64_t step_of(const Instruction* phi, const Instruction* next) {
  if (next->is(Address)) return next->operand(0) == phi && !next->index() ? next->immediate : 0;
  return next->is(Add) && next->operand(0) == phi && next->operand(1)->is_integer() ? next->operand(1)->immediate : 0;
}

class Flattener {
 public:
  Flattener(LoopGate& gate, const Loop& loop, const Loops& loops, const Dominators& dominators)
      : gate_(gate), graph_(gate.graph), loop_(loop), loops_(loops), dominators_(dominators), terms_(gate) {
    flat_.trips = graph_.i64(tuning::max_vector_trips);
  }

  FlatLoop run() {
    if (!find_plain_blocks()) return flat_;
    begin_phis();
    for (Block* block : loop_.blocks) {
      if (block == loop_.header || (is_followed(block) && !ways_[block].empty())) visit(block);
      if (!gate_.refusal.empty()) return flat_;
    }
    finish();
    return flat_;
  }

 private:
  // An edge that a flat trip may take.
  struct Way {
    Block* from;
    Term* mask;        // On which trips it does. Null for all.
    double share;      // Of the paths, if each branch halves them.
    uint32_t written;  // The places that every path to it writes, as bits.
  };

  // A place that the loop reads and writes in every trip, as if it were a phi.
  struct Cell {
    size_t place;
    Term* self;
    Term* value;
  };

  // The rest of a run that comes to one of the others is left to the loop itself, so that must be rare.
  bool find_plain_blocks() {
    const float runs = loop_.header->weight / trips_of(loop_, loops_);
    for (const Block* block : loop_.blocks) {
      const std::string_view fault = fault_of(block);
      if (fault.empty()) ways_[block];
      if (!fault.empty() && (block == loop_.header || block->weight > runs * tuning::max_unvectorized_share))
        gate_.refuse(fault);
    }
    return gate_.refusal.empty();
  }

  void begin_phis() {
    const Block* header = loop_.header;
    auto start = gate_.starts.begin();
    for (Instruction* phi = header->first; phi->is(Phi); phi = phi->next, ++start) {
      std::optional<int64_t> step;
      for (size_t i = 0; i < phi->operand_count; i++) {
        if (!loops_.contains(loop_, header->predecessors[i])) continue;
        const int64_t own = step_of(phi, phi->operand(i));
        step = step.value_or(own) == own ? own : 0;
      }
      const bool is_counter = step.value_or(0) != 0 && is_short(*step);
      values_[phi] = is_counter ? terms_.linear(*start, *step) : terms_.carried(*start);
      if (is_counter) flat_.counters.emplace_back(phi, values_[phi]);
    }
  }

  static bool is_short(int64_t step) { return step >= -tuning::max_vector_step && step <= tuning::max_vector_step; }

  Term* term_of(Instruction* value) {
    return is_defined_outside(value, loop_, loops_) ? terms_.uniform(value) : values_.at(value);
  }

  // Where all the paths from a block meet again, the mask is that block's once more.
  Way join(const std::vector<Way>& ways, const Way& above) {
    Way joined{nullptr, ways[0].mask, 0, UINT32_MAX};
    for (const Way& way : ways) {
      joined.share += way.share;
      joined.written &= way.written;
    }
    if (joined.share == above.share) joined.mask = above.mask;
    for (size_t i = 1; i < ways.size() && joined.share != above.share; i++)
      joined.mask = terms_.either(joined.mask, ways[i].mask);
    return joined;
  }

  Term* merge(const Instruction* phi, const std::vector<Way>& ways) {
    Term* merged = nullptr;
    for (const Way& way : ways) {
      Term* input = term_of(phi->operand(phi->block->index_of_predecessor(way.from)));
      // What the join's own mask says need not be said again.
      const bool is_nested = way.mask && way.mask->opcode == And && way.mask->operands[0] == here_.mask;
      merged = merged ? terms_.select(is_nested ? way.mask->operands[1] : way.mask, input, merged) : input;
    }
    return merged;
  }

  void visit(Block* block) {
    const bool is_header = block == loop_.header;
    here_ = is_header ? Way{nullptr, nullptr, 1, 0} : join(ways_[block], visited_.at(dominators_.parent(block)));
    here_.from = block;
    visited_[block] = here_;
    for (Instruction* instruction : *block) {
      flat_.cost += instruction->is(Phi) || instruction->is(Widen) ? 0 : frequency_of(block);
      if (!instruction->is(Phi)) {
        values_[instruction] = visit(instruction);
      } else if (!is_header) {
        values_[instruction] = merge(instruction, ways_[block]);
      }
      if (!gate_.refusal.empty()) return;
    }
  }

  float frequency_of(const Block* block) const { return block->weight / loop_.header->weight; }

  Term* visit(Instruction* instruction) {
    const auto operand = [&](size_t index) { return term_of(instruction->operand(index)); };
    switch (instruction->opcode) {
      case Jump: follow(instruction->block->successor(0), here_); return nullptr;
      case Branch: visit_branch(instruction); return nullptr;
      case NullCheck: visit_null_check(operand(0)); return nullptr;
      case BoundsCheck: insist(Below, operand(0), operand(1)); return nullptr;
      case ThrowIf: insist(negate(instruction->condition, operand(0)->type), operand(0), operand(1)); return nullptr;
      case Load:
      case Store: return visit_access(instruction);
      default: break;
    }
    Shape shape = Shape::Uniform;
    for (size_t i = 0; i < instruction->operand_count; i++) shape = std::max(shape, operand(i)->shape);
    if (shape == Shape::Uniform) return terms_.uniform(copy_to_gate(instruction));
    if (const std::optional<int64_t> step = shape == Shape::Linear ? step_of_linear(instruction) : std::nullopt)
      return terms_.linear(copy_to_gate(instruction), *step);
    if (instruction->is(Compare)) return terms_.compare(instruction->condition, operand(0), operand(1));
    if (instruction->is(Select))
      return terms_.select(terms_.compare(instruction->condition, operand(0), operand(1)), operand(2), operand(3));
    const Opcode opcode = instruction->opcode;
    const bool is_unsigned = instruction->has(Flag::Unsigned);
    Term* term =
        instruction->operand_count == 1
            ? terms_.make(opcode, instruction->type, {operand(0)}, instruction->scalar, is_unsigned)
            : terms_.make(opcode, instruction->type, {operand(0), operand(1)}, instruction->scalar, is_unsigned);
    term->immediate = instruction->immediate;
    return term;
  }

  // As it is on the first trip.
  Instruction* copy_to_gate(const Instruction* instruction) {
    // Only tests that the gate has made too can vouch for a field. Any test may have, for an element or a divisor.
    const bool is_of_object =
        instruction->is(TypeOf) || instruction->is(Length) || instruction->has(Flag::Field) ||
        (instruction->is(Load) && instruction->operand(0)->is_floating() && !instruction->index());
    if (has_tested_varying_ && instruction->effects() != effect::pure && !is_of_object)
      gate_.refuse("it reads or divides under a condition");
    Instruction* copy = graph_.clone(instruction);
    for (Instruction*& operand : copy->operands()) operand = term_of(operand)->first;
    return gate_.add(copy);
  }

  std::optional<int64_t> step_of_linear(const Instruction* instruction) {
    if (instruction->operand_count > 2 || is_float(instruction->type)) return std::nullopt;
    Term* left = term_of(instruction->operand(0));
    const Term* right = term_of(instruction->last_operand());
    const bool has_factor =
        right->shape == Shape::Uniform && right->first->is_integer() && is_short(right->first->immediate);
    const int64_t factor = has_factor ? right->first->immediate : 0;
    std::optional<int64_t> step;
    if (instruction->is(Add)) step = left->step + right->step;
    if (instruction->is(Sub)) step = left->step - right->step;
    if (instruction->is(Mul) && has_factor) step = left->step * factor;
    if (instruction->is(ShiftLeft) && has_factor && factor >= 0 && factor < 16)
      step = left->step * (int64_t{1} << factor);
    if (instruction->is(Address)) step = left->step + (instruction->index() ? right->step * instruction->scale : 0);
    if (instruction->is(Truncate) || instruction->is(Widen)) step = left->step;
    if (instruction->is(Widen)) keep_from_wrapping(left, instruction->has(Flag::Unsigned));
    return step && is_short(*step) ? step : std::nullopt;
  }

  // No more trips than `counter` takes to go so far.
  void limit_trips(const Term* counter, Instruction* distance) {
    const auto step = static_cast<uint64_t>(std::abs(counter->step));
    Instruction* trips = gate_.binary(ShiftRight, gate_.widen(distance, Flag::Unsigned),
                                      graph_.i32(std::bit_width(step - 1)), Flag::Unsigned);
    flat_.trips = gate_.select(Below, trips, flat_.trips, trips, flat_.trips);
  }

  void limit_trips_to(const Term* counter, Instruction* end) {
    const ValueType type = is_traced(counter->type) ? ValueType::I64 : counter->type;
    limit_trips(counter, counter->step > 0 ? gate_.emit(Sub, type, {end, counter->first})
                                           : gate_.emit(Sub, type, {counter->first, end}));
  }

  void keep_from_wrapping(const Term* counter, bool is_unsigned) {
    if (is_traced(counter->type)) return gate_.refuse("it compares addresses in an unusual way");
    if (is_unsigned && counter->step == 1)
      return gate_.require(GreaterEqual, counter->first, graph_.zero(counter->type));
    const int64_t end = identity_of(counter->step > 0 ? LaneMin : LaneMax, size_of(counter->type), is_unsigned);
    limit_trips_to(counter, graph_.constant(counter->type, end));
  }

  void visit_null_check(Term* pointer) {
    if (pointer->shape > Shape::Linear) return gate_.refuse("it works on references");
    gate_.require(NotEqual, pointer->first, graph_.zero(pointer->type));
  }

  // A flat trip is one in which this holds, if it gets here.
  void insist(Condition condition, Term* left, Term* right) {
    if (left->shape < right->shape) return insist(mirror(condition), right, left);
    if (left->shape >= Shape::Varying)
      return leave_if(terms_.both(here_.mask, test(negate(condition, left->type), left, right)));
    if (left->shape == Shape::Linear && (right->shape == Shape::Linear || condition == Equal))
      return gate_.refuse("it tests its counters in an unusual way");
    gate_.require(condition, left->first, right->first);
    if (left->shape == Shape::Uniform) return;
    const bool is_upper_limit =
        condition == Less || condition == LessEqual || condition == Below || condition == BelowEqual;
    if (condition != NotEqual && is_upper_limit != (left->step > 0))
      return keep_from_wrapping(left, condition >= Below);
    limit_trips_to(left, right->first);
  }

  // Such a test could have let a bounds check go, which lanes that fail it would need.
  Term* test(Condition condition, Term* left, Term* right) {
    if (left->shape == Shape::Linear || right->shape == Shape::Linear)
      gate_.refuse("it compares its counter with its data");
    has_tested_varying_ = true;
    return terms_.compare(condition, left, right);
  }

  void leave_if(Term* mask) {
    if (!mask) return gate_.refuse("every trip takes a rare path");
    flat_.leaves = flat_.leaves ? terms_.either(flat_.leaves, mask) : mask;
  }

  bool is_followed(const Block* block) const { return ways_.contains(block); }

  void follow(const Block* to, const Way& way) {
    if (to != loop_.header && visited_.contains(to)) return gate_.refuse("it has a cycle inside it");
    if (is_followed(to)) return ways_[to].push_back(way);
    leave_if(way.mask);
  }

  // A branch on what is uniform or linear goes the same way for long, so only its likelier way is followed.
  void visit_branch(const Instruction* branch) {
    const Block* block = branch->block;
    Term* left = term_of(branch->operand(0));
    Term* right = term_of(branch->operand(1));
    const Condition conditions[] = {branch->condition, negate(branch->condition, left->type)};
    const float probability = block->successors[0].probability;
    const bool both_stay = is_followed(block->successor(0)) && is_followed(block->successor(1));
    if (!both_stay || std::max(left->shape, right->shape) <= Shape::Linear) {
      const size_t taken = (both_stay ? probability >= 0.5F : is_followed(block->successor(0))) ? 0 : 1;
      insist(conditions[taken], left, right);
      return follow(block->successor(taken), here_);
    }
    flat_.cost += frequency_of(block) * std::min(probability, 1 - probability) * tuning::misprediction_cost;
    if (here_.share < 0x1p-40) gate_.refuse("its conditions are nested too deeply");
    for (size_t i = 0; i < 2; i++) {
      follow(block->successor(i),
             {here_.from, terms_.both(here_.mask, test(conditions[i], left, right)), here_.share / 2, here_.written});
    }
  }

  size_t find_place(const Instruction* access, bool is_stream) {
    Term* base = term_of(access->operand(0));
    Term* index = access->index() ? term_of(access->index()) : nullptr;
    const bool is_store = access->is(Store);
    // A stream that is read and then written is two places.
    const auto found = std::ranges::find_if(flat_.places, [&](const LoopPlace& place) {
      return (!is_stream || (is_store && place.is_written)) &&
             location_of(place.access).is_same_as(location_of(access));
    });
    if (found != flat_.places.end()) return found - flat_.places.begin();
    if (flat_.places.size() == tuning::max_vector_places) gate_.refuse("it reads and writes too many places");
    flat_.places.push_back({access, base, index, is_stream, is_store});
    return flat_.places.size() - 1;
  }

  Term* visit_access(Instruction* access) {
    const Term* base = term_of(access->operand(0));
    const Term* index = access->index() ? term_of(access->index()) : base;
    const Shape shape = std::max(base->shape, index->shape);
    if (shape == Shape::Uniform) return visit_fixed_access(access);
    const int64_t step = base->step + (access->index() ? index->step * access->scale : 0);
    if (vm::is_traced(access->scalar)) gate_.refuse("it works on references");
    if (shape != Shape::Linear) gate_.refuse("where it reads or writes depends on its data");
    if (std::abs(step) != size_of(access->scalar))
      gate_.refuse("the elements that it reads or writes are not next to each other");
    const int direction = step > 0 ? 1 : -1;
    if (std::exchange(flat_.direction, direction) == -direction)
      gate_.refuse("it goes both up and down through memory");
    flat_.narrowest = std::min(flat_.narrowest, size_of(access->scalar));

    const size_t number = find_place(access, true);
    LoopPlace& place = flat_.places[number];
    if (access->is(Load)) {
      Term* load = terms_.make(Load, access->type, {}, access->scalar);
      load->immediate = static_cast<int64_t>(number);
      return load;
    }
    Term* value = term_of(access->operand(1));
    if (value->type != value_type_of(place.access->scalar)) gate_.refuse("it puns types");
    place.mask = place.value ? terms_.either(place.mask, here_.mask) : here_.mask;
    place.value = place.value ? terms_.select(here_.mask, value, place.value) : value;
    place.probability += frequency_of(access->block);
    here_.written |= 1U << number;
    return nullptr;
  }

  bool is_stored_in_loop(const Instruction* load) const {
    for (const Block* block : loop_.blocks) {
      for (const Instruction* store : *block) {
        if (store->is(Store) && is_followed(block) && location_of(store).is_same_as(location_of(load))) return true;
      }
    }
    return false;
  }

  Term* visit_fixed_access(Instruction* access) {
    if (access->is(Load) && access->has(Flag::Immutable)) return terms_.uniform(copy_to_gate(access));
    const size_t number = find_place(access, false);
    auto cell = std::ranges::find(cells_, number, &Cell::place);
    if (access->is(Load) && cell == cells_.end()) {
      Instruction* first = copy_to_gate(access);
      if (!is_stored_in_loop(access)) return terms_.uniform(first);
      flat_.places[number].is_written = true;
      Term* self = terms_.carried(first);
      cell = cells_.insert(cell, {number, self, self});
    }
    if (cell == cells_.end() || size_of(access->scalar) < 4 || access->scalar != flat_.places[number].access->scalar) {
      gate_.refuse("it writes to one place in every trip");
      return nullptr;
    }
    if (access->is(Store)) cell->value = terms_.select(here_.mask, term_of(access->operand(1)), cell->value);
    return cell->value;
  }

  void add_reduction(Reduction reduction, Term* self, Term* next) {
    reduction.start = self->first;
    if (terms_.find_reduction(self, next, reduction)) return flat_.reductions.push_back(reduction);
    gate_.refuse(is_float(self->type) ? "it accumulates floats, whose rounding depends on the order"
                                      : "each trip needs a value from the one before");
  }

  bool is_sure_to_be_read(const LoopPlace& place) const {
    return !flat_.leaves && std::ranges::any_of(flat_.places, [&](const LoopPlace& other) {
      return !visited_.at(other.access->block).mask && location_of(other.access).is_same_as(location_of(place.access));
    });
  }

  // Vectors have lanes that the loop would not read. Only a bounds check vouches for those: if it has gone, then the
  // tests that took its place are in the gate. A span of about the greatest length stands for one whose end is unknown.
  void allow_reading_ahead(const LoopPlace& place) {
    if (!place.access->has(Flag::InBounds)) return gate_.refuse("it may stop short of the end of unchecked memory");
    if (place.base->type != ValueType::Ref) gate_.require(Below, flat_.trips, graph_.i64(tuning::max_vector_trips));
  }

  void finish() {
    const std::vector<Way>& latches = ways_[loop_.header];
    if (latches.empty()) return gate_.refuse("every trip takes a rare path");
    // Trips that take another way have left.
    here_ = join(latches, visited_.at(loop_.header));
    for (Instruction* phi = loop_.header->first; phi->is(Phi); phi = phi->next) {
      if (values_[phi]->shape == Shape::Carried) add_reduction({phi}, values_[phi], merge(phi, latches));
    }
    for (const Cell& cell : cells_) add_reduction({nullptr, cell.place}, cell.self, cell.value);
    for (size_t number = 0; number < flat_.places.size(); number++) {
      LoopPlace& place = flat_.places[number];
      if ((here_.written >> number & 1) != 0) place.mask = nullptr;
      if (place.is_stream && !place.is_written && !is_sure_to_be_read(place)) allow_reading_ahead(place);
    }
    flat_.narrowest = std::min(flat_.narrowest, terms_.narrowest);
  }

  LoopGate& gate_;
  Graph& graph_;
  const Loop& loop_;
  const Loops& loops_;
  const Dominators& dominators_;
  TermBuilder terms_;
  FlatLoop flat_;
  std::unordered_map<const Instruction*, Term*> values_;
  std::unordered_map<const Block*, std::vector<Way>> ways_;  // Into each block that a flat trip may have.
  std::unordered_map<const Block*, Way> visited_;
  std::vector<Cell> cells_;
  Way here_{};
  bool has_tested_varying_ = false;
};

}  // namespace

FlatLoop flatten_loop(LoopGate& gate, const Loop& loop, const Loops& loops, const Dominators& dominators) {
  return Flattener(gate, loop, loops, dominators).run();
}

}  // namespace hunch::jit
