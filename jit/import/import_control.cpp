#include "jit/import/importer.h"
#include "jit/ir/fold.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

ValueType common_type(ValueType a, ValueType b) {
  if (a == b) return a;
  if (is_float(a) != is_float(b)) fail_invalid_il("a float and an integer meet on the stack");
  if (is_float(a)) return ValueType::F64;
  return is_traced(a) || is_traced(b) ? ValueType::Byref : ValueType::I64;
}

// A phi has an operand for each jump, which may be many, so its room doubles.
void append_to_phi(Arena& arena, Instruction* phi, Instruction* operand) {
  const uint32_t count = phi->operand_count++;
  if (std::popcount(count) <= 1) {
    Instruction** larger = arena.array<Instruction*>(std::max(2 * count, 1U)).data();
    std::copy_n(phi->operand_storage, count, larger);
    phi->operand_storage = larger;
  }
  phi->operand_storage[count] = operand;
}

}  // namespace

Importer::Label& Importer::label_at(Scope* scope, uint32_t offset) {
  if (offset - scope->start >= scope->labels.size()) fail_invalid_il("control leaves a handler or the method");
  Label*& label = scope->labels[offset - scope->start];
  if (!label) {
    Clause* protector = protector_of(scope, summary_.clauses.at(offset));
    label = graph_.arena.make<Label>(scope, offset, protector, graph_.make_block(region_of(protector)));
  }
  return *label;
}

Block* Importer::reach(Label& label) {
  if (label.is_reached && stack_.empty() != label.arrivals.empty()) fail_invalid_il("stacks of different depths meet");
  if (!label.is_reached) work_.push({label.offset, &label});
  label.is_reached = true;
  return label.block;
}

// Code that starts in an inner loop finishes that loop in a copy of the body, and then enters the next copy at the top
// of the loop around it. In one copy, the outer loop would seem to lie inside the inner one.
Importer::Scope* Importer::scope_for_jump(uint32_t offset) {
  Scope* scope = scope_;
  while (offset < scope->entry && stack_.empty() && summary_.offsets[offset].is_loop_header) {
    if (!scope->outer_loop) {
      scope->outer_loop = make_scope(nullptr, nullptr);
      scope->outer_loop->entry = ++body_copies_ < tuning::max_osr_body_copies ? offset : 0;
    }
    scope = scope->outer_loop;
  }
  return scope;
}

// Returns the block to go to, for the IL at `offset` with the current stack.
Block* Importer::edge_to(uint32_t offset) {
  Label& label = label_at(scope_for_jump(offset), offset);
  carried_values_ += stack_.size();
  check_limits();
  reach(label);
  if (stack_.empty()) return label.block;
  builder_.temporaries.retire();
  const Arrival arrival{graph_.add_block(builder_.block()->region), graph_.arena.copy(stack_)};
  label.arrivals.push_back(graph_.arena, arrival);
  if (label.is_imported) connect(arrival, label);
  return arrival.block;
}

void Importer::jump_to(uint32_t offset) { builder_.jump(edge_to(offset)); }

void Importer::join_arrivals(Label& label) {
  label.is_imported = true;
  stack_.clear();
  if (label.arrivals.empty()) return;
  const std::span<Value> first = label.arrivals[0].stack;
  stack_.assign(first.begin(), first.end());
  if (summary_.offsets[label.offset].ways_in == 1) {
    builder_.move_to(label.arrivals[0].block);
    return builder_.jump(label.block);
  }
  for (const Arrival& arrival : label.arrivals) {
    if (arrival.stack.size() != first.size()) fail_invalid_il("stacks of different depths meet");
  }
  for (size_t depth = 0; depth < stack_.size(); depth++) stack_[depth] = add_phis(label, depth);
  label.phis = graph_.arena.copy(stack_);
  for (const Arrival& arrival : label.arrivals) connect(arrival, label);
}

// A struct is of the type that arrives first. Numbers and pointers take a type that holds them all.
Value Importer::add_phis(const Label& label, size_t depth) {
  Value value = label.arrivals[0].stack[depth];
  const bool is_in_pieces = value.layout && !value.is_in_memory();
  for (size_t part = 0; part < value.part_count(); part++) {
    ValueType type = is_in_pieces ? value_type_of(value.layout->pieces[part].scalar) : value.parts[0]->type;
    for (const Arrival& arrival : label.arrivals) {
      const Value& other = arrival.stack[depth];
      if (!value.layout) type = common_type(type, other.scalar()->type);
      if (value.is_in_memory() && other.is_in_memory()) type = common_type(type, other.parts[0]->type);
    }
    value.parts[part] = graph_.make(Opcode::Phi, type);
    value.parts[part]->origin = builder_.origin;
    label.block->insert(value.parts[part], nullptr);
  }
  return value;
}

void Importer::connect(const Arrival& arrival, const Label& label) {
  ValueBuilder edge(graph_, builder_.optimizes, builder_.expand);
  edge.origin = builder_.origin;
  edge.move_to(arrival.block);
  if (arrival.stack.size() != label.phis.size()) fail_invalid_il("stacks of different depths meet");
  for (size_t depth = 0; depth < label.phis.size(); depth++) {
    const Value& phis = label.phis[depth];
    const Value value = phis.layout ? edge.coerce(arrival.stack[depth], *phis.layout) : arrival.stack[depth].scalar();
    for (size_t part = 0; part < phis.part_count(); part++)
      append_to_phi(graph_.arena, phis.parts[part], edge.coerce(value.parts[part], phis.parts[part]->type));
  }
  edge.jump(label.block);
}

void Importer::import_branch() {
  using enum Condition;
  constexpr Condition conditions[] = {Equal, NotEqual, Equal,      GreaterEqual, Greater,    LessEqual,
                                      Less,  NotEqual, AboveEqual, Above,        BelowEqual, Below};
  const Condition condition = conditions[il_.index_from(Il::Brfalse)];
  Instruction* right = il_.opcode >= Il::Beq ? pop_scalar() : nullptr;
  Instruction* left = pop_scalar();
  if (!right) right = graph_.zero(left->type);
  balance(left, right, Flag::None);

  const uint32_t targets[] = {static_cast<uint32_t>(il_.operand), il_.end};
  if (const std::optional<bool> is_taken = decide(condition, left, right)) return jump_to(targets[*is_taken ? 0 : 1]);
  Instruction* branch = graph_.make(Opcode::Branch, ValueType::Void, {left, right});
  branch->condition = condition;
  end_with_edges(branch, targets);
}

void Importer::import_switch() {
  Instruction* index = pop_scalar();
  const auto case_count = static_cast<uint32_t>(il_.operand);
  if (index->type != ValueType::I32) {
    Instruction* limit = graph_.i64(case_count);
    index = builder_.coerce(index, ValueType::I64);
    index = builder_.coerce(builder_.select(Condition::Below, index, limit, index, limit), ValueType::I32);
  }
  std::vector<uint32_t> targets(case_count + 1, il_.end);
  for (uint32_t i = 0; i < case_count; i++) targets[i] = switch_target(body_.il, il_, i);
  if (case_count == 0) return jump_to(il_.end);
  if (index->is_integer()) return jump_to(targets[std::min(static_cast<uint32_t>(index->immediate), case_count)]);
  end_with_edges(graph_.make(Opcode::Switch, ValueType::Void, {index}), targets);
}

// Probing code counts the edges, and optimised code takes its probabilities from those counts.
void Importer::end_with_edges(Instruction* terminator, std::span<const uint32_t> targets) {
  Block* from = builder_.block();
  builder_.add(terminator);
  const std::span<std::atomic<uint32_t>> counts = builder_.edge_counts_at(il_.offset, targets.size());
  const bool is_probing = builder_.unit.tier == vm::Tier::Probing;

  float total = 0;
  for (size_t i = 0; i < targets.size(); i++) {
    const float seen = counts.empty() ? 0 : static_cast<float>(counts[i].load(std::memory_order_relaxed));
    const float share = seen + tuning::edge_doubt * (targets[i] <= il_.offset ? tuning::loop_edge_bias : 1);
    total += share;
    const bool is_only_way =
        is_probing && summary_.offsets[targets[i]].ways_in == 1 && !label_at(scope_, targets[i]).is_imported;
    if (is_only_way) label_at(scope_, targets[i]).counter = &counts[i];
    if (!is_probing || is_only_way) {
      graph_.add_edge(from, edge_to(targets[i]), share);
      continue;
    }
    builder_.move_to(graph_.add_block(from->region));
    graph_.add_edge(from, builder_.block(), share);
    builder_.count(&counts[i]);
    jump_to(targets[i]);
  }
  for (size_t i = 0; i < targets.size(); i++) {
    from->successors[i].probability /= total;
    if (!counts.empty() && counts[i].load(std::memory_order_relaxed) == 0)
      from->successors[i].unseen_count = &counts[i];
  }
}

void Importer::refuse_in_filter() const {
  if (builder_.unit.entry_kind == vm::EntryKind::Filter) fail_invalid_il("a filter returns from its method");
}

void Importer::import_return() {
  refuse_in_filter();
  if (role_ != vm::AsyncRole::None) return import_async_return();
  const Value value = vm::result_layout(method_->signature().return_type) ? pop() : Value();
  if (!stack_.empty()) fail_invalid_il("ret finds more than its result on the stack");
  if (monitor_) {
    builder_.continue_in(builder_.outer_region);
    call_monitor("Exit");
  }
  builder_.return_value(value);
  has_left_block_ = true;
}

bool Importer::may_be_replaced_on_stack() const {
  return builder_.unit.counts && !builder_.optimizes && stack_.empty() && !monitor_ &&
         !summary_.clauses.at(builder_.origin.il_offset, ClauseRange::Part::Handler);
}

// if (--iterations_left < 0 && (entry = loop_is_hot()) != null) return entry(frame pointer);
void Importer::begin_loop_iteration() {
  builder_.emit(Opcode::Poll, ValueType::Void)->immediate = builder_.may_be_contained() ? 1 : 0;
  if (!takes_address_.empty() && builder_.origin.il_offset == builder_.unit.il_offset) witness_pointers();
  if (builder_.unit.droppable_entry && builder_.optimizes) let_loop_leave();
  if (!may_be_replaced_on_stack()) return;
  Region* region = builder_.block()->region;
  Block* ask = graph_.add_block(region);
  // The new code brings its own handlers, so the call to it is in no region.
  Block* hand_over = graph_.add_block(nullptr);
  Block* carry_on = graph_.add_block(region);

  Instruction* state = graph_.link_constant(Symbol::State, method_);
  constexpr int64_t counter = offsetof(vm::MethodState, iterations_left);
  Instruction* left = builder_.binary(Opcode::Sub, builder_.load(Scalar::I32, state, counter), graph_.i32(1));
  builder_.store(Scalar::I32, state, counter, left);
  builder_.branch(Condition::Less, left, graph_.i32(0), ask, carry_on);

  builder_.move_to(ask);
  Instruction* entry =
      builder_.call_runtime(vm::Helper::LoopIsHot, ValueType::I64, {state, graph_.i32(builder_.origin.il_offset)});
  builder_.branch(Condition::NotEqual, entry, graph_.i64(0), hand_over, carry_on);

  builder_.move_to(hand_over);
  hand_frame_over(entry);
  builder_.move_to(carry_on);
}

void Importer::hand_frame_over(Instruction* entry) {
  Operands operands;
  const bool has_adopted = builder_.unit.entry_kind == vm::EntryKind::Osr;
  operands.push_back(
      graph_.arena, has_adopted ? builder_.arguments[0].scalar() : builder_.emit(Opcode::FramePointer, ValueType::I64));
  builder_.return_value(builder_.finish_call({.kind = CallKind::Indirect, .guess = -1}, operands,
                                             vm::result_layout(method_->signature().return_type), entry));
}

}  // namespace hunch::jit
