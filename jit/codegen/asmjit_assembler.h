#pragma once

#include <asmjit/core.h>

#include <optional>

#include "jit/codegen/macro_assembler.h"

namespace hunch::jit {

// What the architectures' assemblers have in common: the buffer, its relocations, and the listing. An
// instruction that asmjit cannot encode is our bug, and is fatal.
class AsmjitAssembler : public MacroAssembler, private asmjit::ErrorHandler {
 public:
  uint32_t offset() const final;
  void comment(const std::string& line) final;
  MachineCode finish() override;

 protected:
  explicit AsmjitAssembler(EmitOptions options) : options_(options) {}

  void attach(asmjit::BaseAssembler& encoder, asmjit::Arch architecture, asmjit::FormatFlags listing_flags);
  bool notes_relocations() const { return options_.notes_relocations; }
  void record_relocation(uint32_t offset, const Reference& reference) {
    if (notes_relocations()) relocations_.push_back({offset, reference});
  }

 private:
  void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

  const EmitOptions options_;
  alignas(8) uint8_t holder_room_[1024];  // Enough for most methods, which saves the holder an allocation.
  asmjit::CodeHolder holder_{asmjit::Support::Temporary(holder_room_, sizeof holder_room_)};
  asmjit::BaseAssembler* encoder_ = nullptr;
  std::optional<asmjit::StringLogger> logger_;
  std::vector<Relocation> relocations_;
};

}  // namespace hunch::jit
