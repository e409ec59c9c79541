#pragma once

#include <asmjit/x86.h>

#include <cstddef>
#include <vector>

#include "jit/x64/registers.h"
#include "vm/threads/thread.h"

namespace hunch::jit::x64 {

namespace x86 = asmjit::x86;

// An asmjit assembler with its buffer. An instruction that it cannot encode is our bug, and is fatal.
class CodeBuffer : private asmjit::ErrorHandler {
 public:
  CodeBuffer();

  std::vector<uint8_t> bytes() const;

  asmjit::CodeHolder holder;
  x86::Assembler assembler;

 private:
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;
};

inline x86::Mem thread_field(size_t offset, uint32_t size = 8) {
  return x86::ptr(x86::r15, static_cast<int32_t>(offset), size);
}

}  // namespace hunch::jit::x64

#define HUNCH_THREAD_FIELD(field)                                       \
  ::hunch::jit::x64::thread_field(offsetof(::hunch::vm::Thread, field), \
                                  std::min<size_t>(sizeof(std::declval<::hunch::vm::Thread>().field), 8))
