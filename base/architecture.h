#pragma once

#include <cstdint>
#include <span>

// All that differs between architectures outside the JIT. Each one's folder below this defines it, and CMake picks one.
namespace hunch::os {

extern const char* const runtime_identifier;  // .NET's name for this platform.
extern const uint32_t widest_alignment;       // That the platform's ABI gives any vector.

extern const bool shows_stores_in_order;  // To other processors, with no fence.

extern const uint16_t elf_machine;

// As DWARF numbers them.
extern const uint8_t stack_pointer_column;
extern const uint8_t return_address_column;

// Waits for a few tens of nanoseconds at most, as one turn of a spin loop.
void pause_processor();

// Of those that compiled code may use. 0 for none.
unsigned widest_vector_in_bytes();
extern const bool has_short_vectors;  // Whether it has instructions for vectors of 64 bits.

enum class InstructionLevel : uint8_t { None, Sse2, Sse42, Avx, All };

// What the DOTNET_Enable... variables that name this architecture's instruction sets allow.
InstructionLevel allowed_instruction_level();

// Makes machine code that was just written safe to run on every core. `code` is at its executable address.
void publish_code(std::span<uint8_t> code);

// The registers of an interrupted thread, given the context that its signal handler received.
uintptr_t interrupted_address(const void* context);
uintptr_t interrupted_frame_pointer(const void* context);
uintptr_t interrupted_stack_pointer(const void* context);
// The thread is at the first instruction of a function.
uintptr_t interrupted_return_address(const void* context);
// The thread is anywhere in the compiled code that starts at `function`. If the frame pointer is its caller's there,
// this is where it will return to. Otherwise 0.
uintptr_t frameless_return_address(const void* context, const uint8_t* function);

// Fills the elf_gregset_t at `registers`.
void copy_registers_for_core(const void* context, uintptr_t thread_pointer, void* registers);

// Makes the thread resume as if it had called `function`, with `scratch` in the JIT's scratch register.
void divert_to_call(void* context, const void* function, uintptr_t return_address, uint64_t scratch);

// If the signal has made a system call fail with EINTR, makes that ECANCELED.
void cancel_interrupted_system_call(void* context);

}  // namespace hunch::os
