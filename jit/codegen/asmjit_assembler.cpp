#include "jit/codegen/asmjit_assembler.h"

#include "base/check.h"
#include "jit/policy/method_limits.h"

namespace hunch::jit {

void AsmjitAssembler::attach(asmjit::BaseAssembler& encoder, asmjit::Arch architecture,
                             asmjit::FormatFlags listing_flags) {
  encoder_ = &encoder;
  if (holder_.init(asmjit::Environment(architecture)) != asmjit::kErrorOk ||
      holder_.attach(&encoder) != asmjit::kErrorOk)
    throw std::bad_alloc();
  holder_.setErrorHandler(this);
  if (options_.notes_relocations) relocations_.reserve(16);
  if (!options_.lists) return;
  logger_.emplace();
  logger_->setIndentation(asmjit::FormatIndentationGroup::kCode, 2);
  logger_->setFlags(listing_flags);
  holder_.setLogger(&*logger_);
}

uint32_t AsmjitAssembler::offset() const { return encoder_->offset(); }

void AsmjitAssembler::comment(const std::string& line) {
  if (logger_) logger_->log(line.c_str());
}

MachineCode AsmjitAssembler::finish() {
  HUNCH_CHECK(!holder_.hasUnresolvedLinks() && holder_.relocEntries().empty());
  const asmjit::CodeBuffer& text = holder_.textSection()->buffer();
  return {{text.data(), text.size()},
          std::move(relocations_),
          logger_ ? std::string(logger_->data(), logger_->dataSize()) : std::string()};
}

void AsmjitAssembler::handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) {
  if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
  check_limit(offset(), machine().reach_of_jump_in_bytes, "bytes of machine code");
  fatal(message);
}

}  // namespace hunch::jit
