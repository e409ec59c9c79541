#pragma once

#include <map>
#include <optional>
#include <queue>

#include "base/arena_allocator.h"
#include "jit/async/continuations.h"
#include "jit/import/il_liveness.h"
#include "jit/import/il_summary.h"
#include "jit/values/body_builder.h"
#include "jit/values/il.h"
#include "vm/jit_interface/records.h"

// The importer walks IL in order of offset, and only what is reachable once constants are folded. Variables live in
// slots and the evaluation stack in SSA values, with phis where paths meet.
//
// A finally handler is imported once for the exceptional path and once for each place that a `leave` goes on to, so
// every copy is straight code with one successor. Each copy is a Scope, with blocks of its own. Past a budget, the
// remaining ways through a handler share one copy, which ends by switching on a number that they have left in a slot.
//
// The members are defined by family: importer.cpp has the walk, and import_*.cpp the rest.
namespace hunch::jit {

class Importer {
 public:
  explicit Importer(BodyBuilder& builder);

  // See import_unit for the result.
  std::span<Slot*> run();

 private:
  struct Label;
  struct Scope;
  struct SharedFinally;

  struct Variable {
    const vm::ValueLayout* layout;
    Instruction* address;  // Null for an argument that never changes.
    Value value;
  };

  // One scope's copy of an exception clause.
  struct Clause {
    Scope* scope;
    const ClauseRange* range;  // What it protects.
    Clause* outer;
    Region* region;
    Instruction* exception;
    bool is_pad_wanted;
    uint32_t copy_count;  // Of its finally handler.
    SharedFinally* shared;
  };

  // A copy of the method's body, or of a finally handler.
  struct Scope {
    Scope* parent;
    const ClauseRange* finally;
    Label* continuation;  // Null for the exceptional path, which resumes unwinding with the next two.
    Instruction* exception;
    Instruction* unwind_target;
    uint32_t start;
    std::span<Label*> labels;             // By offset from `start`.
    std::span<const ClauseRange> ranges;  // Those within it.
    std::span<Clause*> clauses;           // One for each of the ranges, if it is a try that code has been found in.
    uint32_t entry;                       // Where an OSR entry comes into this copy of the body, or 0.
    Scope* outer_loop;
    SharedFinally* shared;  // If this is that copy, which has no continuation of its own.
  };

  struct SharedFinally {
    Scope* copy;
    Instruction* way_slot;
    ArenaVector<Label*> ways;  // Null for the exceptional path, which resumes unwinding with the next two.
    Instruction* exception_slot;
    Instruction* unwind_target_slot;
    Block* fork;  // Where the handler ends, if it does. It stays open until all the ways are known.
    uint32_t end_offset;
  };

  // One way through a finally handler. It has a number if its copy is shared.
  struct Passage {
    Scope* copy;
    uint32_t number;
  };

  // A jump that carries values on the stack. Its block stays open until the target's phis are known.
  struct Arrival {
    Block* block;
    std::span<Value> stack;
  };

  // The start of an IL block.
  struct Label {
    Scope* scope;
    uint32_t offset;
    Clause* protector;
    Block* block;
    ArenaVector<Arrival> arrivals;
    std::span<Value> phis;
    std::atomic<uint32_t>* counter;  // Of the only edge that leads here.
    bool is_reached;
    bool is_imported;
  };

  // A label, or else the landing pad of a clause.
  struct Work {
    uint32_t offset;
    Label* label;
    Clause* clause;

    bool operator<(const Work& other) const { return offset > other.offset; }
  };

  struct Prefixes {
    uint32_t start;  // The offset of the first, or of the instruction if it has none.
    vm::Type* constraint;
    bool is_volatile;
    bool is_unaligned;
    bool is_readonly;
    bool is_tail;
    vm::Method* awaited;  // No prefix: the awaited form of the callee, if the call is awaited.
  };

  // A call whose outcome is taken at once, so that it needs no task.
  struct Await {
    vm::Method* form;
    Scheduling scheduling;
    bool is_forwarded;  // Its outcome is this method's.
    uint32_t offset;    // Of the last of its instructions.
    uint32_t end;
  };

  // Where a resumer carries on after one await.
  struct ResumePoint {
    uint32_t await_offset;
    Block* block;
    float weight;
  };

  // The variables that follow the locals in an async method's body, and in its resumer.
  static constexpr size_t thread_variable = 0, execution_variable = 1, synchronization_variable = 2;
  static constexpr size_t continuation_variable = 0, result_variable = 1;

  using Layouts = std::vector<const vm::ValueLayout*>;

  // importer.cpp
  void enter_method();
  void import_label(Label& label);
  bool can_defer(const vm::Failure& failure) const;
  void import_block(const Label& label);
  void check_limits() const;
  void free_temporaries();
  void import_instructions(uint32_t offset);
  void import_instruction();
  void import_other();
  // The next instruction, unless other paths lead to it too.
  std::optional<IlInstruction> peek() const { return peek_at(next_offset_); }
  std::optional<IlInstruction> peek_at(uint32_t offset) const;
  void skip(const IlInstruction& instruction) { next_offset_ = instruction.end; }
  void push(const Value& value) { stack_.push_back(value); }
  void push(Instruction* scalar) { stack_.emplace_back(scalar); }
  Value pop();
  Instruction* pop_scalar();
  Instruction* pop_as(ValueType type) { return builder_.coerce(pop_scalar(), type); }
  Instruction* pop_pointer();
  std::span<Value> pop_arguments(size_t count);
  vm::Type* operand_type() { return checks_.used(resolver_.resolve_type(il_.token())); }
  vm::Type* accessed_type(const IlInstruction& instruction) {
    return checks_.accessed(resolver_.resolve_type(instruction.token()));
  }
  vm::Method* accessed_method() { return checks_.accessed(resolver_.resolve_method(il_.token()), il_.token()); }
  vm::Field* accessed_field() { return checks_.accessed(resolver_.resolve_field(il_.token()), il_.token()); }
  Flag access_flags() const { return prefixes_.is_volatile && !prefixes_.is_unaligned ? Flag::Volatile : Flag::None; }

  // import_variables.cpp
  const vm::ValueLayout& layout_of_variable(size_t index) const;
  Instruction* hidden_variable(size_t number) const;
  bool must_live_in_frame(uint32_t argument) const;
  void create_variables();
  void adopt_variables();
  void witness_pointers();
  void expose_addresses_taken_elsewhere();
  Instruction* add_variable_slot(size_t index);
  bool is_pinned(size_t index) const;
  std::span<Slot*> variable_slots(bool only_filtered);
  void import_variable_access();

  // import_control.cpp
  Label& label_at(Scope* scope, uint32_t offset);
  Block* reach(Label& label);
  Scope* scope_for_jump(uint32_t offset);
  Block* edge_to(uint32_t offset);
  void jump_to(uint32_t offset);
  void join_arrivals(Label& label);
  Value add_phis(const Label& label, size_t depth);
  void connect(const Arrival& arrival, const Label& label);
  void import_branch();
  void import_switch();
  void end_with_edges(Instruction* terminator, std::span<const uint32_t> targets);
  void refuse_in_filter() const;
  void import_return();
  void begin_loop_iteration();
  bool may_be_replaced_on_stack() const;
  void hand_frame_over(Instruction* entry);

  // import_debugging.cpp
  void import_step_point(Il previous);
  void report_await(Instruction* continuation, bool is_resumed);
  void let_loop_leave();

  // import_handlers.cpp
  Scope* make_scope(Scope* parent, const ClauseRange* finally);
  Clause* protector_of(Scope* scope, const ClauseRange* range);
  Clause* make_clause(Scope* scope, const ClauseRange* range, Clause* outer);
  Region* region_of(const Clause* clause) const { return clause ? clause->region : base_region_; }
  void want_landing_pad(Clause* clause);
  void import_landing_pad(Clause& clause);
  Passage copy_finally(Scope* parent, const ClauseRange* handler, Label* continuation);
  Passage make_passage(Clause& clause, Label* continuation);
  void enter_passage(const Passage& passage);
  void import_leave();
  void import_endfinally();
  void close_fork(const SharedFinally& shared);
  void import_rethrow();
  void enter_monitor();
  void call_monitor(const char* name);
  void import_monitor_pad();

  // import_arithmetic.cpp
  void balance(Instruction*& left, Instruction*& right, Flag signedness);
  void import_binary(Opcode opcode, Flag signedness = Flag::None);
  void import_division(Opcode opcode, Flag signedness);
  void import_shift(Opcode opcode, Flag signedness);
  void import_compare(Condition condition);
  void import_conversion(Scalar target, Flag signedness);
  void import_checked_conversion(Scalar target, Flag signedness, Flag source_signedness);
  void import_float_conversion(ValueType target, Flag source_signedness);
  bool import_arithmetic();

  // import_memory.cpp
  void load_indirect(const vm::ValueLayout& layout);
  void store_indirect(const vm::ValueLayout& layout);
  void import_instance_field(vm::Field* field);
  void import_static_field(vm::Field* field, Il opcode);
  Value load_static(vm::Field* field, Instruction* address);
  Instruction* pop_element_address(const vm::ValueLayout& layout, Instruction** array);
  void load_element(const vm::ValueLayout& layout);
  void store_element(const vm::ValueLayout& layout);
  void import_block_operation();
  bool import_memory_access();
  bool import_typed_memory_access();

  // import_objects.cpp
  void import_box();
  bool fold_box_use(vm::Type* type, const Value& value);
  Instruction* cast(Opcode opcode, Instruction* object, vm::Type* type);
  void import_unbox();
  void import_token();
  bool fold_field_token(vm::Field* field);
  void import_typed_reference();
  bool import_object_operation();

  // import_calls.cpp
  void import_call();
  void import_call_of(vm::Method* method);
  void call_directly(vm::Method* target, std::span<const Value> arguments);
  void import_constrained_call(vm::Method* method, std::span<Value> arguments);
  void observe_arguments(const vm::Signature& signature, std::span<const Value> arguments);
  void call_virtual(vm::Method* method, std::span<const Value> arguments);
  void push_result(const Value& result);
  void import_new();
  Value new_delegate(vm::Method* constructor, std::span<const Value> arguments);
  Value new_array(vm::Method* constructor, std::span<const Value> arguments);
  void import_function_pointer();
  void import_jmp();

  // import_awaits.cpp
  bool import_async_intrinsic(vm::Method* method);
  std::optional<Await> find_await(vm::Method* method);
  std::optional<Await> match_await(vm::TaskType task);
  std::optional<Await> match_return(vm::TaskType task);
  vm::Method* peek_callee(const std::optional<IlInstruction>& instruction, std::string_view name);
  void import_await(vm::Method* method, const Await& await);
  void import_async_return();
  void save_contexts();
  Contexts saved_contexts();
  void import_contexts_pad();

  // import_suspensions.cpp
  const BitSet& live_at(uint32_t offset);
  vm::Type* type_to_save(const vm::ValueLayout& layout) const;
  Layouts layouts_to_save(const Value& value) const;
  void import_suspension(const Await& await, Block* suspended, Instruction* callees);
  Instruction* continuation_to_fill(vm::Type* type);
  void enter_resumer();
  void dispatch_to(std::span<const ResumePoint> points);
  void close_resumer();

  // import_tail_calls.cpp
  std::optional<Layouts> tail_call_layouts();
  void import_tail_call();
  void jump_to_relay(const Layouts& layouts);
  void unpack_parcel(const Layouts& layouts);

  BodyBuilder& builder_;
  Graph& graph_;
  vm::Method* const method_;
  const vm::AsyncRole role_;
  vm::Method* const source_;  // Whose IL it is.
  const vm::MethodBody& body_;
  vm::TokenResolver& resolver_;
  const vm::OperandChecks checks_{source_};
  const IlSummary summary_;
  const uint32_t argument_count_;
  std::span<Variable> variables_;
  std::span<bool> takes_address_;  // By offset, for what has been imported. Empty unless variables moved on trial.

  std::priority_queue<Work, ScratchVector<Work>> work_{ArenaAllocator<Work>(graph_.arena)};
  std::map<std::pair<const ClauseRange*, const Label*>, Passage> passages_;  // By their handlers and continuations.
  ArenaVector<SharedFinally*> shared_finallys_;
  size_t copied_il_bytes_ = 0;
  size_t carried_values_ = 0;  // That jumps have taken with them.
  uint32_t body_copies_ = 1;
  Region* base_region_;
  Instruction* monitor_ = nullptr;  // What a synchronized method locks.

  std::optional<IlLiveness> liveness_;  // Found when it is first needed.
  Block* resumer_entry_ = nullptr;      // It stays open until all the points are known.
  std::vector<ResumePoint> resume_points_;
  bool forwards_next_await_ = false;

  Scope* scope_ = nullptr;
  ScratchVector<Value> stack_{graph_.arena};
  IlInstruction il_{};
  uint32_t next_offset_ = 0;
  Prefixes prefixes_{};
  size_t blocks_before_ = 0;     // How many the graph had when this instruction began.
  bool has_left_block_ = false;  // By a return that was inlined, or a jump that is not yet connected.
};

}  // namespace hunch::jit
