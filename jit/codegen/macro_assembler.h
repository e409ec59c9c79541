#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jit/codegen/frame.h"
#include "jit/codegen/relocation.h"

namespace hunch::vm {
class CodeServices;
struct Callback;
}  // namespace hunch::vm

// What the code generator asks of an architecture. Each architecture's folder defines the functions.
namespace hunch::jit {

enum class CodeLabel : uint32_t {};

// An instruction whose machine code may stop or throw at `offset`: see vm::Site.
struct EmittedSite {
  uint32_t offset;
  const Instruction* instruction;
};

struct EmittedCode {
  std::vector<uint8_t> bytes;  // Position-independent.
  std::vector<EmittedSite> sites;
  std::vector<Relocation> relocations;
  std::string listing;
};

struct EmitOptions {
  bool lists;
  bool notes_relocations;
};

class MacroAssembler {
 public:
  virtual ~MacroAssembler() = default;

  virtual CodeLabel new_label() = 0;
  virtual void bind(CodeLabel label) = 0;
  virtual uint32_t offset_of(CodeLabel label) const = 0;
  virtual void align_loop() = 0;

  virtual void enter_frame() = 0;
  virtual void move(const Move& move) = 0;
  // Any instruction but a Jump, a Branch or a Switch. Its moves have been made.
  virtual void emit(const Instruction* instruction) = 0;

  virtual void jump(CodeLabel target) = 0;
  // Goes to `target` if a Branch's condition is `outcome`.
  virtual void branch(const Instruction* branch, bool outcome, CodeLabel target) = 0;
  virtual void dispatch(const Instruction* switch_instruction, std::span<const CodeLabel> targets) = 0;

  // Adds the slow paths and the data.
  virtual EmittedCode finish() = 0;
};

std::unique_ptr<MacroAssembler> make_macro_assembler(const Allocation& allocation, const Frame& frame,
                                                     EmitOptions options);

// Fills in `code.stubs`.
void install_stubs(vm::CodeServices& code);

// A C function that passes its arguments to `callback->run`.
const void* emit_callback_thunk(vm::CodeServices& code, const vm::Callback* callback);

}  // namespace hunch::jit
