#include "jit/codegen/patch_trial.h"

#include "base/os_code.h"
#include "jit/codegen/macro_assembler.h"
#include "jit/codegen/patchable.h"
#include "vm/jit_interface/machine_code.h"

namespace hunch::jit {

bool can_patch_code(vm::CodeServices& code) {
  if (!os::synchronize_all_processors()) return false;
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({});
  const auto answer = [&](int64_t value) {
    assembler->load(machine().results.generals[0], Immediate{value});
    assembler->return_to_caller();
  };
  const CodeLabel patched = assembler->new_label();
  assembler->jump(patched);
  answer(0);
  assembler->bind(patched);
  answer(1);
  const std::span<const uint8_t> emitted = assembler->finish().bytes;
  std::vector bytes(emitted.begin(), emitted.end());
  const vm::CodePatch patch = make_jump_idle(bytes, 0);
  const uint8_t* start = vm::install_stub(code, bytes, nullptr);
  const auto has_jumped = reinterpret_cast<bool (*)()>(reinterpret_cast<uintptr_t>(start));
  if (has_jumped()) return false;
  vm::patch_stub(code, start, patch);
  return has_jumped();
}

}  // namespace hunch::jit
