#pragma once

#include <functional>

#include "base/arena_allocator.h"
#include "jit/codegen/code_origins.h"
#include "jit/codegen/frame.h"
#include "jit/codegen/macro_assembler.h"
#include "jit/codegen/patchable.h"

namespace hunch::vm {
enum class Helper : uint8_t;
struct HierarchyFact;
struct ThreadField;
}  // namespace hunch::vm

namespace hunch::jit {

// An instruction whose machine code may stop or throw at `offset`: see vm::Safepoint.
struct EmittedSafepoint {
  uint32_t offset;
  const Instruction* instruction;
};

// A jump that must be made idle, until the fact fails.
struct EmittedJump {
  vm::HierarchyFact* fact;
  uint32_t offset;
};

// Emits IR instructions whose registers are chosen.
//
// Whatever involves the runtime is expanded here, once, to the MacroAssembler's operations: allocation, casts,
// dispatch, write barriers, calls, polls and counters. The expand_*.cpp files have those, by family. For the rest an
// architecture's Selector, which derives from this, picks instructions.
//
// An expansion stays one instruction to the allocator, which learns from `demands_of` what it needs. So its slow path
// costs the fast one no spill, and no safepoint can fall inside a half-made object.
class Emitter {
 public:
  virtual ~Emitter() = default;

  virtual void enter_frame() = 0;
  virtual void move(const Move& move) = 0;
  // Any instruction but one that has successors. Its moves have been made.
  void emit(const Instruction* instruction);
  // Goes to `target` if a Branch's condition is `outcome`.
  void branch(const Instruction* branch, bool outcome, CodeLabel target);
  void dispatch(const Instruction* switch_instruction, std::span<const CodeLabel> targets);
  // For an IdleJump or an Assume.
  void idle_jump(const Instruction* instruction, CodeLabel target);

  // Adds the slow paths and the data.
  std::span<const EmittedSafepoint> finish();
  std::span<const EmittedJump> idle_jumps() const { return idle_jumps_; }

  bool annotates = false;  // Whether the listing gets comments.
  bool favors_size = false;
  bool notes_instructions = false;
  std::vector<EmittedInstruction> instructions;  // If it does: where the code of each starts, and each slow path.
  bool makes_direct_calls = false;
  std::vector<DirectCall> direct_calls;

 protected:
  Emitter(MacroAssembler& assembler, Arena& arena, const Allocation& allocation, const Frame& frame);

  // What a Selector supplies, each for the current instruction.

  // Arithmetic, vectors, plain memory accesses, BoundsCheck and StackAllocate.
  virtual void select() = 0;
  // Compares the first two operands.
  virtual void jump_if(Condition condition, CodeLabel target) = 0;
  virtual void emit_switch(std::span<const CodeLabel> targets) = 0;
  // A register that holds the address that a Store, a Copy or an atomic has written to. It may be the scratch one.
  virtual Register destination() = 0;
  virtual void leave_frame() = 0;
  virtual void prepare_for_call() {}
  virtual void emit_data() {}

  // What it may use.

  const Assignment& assignment() const { return allocation_.assignments[current_->id]; }
  bool is_encoded(size_t index) const { return assignment().operands[index] == no_register; }
  // Returns the label of code that `emit` adds later, out of line, for the current instruction.
  CodeLabel defer(std::function<void()> emit);
  // Likewise, for code that throws what the current instruction does when its check fails.
  CodeLabel defer_throw();
  // The next machine instruction stands in for the null check of `access`, if that has absorbed one.
  void expect_fault(const Instruction* access) {
    if (access->has(Flag::ChecksNull)) safepoints_.push_back({assembler_.offset() + 1, access});
  }
  // Throws from the caller unless the stack may grow down to the address in the scratch register.
  void check_stack_room(bool has_saved_registers);

  const Allocation& allocation_;
  const Frame& frame_;
  const Instruction* current_ = nullptr;

 private:
  using HelperArgument = std::variant<std::monostate, Register, Immediate, Reference>;

  // Most slow paths only call a helper. They are data, since a closure of this size would be allocated.
  struct HelperCall {
    vm::Helper helper;
    CodeLabel done;
    HelperArgument first;
    HelperArgument second;
  };

  struct SlowPath {
    CodeLabel label;
    const Instruction* instruction;
    std::variant<HelperCall, std::function<void()>> code;
  };

  void begin(const Instruction* instruction) {
    current_ = instruction;
    note_start();
    if (annotates) annotate();
  }
  void note_start() {
    if (notes_instructions) instructions.push_back({assembler_.offset(), current_});
  }
  void record_safepoint() { safepoints_.push_back({assembler_.offset(), current_}); }
  Register in(size_t index) const { return assignment().operands[index]; }
  Memory of_thread(const vm::ThreadField& field) const;
  Register out() const { return assignment().result; }
  Reference class_reference() const { return Reference::to(Symbol::Type, current_->class_type); }
  Reference loaded_class_reference() const { return Reference::to(Symbol::LoadedType, current_->class_type); }
  void branch_if_zero(const Source& value, CodeLabel target) {
    assembler_.branch(Condition::Equal, value, Immediate{0}, target);
  }

  // emitter.cpp
  void annotate();
  // A slow path that calls a helper and goes on at `done`.
  CodeLabel defer_helper(vm::Helper helper, CodeLabel done, const HelperArgument& first = {},
                         const HelperArgument& second = {});
  void emit_slow_paths();

  // expand_helpers.cpp
  void set_helper_argument(size_t index, const HelperArgument& argument);
  // Enough for a helper that only throws.
  void enter_helper(vm::Helper helper, const HelperArgument& first = {}, const HelperArgument& second = {});
  // Its answer, if any, is the result. Every other register is as it was, or has been updated by the collector.
  void call_helper(vm::Helper helper, const HelperArgument& first = {}, const HelperArgument& second = {});
  void expand_runtime_call();
  void expand_null_check();
  void expand_poll();
  void expand_step_point();
  void expand_count();
  void expand_count_miss();
  void expand_initialize_class();
  void expand_thread_static();

  // expand_calls.cpp
  static bool is_slot_call(const Instruction* call);
  void expand_slot_call();
  void leave_frames();
  void expand_managed_call();
  void expand_c_call();
  void return_from_native_mode();
  void expand_catch();

  // expand_allocation.cpp
  void finish_allocation(CodeLabel slow);
  void expand_new_object();
  void expand_new_vector();

  // expand_type_tests.cpp
  Memory search_table(Register entry, const Source& key, CodeLabel missing);
  Memory look_up(Register entry, const Reference& key, CodeLabel missing);
  void load_table_of(Register object);
  void expand_assume();
  void expand_try_cast();
  void expand_check_cast();
  void expand_check_unbox();
  void expand_check_store();
  void expand_find_target();
  void expand_find_awaited_target();
  void load_hash(Register hash, Register key);

  // expand_barriers.cpp
  void set_cards_from_scratch(uint32_t count);
  void set_cards_at(const vm::ThreadField& offset, uint32_t count);
  void set_both_cards(uint32_t offset, uint32_t count);
  void expand_barrier();

  MacroAssembler& assembler_;
  const Machine& machine_ = machine();
  const Register scratch_ = machine_.scratch;
  ScratchVector<EmittedSafepoint> safepoints_;
  ScratchVector<SlowPath> slow_paths_;
  std::vector<EmittedJump> idle_jumps_;
};

// Each architecture's folder defines this. `assembler` is one that its `make_assembler` returned.
std::unique_ptr<Emitter> make_selector(MacroAssembler& assembler, Graph& graph, const Allocation& allocation,
                                       const Frame& frame);

}  // namespace hunch::jit
