#include "jit/inline/inline_policy.h"

#include <algorithm>

#include "jit/import/stack_buffers.h"
#include "jit/intrinsics/intrinsics.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"
#include "jit/values/il.h"
#include "vm/jit_interface/debugging.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// Constants fold the callee's branches, and an object or a local whose address is passed may then stay in registers.
bool invites_inlining(const Instruction* argument) {
  return argument->is_floating() || argument->is(Opcode::NewObject);
}

int count_activations(const InlineFrame* frame, const vm::Method* method) {
  int count = 0;
  for (; frame; frame = frame->caller) count += frame->method == method ? 1 : 0;
  return count;
}

// Whether the method being compiled is the launcher of the async body that it calls, or an adapter of that.
bool is_only_wrapped(const Instruction* call) {
  const InlineFrame* caller = call->origin.frame;
  const vm::AsyncRole role = caller->method->async_role();
  return !caller->caller && (role == vm::AsyncRole::Launcher || role == vm::AsyncRole::Adapter) &&
         call->call->method->async_role() == vm::AsyncRole::Body;
}

// A call that leaves managed code empties the registers, so the method that makes it saves them all. One that has not
// run yet may not bind, and saved code would load its library early.
InlineVerdict judge_pinvoke(const Graph& graph, vm::Method* callee, float weight) {
  if (weight < tuning::least_weight_to_inline_pinvoke) return {false, "the call is too rare"};
  if (graph.is_relocatable || !vm::has_code(callee)) return {false, "its library may not be loaded"};
  if (callee->is_no_inlining()) return {false, "it is marked NoInlining"};
  const vm::NativeSignature signature = vm::pinvoke_signature(callee);
  const auto is_copied = [](const vm::NativeParameter& passed) { return passed.form.is(vm::Conversion::Copy); };
  if (!std::ranges::all_of(signature.parameters, is_copied) || (signature.result && !is_copied(*signature.result)))
    return {false, "it marshals"};
  return {true, "it passes its arguments to C as they are"};
}

InlineVerdict judge_without_il(vm::Method* callee) {
  if (callee->kind() == vm::MethodKind::Stub) {
    if (callee->stub_kind() == vm::StubKind::Multicast) return {false, "it is a multicast delegate"};
    if (callee->stub_kind() >= vm::StubKind::NativeFunction && !callee->is_awaited_form())
      return {false, "it marshals"};
    return {true, "it only forwards the call", false, true};
  }
  if (vm::is_in_core_library(callee) && vm::native_of(callee).is_leaf) {
    return {true, "it is a leaf native", false, true};
  }
  return {false, "it has no IL"};
}

// The first call into a module runs its initializer, and inlined code would not.
bool awaits_module_initializer(Graph& graph, vm::Method* callee, vm::Method* caller) {
  if (caller->source()->kind() == vm::MethodKind::Defined && caller->module() == callee->module()) return false;
  return vm::needs_initialization(graph.assumptions, vm::global_type(callee->module()));
}

// A filter that cannot be compiled fails its method, and must not fail the caller too.
bool has_untried_filter(vm::Method* callee) {
  const auto is_filter = [](const vm::ExceptionClause& clause) {
    return clause.kind == vm::ExceptionClause::Kind::Filter;
  };
  return std::ranges::any_of(callee->body()->clauses, is_filter) && !vm::has_code(callee);
}

struct Glance {
  uint32_t instruction_count = 0;
  bool has_return = false;
  bool has_localloc = false;
};

// Reads little of a callee that has more than `enough` instructions. Importing it is what checks that it is valid.
Glance glance_at(std::span<const uint8_t> il, uint32_t enough) {
  // No other instruction that may come last ends with that byte.
  Glance glance{.has_return = !il.empty() && il.back() == static_cast<uint8_t>(Il::Ret)};
  for (uint32_t offset = 0; offset < il.size() && (glance.instruction_count <= enough || !glance.has_return);) {
    const IlInstruction instruction = read_il(il, offset);
    glance.instruction_count++;
    glance.has_return |= instruction.opcode == Il::Ret || instruction.opcode == Il::Jmp;
    glance.has_localloc |= instruction.opcode == Il::Localloc;
    offset = instruction.end;
  }
  return glance;
}

// No rule of `judge_size` allows more.
uint32_t largest_conceivable(const vm::Method* callee, float weight) {
  const bool is_marked = callee->is_aggressive_inlining() && tuning::largest_callee(weight) != 0;
  return std::max(is_marked ? tuning::max_marked_callee_size : tuning::max_size_to_free_variable,
                  tuning::largest_callee(weight) * 3 / 2);
}

}  // namespace

InlinePolicy::InlinePolicy(Graph& graph, bool saves_room)
    : graph_(graph),
      saves_room_(saves_room),
      slot_weights_(graph.slot_id_limit()),
      is_passed_often_(graph.slot_id_limit()) {
  for (const Block* block : graph.blocks) {
    for (const Instruction* access : *block) {
      graph_size_++;
      instructions_run_ += block->weight * (is_managed_call(access) ? tuning::call_cost : 1);
      if (access->is(Opcode::Call) && !access->call->is_settled && block->weight >= tuning::hot_slot_weight) {
        for (const Instruction* argument : access->operands()) {
          if (argument->is(Opcode::SlotAddress)) is_passed_often_[argument->slot->id] = true;
        }
      }
      if (!access->is(Opcode::Load) && !access->is(Opcode::Store)) continue;
      const Instruction* base = access->operand(0);
      if (base->is(Opcode::SlotAddress)) slot_weights_[base->slot->id] += block->weight;
    }
  }
}

void InlinePolicy::count_added(std::span<Block* const> blocks) { graph_size_ += count_instructions(blocks); }

const tuning::Room& InlinePolicy::room_for(float weight) const {
  return saves_room_ && weight < tuning::weight_that_keeps_room ? tuning::scarce_room : tuning::ample_room;
}

// Compile time and spills grow faster than the graph, so the price of room rises with the square of its size. That
// keeps the last of it for the hottest calls, however deep they lie.
bool InlinePolicy::can_afford(uint32_t size, float weight) const {
  const tuning::Room& room = room_for(weight);
  const float crowding = static_cast<float>(graph_size_) / room.free_graph_size;
  return crowding <= 1 || weight * tuning::call_cost >=
                              instructions_run_ * room.least_saving * static_cast<float>(size) * crowding * crowding;
}

bool InlinePolicy::can_afford_guess(float weight) const {
  return graph_size_ <= tuning::graph_limit && can_afford(tuning::guess_size, weight);
}

bool InlinePolicy::has_room_for_buffers(vm::Method* callee) const {
  std::optional<uint32_t> size_in_bytes = fixed_stack_bytes(*callee->body());
  if (!size_in_bytes) return false;
  for (const Slot* slot : graph_.slots) *size_in_bytes += slot->layout->pieces.empty() ? slot->layout->size : 0;
  return *size_in_bytes <= tuning::max_frame_bytes_to_add_buffers;
}

// One rare call, such as the Dispose in a finally, is enough to keep an enumerator out of registers.
bool InlinePolicy::keeps_hot_value_in_memory(const Instruction* argument, uint32_t size, float weight) const {
  if (argument->is(Opcode::NewObject)) return argument->block->weight > std::max(0.1F, 4 * weight);
  if (!argument->is(Opcode::SlotAddress) || argument->slot->id >= slot_weights_.size()) return false;
  const bool is_cheap = size <= tuning::max_size_to_free_warm_variable && !saves_room_;
  return !argument->slot->layout->pieces.empty() &&
         slot_weights_[argument->slot->id] >= (is_cheap ? tuning::warm_slot_weight : tuning::hot_slot_weight);
}

bool InlinePolicy::frees_hot_value(const Instruction* call, uint32_t size, float weight) const {
  for (size_t i = 0; i < call->operand_count; i++) {
    const Instruction* argument = call->operand(i);
    // An object that is passed as anything but the receiver is usually kept.
    const uint32_t largest = argument->is(Opcode::SlotAddress) ? tuning::max_size_to_free_variable
                             : i == 0                          ? tuning::max_size_to_free_object
                                                               : 0;
    if (size <= largest && keeps_hot_value_in_memory(argument, size, weight)) return true;
  }
  return false;
}

bool InlinePolicy::shares_variable_with_hot_call(const Instruction* call) const {
  return std::ranges::any_of(call->operands(), [&](const Instruction* argument) {
    return argument->is(Opcode::SlotAddress) && argument->slot->id < is_passed_often_.size() &&
           is_passed_often_[argument->slot->id];
  });
}

// Such a callee would use up the room that its own inlining needs, and save only the call.
bool InlinePolicy::runs_as_well_apart(const Instruction* call) const {
  const vm::MethodState* state = call->call->method->state.load(std::memory_order_acquire);
  if (!state || state->instructions_per_call.load(std::memory_order_relaxed) < tuning::long_run) return false;
  return std::ranges::none_of(call->operands(), [&](const Instruction* argument) {
    const auto is_of_argument = [&](const Observation& seen) { return seen.object->resolved() == argument; };
    return (invites_inlining(argument) && !argument->is_integer()) ||
           std::ranges::any_of(graph_.observations, is_of_argument);
  });
}

InlineVerdict InlinePolicy::judge(const Instruction* call, float weight) const {
  vm::Method* callee = call->call->method;
  const InlineFrame* caller = call->origin.frame;
  if (caller->depth >= tuning::max_inlining_depth) return {false, "inlining is too deep here"};
  if (graph_size_ > tuning::graph_limit) return {false, "the caller has grown too large"};
  if (call->operand_count > 0 && is_short_block_operation(callee, call->last_operand()))
    return {true, "its length is a small constant", false, true};
  if (callee->is_pinvoke() && callee->kind() == vm::MethodKind::Defined && !callee->is_qcall())
    return judge_pinvoke(graph_, callee, weight);
  const bool is_replaced = vm::is_in_core_library(callee) && vm::native_of(callee).function;
  if (is_replaced || !callee->body()) return judge_without_il(callee);
  if (vm::is_being_debugged(callee)) return {false, "it is being debugged"};
  if (callee->source()->kind() == vm::MethodKind::Defined && awaits_module_initializer(graph_, callee, caller->method))
    return {false, "its module is not initialised yet"};
  if (callee->async_role() == vm::AsyncRole::Launcher && !callee->is_no_inlining() && !callee->is_no_optimization())
    return judge_size(call, tuning::launcher_size, weight);
  if (callee->body()->il.size() > 8 * tuning::max_marked_callee_size) return {false, "it is too large"};

  const Glance glance = glance_at(callee->body()->il, largest_conceivable(callee, weight));
  // A placeholder for an intrinsic may only throw.
  // So may an async method, but only after it has been suspended.
  if (!glance.has_return && !callee->is_intrinsic() && callee->async_role() == vm::AsyncRole::None)
    return {false, "it never returns", true};
  if (callee->is_no_inlining() || callee->is_no_optimization()) return {false, "it is marked NoInlining"};
  if (callee->requires_security_object()) return {false, "it looks for its caller"};
  if (glance.has_localloc && !has_room_for_buffers(callee)) return {false, "it uses stackalloc"};
  if (has_untried_filter(callee) && !graph_.is_ahead_of_time) return {false, "its filter may not compile"};
  if (count_activations(caller, callee) > tuning::max_inlined_recursion) return {false, "it is recursive"};
  return judge_size(call, glance.instruction_count, weight);
}

InlineVerdict InlinePolicy::judge_size(const Instruction* call, uint32_t size, float weight) const {
  if (size <= tuning::trivial_callee_size) return {true, "it is no larger than a call", false, true};
  if (is_only_wrapped(call)) return {false, "it gets hot with its wrapper, and would be optimised twice"};
  const uint32_t allowed = tuning::largest_callee(weight) / room_for(weight).callee_divisor;
  if (size > allowed && graph_size_ <= tuning::graph_limit / 2 && frees_hot_value(call, size, weight))
    return {true, "the call would keep a hot value in memory"};
  if (size > allowed && size <= tuning::max_size_to_free_variable && shares_variable_with_hot_call(call))
    return {.reason = "the call is too rare", .waits = true};
  if (allowed == 0) return {false, "the call is too rare"};
  if (call->call->method->is_aggressive_inlining() && size <= tuning::max_marked_callee_size &&
      can_afford(size / 4, weight))
    return {true, "it is marked AggressiveInlining"};
  if (runs_as_well_apart(call)) return {false, "it runs too long for the call to matter"};
  if (!can_afford(size, weight)) return {false, "the caller has grown too large"};
  const bool is_invited = std::ranges::any_of(call->operands(), invites_inlining);
  if (size > (is_invited ? allowed * 3 / 2 : allowed)) return {false, "it is too large for how often it is called"};
  return {true, "it is small for how often it is called"};
}

}  // namespace hunch::jit
