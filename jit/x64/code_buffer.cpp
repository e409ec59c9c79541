#include "jit/x64/code_buffer.h"

#include "base/check.h"

namespace hunch::jit::x64 {

CodeBuffer::CodeBuffer() {
  if (holder.init(asmjit::Environment::host()) != asmjit::kErrorOk || holder.attach(&assembler) != asmjit::kErrorOk)
    throw std::bad_alloc();
  holder.setErrorHandler(this);
  assembler.addEncodingOptions(asmjit::EncodingOptions::kOptimizedAlign);
}

std::vector<uint8_t> CodeBuffer::bytes() const {
  HUNCH_CHECK(!holder.hasUnresolvedLinks() && holder.relocEntries().empty());
  const asmjit::CodeBuffer& text = holder.textSection()->buffer();
  return {text.data(), text.data() + text.size()};
}

void CodeBuffer::handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) {
  if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
  fatal(message);
}

}  // namespace hunch::jit::x64
