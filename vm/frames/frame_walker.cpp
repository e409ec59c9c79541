#include "vm/frames/frame_walker.h"

#include <bit>

#include "base/check.h"
#include "vm/code/code_space.h"
#include "vm/types/method.h"

namespace hunch::vm {

FrameWalker::FrameWalker(const CodeSpace& space, const ExitFrame& exit)
    : space_(space), frame_pointer_(exit.frame_pointer), exit_registers_(exit.registers) {
  if (frame_pointer_ != 0) arrive(exit.return_address);
}

void FrameWalker::arrive(uintptr_t address) {
  code_ = space_.find(address);
  if (!code_) return;
  const std::optional<Safepoint> found = code_->find_safepoint(address);
  HUNCH_CHECK(found.has_value());
  safepoint_ = *found;
}

void FrameWalker::advance() {
  auto* frame = reinterpret_cast<uintptr_t*>(frame_pointer_);
  uintptr_t* saved = frame;
  for (uint32_t left = code_->saved_registers; left != 0; left &= left - 1)
    save_locations_[std::countr_zero(left)] = --saved;
  saved_registers_ |= code_->saved_registers;
  is_replaced_ = code_->entry_kind == EntryKind::Osr || code_->entry_kind == EntryKind::Continuation;
  frame_pointer_ = frame[0];
  arrive(frame[1]);
}

bool FrameWalker::for_each_activation(FunctionRef<bool(const LogicalFrame&)> visit) const {
  if (is_replaced_ || code_->entry_kind == EntryKind::Relay) return true;
  uint32_t il_offset = safepoint_.il_offset;
  for (uint16_t index = safepoint_.method; index != no_index;) {
    const InlinedMethod& inlined = code_->methods[index];
    Method* shown = il_offset < forwarding_offset ? inlined.method->shown_as() : nullptr;
    if (shown != nullptr && !visit({shown, il_offset, safepoint_.code_offset})) return false;
    il_offset = inlined.caller_il_offset;
    index = inlined.caller;
  }
  return true;
}

}  // namespace hunch::vm
