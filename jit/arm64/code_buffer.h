#pragma once

#include <asmjit/arm.h>
#include <asmjit/arm/a64assembler.h>

#include <cstddef>
#include <vector>

#include "jit/arm64/registers.h"
#include "vm/threads/thread.h"

namespace hunch::jit::arm64 {

namespace a64 = asmjit::a64;

constexpr a64::GpX scratch = a64::x16;
constexpr a64::GpX second_scratch = a64::x17;

// An asmjit assembler with its buffer. An instruction that it cannot encode is our bug, and is fatal.
class CodeBuffer : private asmjit::ErrorHandler {
 public:
  CodeBuffer();

  std::vector<uint8_t> bytes() const;

  asmjit::CodeHolder holder;
  a64::Assembler assembler;

 private:
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;
};

}  // namespace hunch::jit::arm64

#define HUNCH_THREAD_WORD(field) ::asmjit::a64::ptr(::asmjit::a64::x28, offsetof(::hunch::vm::Thread, field))
