#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "jit/codegen/relocation.h"
#include "jit/regalloc/machine.h"

namespace hunch::jit {

enum class CodeLabel : uint32_t {};

// The bytes at base + index * scale + offset.
struct Memory {
  Register base;
  int32_t offset = 0;
  uint8_t size_in_bytes = 8;
  Register index = no_register;
  uint8_t scale = 1;
  bool is_ordered = false;

  Memory plus(int32_t more) const { return {base, offset + more, size_in_bytes, index, scale, is_ordered}; }
  // A load from it acquires, and a store to it releases.
  Memory ordered() const { return {base, offset, size_in_bytes, index, scale, true}; }
};

struct Immediate {
  int64_t value;
};

using Source = std::variant<Register, Immediate, Reference, Memory>;

enum class Arithmetic : uint8_t { Add, Subtract, Multiply, And, Or, Xor, ShiftRight };

// Which float registers are saved whole. Of the others, only a word is.
enum class KeptVectors : uint8_t { None, Arguments };

struct MachineCode {
  std::span<const uint8_t> bytes;  // Position-independent. They last as long as the assembler.
  std::vector<Relocation> relocations;
  std::string listing;
};

struct EmitOptions {
  bool lists;
  bool notes_relocations;
};

// The small operations in which the runtime's own sequences and stubs are written, once for all architectures. Each is
// usually one instruction. It knows nothing of the IR or the VM.
//
// An operation works on 64 bits, unless it reads or writes narrower memory, and then on that many. It changes only the
// flags and what it names, unless it says otherwise. An immediate fits 32 bits, except in `load`.
class MacroAssembler {
 public:
  virtual ~MacroAssembler() = default;

  virtual CodeLabel new_label() = 0;
  virtual void bind(CodeLabel label) = 0;
  virtual uint32_t offset() const = 0;
  virtual uint32_t offset_of(CodeLabel label) const = 0;
  virtual void align_loop() = 0;
  virtual void comment(const std::string& line) = 0;  // In the listing.
  virtual MachineCode finish() = 0;

  // Either register may be a float one, which then holds a word.
  virtual void load(Register to, const Source& from) = 0;
  // Not from memory. To store a Reference may overwrite the scratch register.
  virtual void store(const Memory& to, const Source& from) = 0;
  virtual void load_address(Register to, const Memory& place) = 0;
  virtual void load_address(Register to, CodeLabel label) = 0;
  // From C++'s thread-local storage, which needs no attached thread.
  virtual void load_thread_local(Register to, int32_t offset) = 0;
  // Reads and drops a byte or more, with one instruction, which faults if `object` is null.
  virtual void touch(Register object) = 0;

  // `to` may be `left`, and must not be part of `right`. ShiftRight is unsigned, and by an immediate.
  virtual void compute(Arithmetic operation, Register to, Register left, const Source& right) = 0;
  virtual void zero_extend(Register value) = 0;  // From 32 bits.

  virtual void jump(CodeLabel target) = 0;
  // `left` is a general register or memory. `right` may be a float register, but not memory if `left` is.
  virtual void branch(Condition condition, const Source& left, const Source& right, CodeLabel target) = 0;
  // `range` is two words, a start and a size. Leaves `address` less the start in the scratch register, and branches if
  // whether that is below the size is `outcome`.
  virtual void branch_on_range(Register address, const Memory& range, bool outcome, CodeLabel target) = 0;

  // These three may overwrite the scratch register. A counter has 32 bits, and is not atomic.
  virtual void count_up(const Reference& counter) = 0;
  virtual void count_down(const Reference& counter, CodeLabel if_negative) = 0;
  virtual void branch_unless_one(const Reference& byte, CodeLabel target) = 0;  // It acquires.

  // To the address that is in a register or in memory. The jump keeps the return address, wherever that is.
  virtual void call(const Source& target) = 0;
  virtual void jump_to(const Source& target) = 0;
  // To the function in `call_target`, which may be variadic.
  virtual void call_c_function() = 0;
  virtual void trap() = 0;

  // Links a frame, with `size_in_bytes` below the frame pointer. Popping it restores no other register.
  virtual void push_frame(int32_t size_in_bytes) = 0;
  virtual void pop_frame() = 0;
  virtual void return_to_caller() = 0;

  // A frame that saves all that C expects a callee to keep, and the thread's register.
  virtual void push_entry_frame() = 0;
  virtual void pop_entry_frame() = 0;
  // Makes it look as if the code that follows had been called from just before `returns_to`.
  virtual void fake_call(CodeLabel returns_to) = 0;
  // Undoes a fake call and its entry frame after managed code has returned. The frame pointer may hold anything.
  virtual void drop_entry_frame() = 0;

  // Pushes every register, as Machine::saved_registers describes. Popping them leaves the scratch register alone.
  virtual void push_all_registers(KeptVectors kept) = 0;
  virtual void pop_all_registers(KeptVectors kept) = 0;
};

// Each architecture's folder defines this.
std::unique_ptr<MacroAssembler> make_assembler(EmitOptions options);

}  // namespace hunch::jit
