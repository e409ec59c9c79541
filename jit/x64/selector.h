#pragma once

#include <array>
#include <optional>

#include "base/os_processor.h"
#include "jit/codegen/emitter.h"
#include "jit/x64/assembler.h"

namespace hunch::jit::x64 {

// Picks x64 instructions. The members are defined by family: selector.cpp has frames, moves and control, and
// select_*.cpp the rest.
class Selector final : public Emitter {
 public:
  Selector(Assembler& assembler, Arena& arena, const Allocation& allocation, const Frame& frame)
      : Emitter(assembler, arena, allocation, frame), assembler_(assembler) {}

  void enter_frame() override;
  void move(const Move& move) override;

 private:
  using Label = asmjit::Label;
  using Operand = asmjit::Operand;
  using InstId = asmjit::InstId;

  void select() override;
  void jump_if(Condition condition, CodeLabel target) override;
  void emit_switch(std::span<const CodeLabel> targets) override;
  Register destination() override;
  void leave_frame() override;
  void prepare_for_call() override;
  void emit_data() override;

  // A load that was left for the next instruction to make, as its memory operand.
  struct FusedLoad {
    const Instruction* load;
    x86::Mem place;
  };

  using LiteralBits = std::array<uint64_t, 4>;

  struct Literal {
    Label label;
    LiteralBits bits;
    uint32_t size_in_bytes;
  };

  struct JumpTable {
    Label label;
    std::vector<CodeLabel> targets;
  };

  // The current instruction's operands and result.
  static x86::Gp general(Register number, ValueType type) {
    return is_32_bit(type) ? x86::Gp(x86::gpd(number)) : x86::Gp(x86::gpq(number));
  }
  x86::Gp gp(size_t index) const { return general(assignment().operands[index], current_->operand(index)->type); }
  x86::Xmm xmm(size_t index) const { return x86::xmm(assignment().operands[index] - first_float_register); }
  x86::Gp result() const { return general(assignment().result, current_->type); }
  x86::Xmm float_result() const { return x86::xmm(assignment().result - first_float_register); }
  static x86::Vec vector(Register number, uint32_t size_in_bytes) {
    const x86::Xmm lower = x86::xmm(number - first_float_register);
    return size_in_bytes > 16 ? x86::Vec(lower.ymm()) : x86::Vec(lower);
  }
  x86::Vec vector(size_t index) const {
    return vector(assignment().operands[index], size_of(current_->operand(index)->type));
  }
  x86::Vec vector_result() const { return vector(assignment().result, size_of(current_->type)); }
  // A register, an immediate, a float literal or a fused load. The instruction that uses it must come next.
  Operand operand(size_t index);

  // selector.cpp
  x86::Mem literal(const LiteralBits& bits, uint32_t size_in_bytes);
  x86::Mem literal(uint64_t bits, uint32_t size_in_bytes) { return literal({bits, bits, bits, bits}, size_in_bytes); }
  x86::Mem memory_of(Storage location) const;
  void materialize(Register to, const Instruction* value);
  void move_if_different(const x86::Gp& to, const x86::Gp& from);
  void move_if_different(const x86::Xmm& to, const x86::Xmm& from);
  void move_vector(const Move& move);
  void probe_stack();
  void clear_traced_slots();
  void emit_stack_allocate();
  // Compares the first two operands, and returns the flags that mean `condition`. Float equality needs parity too.
  x86::CondCode compare(Condition condition);
  void emit_bounds_check();

  // select_arithmetic.cpp
  void emit_binary(InstId instruction, bool commutes);
  void emit_add();
  void emit_multiply();
  void emit_wide(InstId instruction, const x86::Gp& answer);
  void emit_checked();
  void emit_shift();
  void emit_bit_count();
  void emit_compare();
  void emit_select();
  void extend(const x86::Gp& to, const Operand& from, Scalar scalar);
  void emit_integer_operation();

  // select_floats.cpp
  // An SSE instruction, or its AVX form if the processor has that.
  void sse(InstId instruction, const Operand& to, const Operand& from, const Operand& mode = {});
  void emit_float_binary(InstId for_single, InstId for_double, bool commutes);
  void emit_int_to_float();
  void emit_float_to_signed();
  void emit_float_to_unsigned();
  void emit_float_operation();

  // select_vectors.cpp
  x86::Mem vector_literal(const Instruction* vector);
  bool next_can_load_floats() const;
  void emit_lane_binary();
  void emit_splat();
  void emit_lane_access();
  void emit_join_floats();
  void emit_lane_shift();
  void emit_widen_half();
  void emit_narrow_pair();
  void emit_sign_bits();
  void emit_multiply_add();
  void emit_vector_operation();

  // select_hardware.cpp
  Operand any_result() const;
  void emit_for_each_immediate(InstId instruction, std::span<Operand> operands);
  void emit_in_place(InstId instruction, uint32_t source_size);
  void emit_gather(InstId instruction, uint32_t shift);
  // Makes the result 1 if the flags meet `code`, and otherwise 0.
  void yield_flag(x86::CondCode code);
  void emit_hardware();

  // select_memory.cpp
  x86::Mem base_of(size_t index, int64_t offset, uint32_t size_in_bytes) const;
  x86::Mem accessed(uint32_t size_in_bytes) const;
  // Whether the result serves only the next instruction, with no move in between.
  bool feeds_next() const;
  bool feeds_test_for_zero() const;
  bool next_can_load(const x86::Mem& place) const;
  bool is_fused(size_t index) const { return fused_.load == current_->operand(index); }
  x86::Mem take_fused_load();
  void emit_load();
  void emit_store();
  void copy_or_clear(const x86::Mem& to, const std::optional<x86::Mem>& from, uint32_t size_in_bytes);
  void emit_copy();
  void emit_atomic();

  Assembler& assembler_;
  Encoder& as_ = assembler_.encoder();
  std::vector<Literal> literals_;
  std::vector<JumpTable> jump_tables_;
  FusedLoad fused_{};
  std::optional<x86::CondCode> flag_for_branch_;  // The flags that stand for the next branch's first operand.
  bool has_tested_bits_ = false;                  // For the next instruction, an AnyBit.
  const bool has_avx_ = os::widest_vector_in_bytes() != 0;
};

}  // namespace hunch::jit::x64
