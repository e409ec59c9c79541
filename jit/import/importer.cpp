#include "jit/import/importer.h"

#include "jit/policy/method_limits.h"
#include "vm/jit_interface/premises.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool is_scalar_access(const IlInstruction& instruction) {
  using enum Il;
  return instruction.is_in(LdindI1, StindR8) || instruction.opcode == StindI || instruction.is_in(Ldfld, Stsfld);
}

size_t count_hidden_variables(vm::AsyncRole role) {
  return role == vm::AsyncRole::Body ? 3 : role == vm::AsyncRole::Resumer ? 2 : 0;
}

}  // namespace

Importer::Importer(BodyBuilder& builder)
    : builder_(builder),
      graph_(builder.graph),
      method_(builder.method),
      role_(method_->async_role()),
      source_(method_->source()),
      body_(*source_->body()),
      resolver_(vm::resolver_to_compile(source_)),
      summary_(summarize_il(source_, graph_.arena, count_hidden_variables(role_))),
      argument_count_(vm::argument_count(source_)),
      base_region_(builder.outer_region) {
  stack_.reserve(16);
}

std::span<Slot*> Importer::run() {
  const Unit& unit = builder_.unit;
  scope_ = make_scope(nullptr, nullptr);
  if (unit.entry_kind == vm::EntryKind::Relay) {
    import_instructions(unit.il_offset);
    return {};
  }
  if (unit.entry_kind == vm::EntryKind::Method) {
    enter_method();
  } else {
    adopt_variables();
    if (builder_.optimizes) scope_->entry = unit.il_offset;
    if (unit.entry_kind == vm::EntryKind::Filter) push(builder_.arguments[1]);
  }
  const bool keeps_contexts = role_ == vm::AsyncRole::Body && unit.entry_kind != vm::EntryKind::Filter;
  if (keeps_contexts) save_contexts();
  if (resumer_entry_) {
    // The awaits are found by walking from the start, though no code will come that way.
    reach(label_at(scope_, 0));
  } else if (!builder_.optimizes && !summary_.has_branch && base_region_ == builder_.outer_region &&
             !body_.il.empty()) {
    import_block({scope_, 0});  // Values that stay within one block are the cheapest to allocate.
  } else {
    jump_to(unit.il_offset);
  }

  while (!work_.empty()) {
    const Work work = work_.top();
    work_.pop();
    if (work.label) {
      import_label(*work.label);
    } else {
      import_landing_pad(*work.clause);
    }
  }
  for (const SharedFinally* shared : shared_finallys_) close_fork(*shared);
  if (keeps_contexts) import_contexts_pad();
  if (monitor_) import_monitor_pad();
  if (resumer_entry_) close_resumer();
  if (!takes_address_.empty()) expose_addresses_taken_elsewhere();
  const bool shows_frame = unit.has_step_points || (unit.counts && !builder_.optimizes && summary_.has_loop);
  return shows_frame && unit.entry_kind == vm::EntryKind::Method ? variable_slots(false) : std::span<Slot*>();
}

void Importer::enter_method() {
  if (role_ == vm::AsyncRole::Resumer) return enter_resumer();
  create_variables();
  // Tier 1 would make the same code of an accessor, so that is never compiled again.
  const bool is_final = summary_.is_accessor && role_ == vm::AsyncRole::None && !builder_.optimizes &&
                        !method_->is_synchronized() && graph_.slots.empty() &&
                        (method_->owner()->is_before_field_init() || !method_->owner()->class_constructor());
  if (!is_final) builder_.count_call();
  // Recursion can run for long with no loop. A counter polls when it runs out, but a stack limit cannot wait for that,
  // and tier 1's lasts too long.
  if (!builder_.is_inlined() && (!builder_.unit.counts || builder_.optimizes || builder_.may_be_contained()))
    builder_.emit(Opcode::Poll, ValueType::Void);
  builder_.initialize_owner();
  if (method_->is_synchronized()) enter_monitor();
}

void Importer::import_label(Label& label) {
  scope_ = label.scope;
  builder_.origin.il_offset = label.offset;
  join_arrivals(label);
  builder_.move_to(graph_.blocks.emplace_back(label.block));
  want_landing_pad(label.protector);
  import_block(label);
}

// What cannot be loaded is an error only if the program gets there. Otherwise the whole method fails.
bool Importer::can_defer(const vm::Failure& failure) const {
  // Control flow that is half built cannot be taken back.
  if (builder_.block()->is_terminated() || graph_.blocks.size() != blocks_before_) return false;
  // The program's resolvers may do better than the background compiler, or than the maker of an image.
  if (failure.is_provisional || graph_.is_ahead_of_time) return false;
  // A filter that throws declines, and nobody would learn why.
  if (builder_.unit.entry_kind == vm::EntryKind::Filter) return false;
  // Only the method's own code is compiled again.
  return !builder_.is_inlined() || !vm::may_load_later(failure.kind, method_);
}

void Importer::import_block(const Label& label) {
  has_left_block_ = false;
  blocks_before_ = graph_.blocks.size();
  try {
    if (label.counter) builder_.count(label.counter);
    if (summary_.offsets[label.offset].is_loop_header) begin_loop_iteration();
    import_instructions(label.offset);
  } catch (const vm::Failure& failure) {
    if (!can_defer(failure)) throw;
    check_limits();
    builder_.throw_failure(method_, failure);
  }
}

void Importer::check_limits() const {
  check_limit(stack_.size(), vm::limits::stack_depth, "values on its stack");
  check_limit(carried_values_, vm::limits::live_values, "values on the stacks of all its jumps");
  check_limit(graph_.instruction_id_limit(), vm::limits::ir_instructions, "operations");
  check_limit(copied_il_bytes_, vm::limits::copied_il_in_bytes, "bytes in copies of finally handlers");
}

void Importer::free_temporaries() {
  constexpr size_t max_searched = 64;
  if (stack_.size() > max_searched) return;
  builder_.temporaries.free_unless([&](const Instruction* address) {
    return std::ranges::any_of(stack_, [&](const Value& value) { return value.parts[0] == address; });
  });
}

void Importer::import_instructions(uint32_t offset) {
  prefixes_ = {offset};
  blocks_before_ = graph_.blocks.size();
  for (Il previous = Il::Nop;; previous = il_.opcode) {
    check_limits();
    if (builder_.temporaries.is_any_in_use()) free_temporaries();
    new (&il_) IlInstruction(read_il(body_.il, offset));  // To copy what was just written stalls the processor.
    next_offset_ = il_.end;
    builder_.origin.il_offset = offset;
    if (builder_.unit.has_step_points) import_step_point(previous);
    import_instruction();
    if (has_left_block_ || builder_.block()->is_terminated()) return;
    offset = next_offset_;
    blocks_before_ = graph_.blocks.size();
    if (summary_.offsets[offset].starts_handler) fail_invalid_il("control falls into a handler");
    if (summary_.offsets[offset].starts_block) return jump_to(offset);
  }
}

void Importer::import_instruction() {
  switch (il_.opcode) {
    case Il::Constrained: prefixes_.constraint = operand_type(); return;
    case Il::Volatile: prefixes_.is_volatile = true; return;
    case Il::Readonly: prefixes_.is_readonly = true; return;
    case Il::Unaligned: prefixes_.is_unaligned = true; return;
    case Il::Tail: prefixes_.is_tail = role_ == vm::AsyncRole::None; return;
    case Il::No: return;
    default: break;
  }
  if (il_.is_in(Il::Ldarg, Il::Stloc)) {
    import_variable_access();
  } else if (il_.is_in(Il::Brfalse, Il::BltUn)) {
    import_branch();
  } else {
    // An aligned scalar access carries its order with it. The rest need fences.
    const bool is_block = il_.is_in(Il::Cpblk, Il::Initblk) || il_.opcode == Il::Ldobj || il_.opcode == Il::Stobj;
    const bool needs_fences = prefixes_.is_volatile && (is_block || (prefixes_.is_unaligned && is_scalar_access(il_)));
    if (needs_fences)
      builder_.emit_with_immediate(Opcode::Fence, ValueType::Void, {}, static_cast<int64_t>(FenceKind::Release));
    import_other();
    if (needs_fences)
      builder_.emit_with_immediate(Opcode::Fence, ValueType::Void, {}, static_cast<int64_t>(FenceKind::Acquire));
  }
  prefixes_ = {next_offset_};
}

void Importer::import_other() {
  switch (il_.opcode) {
    case Il::Nop:
    case Il::Break: return;
    case Il::Ldnull: return push(graph_.zero(ValueType::Ref));
    case Il::LdcI4: return push(graph_.i32(il_.operand));
    case Il::LdcI8: return push(graph_.i64(il_.operand));
    case Il::LdcR4: return push(graph_.constant(ValueType::F32, il_.operand));
    case Il::LdcR8: return push(graph_.constant(ValueType::F64, il_.operand));
    case Il::Ldstr: return push(builder_.string_literal(method_->context(), resolver_.resolve_string(il_.token())));
    case Il::Pop: pop(); return;
    case Il::Dup: {
      const Value value = pop();
      push(value);
      return push(value.is_in_memory() ? builder_.load_value(*value.layout, value.parts[0]) : value);
    }

    case Il::Br: return jump_to(il_.operand);
    case Il::Switch: return import_switch();
    case Il::Ret: return import_return();
    case Il::Leave: return import_leave();
    case Il::Endfinally: return import_endfinally();
    case Il::Endfilter:
      if (builder_.unit.entry_kind != vm::EntryKind::Filter) fail_invalid_il("endfilter is outside a filter");
      return builder_.return_value(pop());
    case Il::Throw: return builder_.throw_with(vm::Helper::Throw, {pop_as(ValueType::Ref)});
    case Il::Rethrow: return import_rethrow();

    case Il::Call:
    case Il::Callvirt:
    case Il::Calli: return prefixes_.is_tail ? import_tail_call() : import_call();
    case Il::Newobj: return import_new();
    case Il::Ldftn:
    case Il::Ldvirtftn: return import_function_pointer();
    case Il::Jmp: return import_jmp();
    case Il::Arglist: fail_invalid_il("the vararg calling convention is not supported");
    default:
      if (!import_memory_access() && !import_arithmetic() && !import_object_operation()) {
        fail_invalid_il("there is no such opcode");
      }
  }
}

std::optional<IlInstruction> Importer::peek_at(uint32_t offset) const {
  if (offset >= body_.il.size() || summary_.offsets[offset].starts_block) return std::nullopt;
  return read_il(body_.il, offset);
}

Value Importer::pop() {
  if (stack_.empty()) fail_invalid_il("the stack underflows");
  const Value value = stack_.back();
  stack_.pop_back();
  return value;
}

Instruction* Importer::pop_scalar() {
  if (stack_.empty() || stack_.back().layout) return pop().scalar();
  Instruction* scalar = stack_.back().parts[0];
  stack_.pop_back();
  return scalar;
}

Instruction* Importer::pop_pointer() {
  Instruction* pointer = pop_as(ValueType::Byref);
  builder_.null_check(pointer);
  return pointer;
}

std::span<Value> Importer::pop_arguments(size_t count) {
  if (stack_.size() < count) fail_invalid_il("the stack underflows");
  const std::span<Value> arguments = graph_.arena.copy(std::span(stack_).last(count));
  stack_.resize(stack_.size() - count);
  return arguments;
}

}  // namespace hunch::jit
