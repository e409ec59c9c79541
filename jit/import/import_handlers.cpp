#include "jit/import/importer.h"
#include "vm/code/helpers.h"
#include "vm/types/type.h"
#include "vm/world.h"

namespace hunch::jit {
namespace {

using Kind = vm::ExceptionClause::Kind;

bool protects(const vm::ExceptionClause& clause, uint32_t offset) {
  return offset >= clause.try_start && offset < clause.try_end;
}

bool handles(const vm::ExceptionClause& clause, uint32_t offset) {
  return offset >= clause.handler_start && offset < clause.handler_end;
}

}  // namespace

Importer::Scope* Importer::make_scope(Scope* parent, const vm::ExceptionClause* finally) {
  auto* scope = graph_.arena.make<Scope>(parent, finally);
  scope->start = finally ? finally->handler_start : 0;
  scope->labels = graph_.arena.array<Label*>((finally ? finally->handler_end : body_.il.size()) - scope->start);
  scope->clauses = graph_.arena.array<Clause>(body_.clauses.size());
  if (finally) finally_copies_.push_back(scope);
  return scope;
}

// A clause that lies inside a finally handler is copied with it.
Importer::Scope* Importer::owner_of(Scope* scope, const vm::ExceptionClause& clause) const {
  while (scope->finally && (!handles(*scope->finally, clause.try_start) || &clause >= scope->finally))
    scope = scope->parent;
  return scope;
}

Region* Importer::region_at(Scope* scope, uint32_t offset, size_t first_clause) {
  if (builder_.unit.entry_kind == vm::EntryKind::Filter) return nullptr;
  size_t index = first_clause;
  while (index < body_.clauses.size() && !protects(body_.clauses[index], offset)) index++;
  if (index == body_.clauses.size()) return base_region_;

  const vm::ExceptionClause& clause = body_.clauses[index];
  scope = owner_of(scope, clause);
  if (Region* known = scope->clauses[index].region) return known;
  Region* region = builder_.make_region(vm::ClauseKind::Finally, region_at(scope, offset, index + 1));
  if (clause.kind == Kind::Catch) {
    region->kind = vm::ClauseKind::Catch;
    region->caught_type = resolver_.resolve_type(clause.catch_type);
  } else if (clause.kind == Kind::Filter) {
    region->kind = vm::ClauseKind::Filter;
    region->filter_method = method_;
    region->filter_il_offset = clause.filter_start;
    if (builder_.unit.entry_kind == vm::EntryKind::Method) region->filter_variables = variable_slots(true);
  }
  return scope->clauses[index].region = region;
}

void Importer::want_landing_pad(Scope* scope, const Region* region) {
  if (region == base_region_) return;
  for (; scope; scope = scope->parent) {
    for (size_t index = 0; index < scope->clauses.size(); index++) {
      Clause& clause = scope->clauses[index];
      if (clause.region != region || clause.is_pad_wanted) continue;
      clause.is_pad_wanted = true;
      work_.push({body_.clauses[index].handler_start, nullptr, scope, index});
    }
  }
}

void Importer::import_landing_pad(Scope* scope, size_t clause_index) {
  const vm::ExceptionClause& il_clause = body_.clauses[clause_index];
  Clause& clause = scope->clauses[clause_index];
  builder_.origin.il_offset = il_clause.handler_start;
  clause.exception = builder_.begin_landing_pad(clause.region);
  want_landing_pad(scope, clause.region->parent);
  stack_.clear();
  if (clause.region->kind == vm::ClauseKind::Finally) {
    scope_ = make_scope(scope, &il_clause);
    scope_->exception = clause.exception;
    scope_->unwind_target = builder_.emit(Opcode::UnwindTarget, ValueType::I64);
  } else {
    scope_ = scope;
    push(clause.exception);
  }
  jump_to(il_clause.handler_start);
}

void Importer::import_leave() {
  stack_.clear();
  const auto target = static_cast<uint32_t>(il_.operand);
  Label* next = &label_at(scope_, target);
  for (size_t index = body_.clauses.size(); index-- > 0;) {
    const vm::ExceptionClause& clause = body_.clauses[index];
    if (clause.kind != Kind::Finally || !protects(clause, il_.offset) || protects(clause, target)) continue;
    const auto known = std::ranges::find_if(
        finally_copies_, [&](const Scope* copy) { return copy->finally == &clause && copy->continuation == next; });
    Scope* copy = known != finally_copies_.end() ? *known : make_scope(scope_, &clause);
    copy->continuation = next;
    next = &label_at(copy, clause.handler_start);
  }
  builder_.jump(reach(*next));
}

void Importer::import_endfinally() {
  if (!scope_->finally) fail_invalid_il("endfinally is outside a finally handler");
  if (scope_->continuation) return builder_.jump(reach(*scope_->continuation));
  builder_.throw_with(vm::Helper::ResumeUnwinding, {scope_->exception, scope_->unwind_target});
}

void Importer::import_rethrow() {
  for (size_t index = 0; index < body_.clauses.size(); index++) {
    const vm::ExceptionClause& clause = body_.clauses[index];
    if ((clause.kind != Kind::Catch && clause.kind != Kind::Filter) || !handles(clause, il_.offset)) continue;
    Instruction* exception = owner_of(scope_, clause)->clauses[index].exception;
    if (exception) return builder_.throw_with(vm::Helper::Rethrow, {exception});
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
  builder_.call_method(method_->world().core_type(vm::CoreType::Monitor)->find_method(name, 1), {&object, 1});
}

void Importer::import_monitor_pad() {
  Instruction* exception = builder_.begin_landing_pad(base_region_);
  Instruction* unwind_target = builder_.emit(Opcode::UnwindTarget, ValueType::I64);
  call_monitor("Exit");
  builder_.throw_with(vm::Helper::ResumeUnwinding, {exception, unwind_target});
}

}  // namespace hunch::jit
