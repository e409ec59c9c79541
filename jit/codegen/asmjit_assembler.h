#pragma once

#include <asmjit/core.h>

#include <optional>

#include "jit/codegen/macro_assembler.h"

namespace hunch::jit {

inline asmjit::Label to_label(CodeLabel label) { return asmjit::Label(static_cast<uint32_t>(label)); }
inline CodeLabel to_code_label(const asmjit::Label& label) { return static_cast<CodeLabel>(label.id()); }

// What the architectures' assemblers have in common: the buffer, its labels and relocations, and the listing. An
// instruction that asmjit cannot encode is our bug, and is fatal.
class AsmjitAssembler : public MacroAssembler, private asmjit::ErrorHandler {
 public:
  CodeLabel new_label() final;
  void bind(CodeLabel label) final;
  uint32_t offset() const final;
  uint32_t offset_of(CodeLabel label) const final;
  void comment(const std::string& line) final;
  MachineCode finish() final;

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
  asmjit::CodeHolder holder_;
  asmjit::BaseAssembler* encoder_ = nullptr;
  std::optional<asmjit::StringLogger> logger_;
  std::vector<Relocation> relocations_;
};

}  // namespace hunch::jit
