#include "jit/import/importer.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

using Kind = vm::ExceptionClause::Kind;
using Part = ClauseRange::Part;

Importer::Scope* Importer::make_scope(Scope* parent, const ClauseRange* finally) {
  const size_t size = finally ? finally->end - finally->start : body_.il.size();
  copied_il_bytes_ += finally ? size : 0;
  check_limits();
  auto* scope = graph_.arena.make<Scope>(parent, finally);
  scope->start = finally ? finally->start : 0;
  scope->labels = graph_.arena.array<Label*>(size);
  scope->ranges = finally ? std::span(finally + 1, finally->inner_count) : summary_.clauses.ranges();
  scope->clauses = graph_.arena.array<Clause*>(scope->ranges.size());
  return scope;
}

// The innermost clause that protects a range, or null. One that lies inside a finally handler is copied with it.
Importer::Clause* Importer::protector_of(Scope* scope, const ClauseRange* range) {
  if (builder_.unit.entry_kind == vm::EntryKind::Filter) return nullptr;
  // One try may have thousands of catches, each around the one before, so this does not recurse.
  std::vector<std::pair<Scope*, const ClauseRange*>> missing;
  Clause* outer = nullptr;
  for (; (range = ClauseTree::innermost(range, Part::Try)); range = range->parent) {
    while (scope->finally && (range < scope->finally || range > scope->finally + scope->finally->inner_count))
      scope = scope->parent;
    outer = scope->clauses[range - scope->ranges.data()];
    if (outer) break;
    missing.emplace_back(scope, range);
  }
  for (; !missing.empty(); missing.pop_back()) outer = make_clause(missing.back().first, missing.back().second, outer);
  return outer;
}

Importer::Clause* Importer::make_clause(Scope* scope, const ClauseRange* range, Clause* outer) {
  Region* region = builder_.make_region(vm::ClauseKind::Finally, region_of(outer));
  if (range->clause->kind == Kind::Catch) {
    region->kind = vm::ClauseKind::Catch;
    region->caught_type = checks_.used(resolver_.resolve_type(range->clause->catch_type));
  } else if (range->clause->kind == Kind::Filter) {
    region->kind = vm::ClauseKind::Filter;
    region->filter_method = method_;
    region->filter_il_offset = range->clause->filter_start;
    carried_values_ += variables_.size();
    if (builder_.unit.entry_kind == vm::EntryKind::Method) region->filter_variables = variable_slots(true);
  }
  return scope->clauses[range - scope->ranges.data()] = graph_.arena.make<Clause>(scope, range, outer, region);
}

void Importer::want_landing_pad(Clause* clause) {
  if (!clause || std::exchange(clause->is_pad_wanted, true)) return;
  work_.push({clause->range->partner->start, nullptr, clause});
}

void Importer::import_landing_pad(Clause& clause) {
  const ClauseRange* handler = clause.range->partner;
  builder_.origin.il_offset = handler->start;
  clause.exception = builder_.begin_landing_pad(clause.region);
  want_landing_pad(clause.outer);
  stack_.clear();
  if (clause.region->kind == vm::ClauseKind::Finally) {
    Instruction* unwind_target = builder_.emit(Opcode::UnwindTarget, ValueType::I64);
    const Passage passage = make_passage(clause, nullptr);
    enter_passage(passage);
    scope_ = passage.copy;
    if (SharedFinally* shared = scope_->shared) {
      shared->exception_slot = graph_.add_slot(layout_of(Scalar::Ref));
      shared->unwind_target_slot = graph_.add_slot(layout_of(Scalar::I64));
      builder_.store(Scalar::Ref, shared->exception_slot, 0, clause.exception);
      builder_.store(Scalar::I64, shared->unwind_target_slot, 0, unwind_target);
    } else {
      scope_->exception = clause.exception;
      scope_->unwind_target = unwind_target;
    }
  } else {
    scope_ = clause.scope;
    push(clause.exception);
  }
  jump_to(handler->start);
}

Importer::Passage Importer::copy_finally(Scope* parent, const ClauseRange* handler, Label* continuation) {
  Scope* copy = make_scope(parent, handler);
  copy->continuation = continuation;
  return {copy};
}

Importer::Passage Importer::make_passage(Clause& clause, Label* continuation) {
  const ClauseRange* handler = clause.range->partner;
  if (!clause.shared && clause.copy_count < tuning::max_finally_copies &&
      copied_il_bytes_ + (handler->end - handler->start) <= body_.il.size() + tuning::spare_finally_bytes) {
    clause.copy_count++;
    return copy_finally(clause.scope, handler, continuation);
  }
  if (!clause.shared) {
    clause.shared =
        graph_.arena.make<SharedFinally>(make_scope(clause.scope, handler), graph_.add_slot(layout_of(Scalar::I32)));
    clause.shared->copy->shared = clause.shared;
    shared_finallys_.push_back(graph_.arena, clause.shared);
  }
  SharedFinally& shared = *clause.shared;
  shared.ways.push_back(graph_.arena, continuation);
  if (shared.fork && continuation) reach(*continuation);
  return {shared.copy, static_cast<uint32_t>(shared.ways.size() - 1)};
}

void Importer::enter_passage(const Passage& passage) {
  if (const SharedFinally* shared = passage.copy->shared)
    builder_.store(Scalar::I32, shared->way_slot, 0, graph_.i32(passage.number));
}

void Importer::import_leave() {
  stack_.clear();
  const auto target = static_cast<uint32_t>(il_.operand);
  Label* next = &label_at(scope_, target);
  std::vector<const ClauseRange*> handlers;
  for (const ClauseRange* left = summary_.clauses.at(il_.offset); left && !left->contains(target);
       left = left->parent) {
    if (left->part == Part::Try && left->clause->kind == Kind::Finally) handlers.push_back(left->partner);
  }
  for (size_t index = handlers.size(); index-- > 0;) {
    Passage& passage = passages_[{handlers[index], next}];
    if (!passage.copy) {
      Clause* clause = protector_of(scope_, handlers[index]->partner);
      passage = clause ? make_passage(*clause, next) : copy_finally(scope_, handlers[index], next);
    }
    enter_passage(passage);
    next = &label_at(passage.copy, handlers[index]->start);
  }
  builder_.jump(reach(*next));
}

void Importer::import_endfinally() {
  if (!scope_->finally) fail_invalid_il("endfinally is outside a finally handler");
  stack_.clear();
  if (SharedFinally* shared = scope_->shared) {
    if (!shared->fork) {
      shared->fork = graph_.add_block(builder_.block()->region);
      shared->end_offset = il_.offset;
      for (Label* way : shared->ways) {
        if (way) reach(*way);
      }
    }
    return builder_.jump(shared->fork);
  }
  if (scope_->continuation) return builder_.jump(reach(*scope_->continuation));
  builder_.throw_with(vm::Helper::ResumeUnwinding, {scope_->exception, scope_->unwind_target});
}

void Importer::close_fork(const SharedFinally& shared) {
  if (!shared.fork) return;
  builder_.origin.il_offset = shared.end_offset;
  builder_.move_to(shared.fork);
  if (shared.ways.size() > 1) {
    builder_.emit(Opcode::Switch, ValueType::Void, {builder_.load(Scalar::I32, shared.way_slot)});
  } else {
    builder_.emit(Opcode::Jump, ValueType::Void);
  }
  for (const Label* way : shared.ways) {
    Block* next = way ? way->block : graph_.add_block(shared.fork->region);
    graph_.add_edge(shared.fork, next, 1.0F / static_cast<float>(shared.ways.size()));
    if (way) continue;
    builder_.move_to(next);
    builder_.throw_with(vm::Helper::ResumeUnwinding, {builder_.load(Scalar::Ref, shared.exception_slot),
                                                      builder_.load(Scalar::I64, shared.unwind_target_slot)});
  }
}

void Importer::import_rethrow() {
  for (const ClauseRange* range = summary_.clauses.at(il_.offset); range; range = range->parent) {
    const Kind kind = range->clause->kind;
    if (range->part != Part::Handler || (kind != Kind::Catch && kind != Kind::Filter)) continue;
    const Clause* clause = protector_of(scope_, range->partner);
    if (clause && clause->exception) return builder_.throw_with(vm::Helper::Rethrow, {clause->exception});
  }
  fail_invalid_il("rethrow is outside a catch handler");
}

// A synchronized method is its body inside a finally.
void Importer::enter_monitor() {
  monitor_ = method_->is_static() ? builder_.type_object(method_->owner()) : builder_.arguments[0].scalar();
  call_monitor("Enter");
  base_region_ = builder_.make_region(vm::ClauseKind::Finally, builder_.outer_region);
  builder_.continue_in(base_region_);
}

void Importer::call_monitor(const char* name) {
  const Value object = monitor_;
  builder_.call_method(vm::core_type(method_->world(), vm::CoreType::Monitor)->find_method(name, 1), {&object, 1});
}

void Importer::import_monitor_pad() {
  Instruction* exception = builder_.begin_landing_pad(base_region_);
  Instruction* unwind_target = builder_.emit(Opcode::UnwindTarget, ValueType::I64);
  call_monitor("Exit");
  builder_.throw_with(vm::Helper::ResumeUnwinding, {exception, unwind_target});
}

}  // namespace hunch::jit
