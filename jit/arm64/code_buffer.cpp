#include "jit/arm64/code_buffer.h"

#include "base/check.h"
#include "jit/policy/method_limits.h"

namespace hunch::jit::arm64 {

CodeBuffer::CodeBuffer() {
  if (holder.init(asmjit::Environment(asmjit::Arch::kAArch64)) != asmjit::kErrorOk ||
      holder.attach(&assembler) != asmjit::kErrorOk)
    throw std::bad_alloc();
  holder.setErrorHandler(this);
}

std::vector<uint8_t> CodeBuffer::bytes() const {
  HUNCH_CHECK(!holder.hasUnresolvedLinks() && holder.relocEntries().empty());
  const asmjit::CodeBuffer& text = holder.textSection()->buffer();
  return {text.data(), text.data() + text.size()};
}

void CodeBuffer::handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) {
  if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
  constexpr size_t reach_of_branch = 127 << 20;
  check_limit(assembler.offset(), reach_of_branch, "bytes of machine code");
  fatal(message);
}

}  // namespace hunch::jit::arm64
