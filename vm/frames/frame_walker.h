#pragma once

#include <array>

#include "base/function_ref.h"
#include "vm/code/code.h"
#include "vm/frames/frames.h"

namespace hunch::vm {

class CodeSpace;

// Follows the frame pointers of one unbroken run of managed frames, from an exit to the entry stub.
class FrameWalker {
 public:
  FrameWalker(const CodeSpace& space, const ExitFrame& exit);

  // Whether this is the entry stub's frame. Only `frame_pointer` has a meaning there.
  bool is_done() const { return code_ == nullptr; }
  void advance();

  uintptr_t frame_pointer() const { return frame_pointer_; }
  const Code& code() const { return *code_; }
  const Safepoint& safepoint() const { return safepoint_; }
  // Where this frame's value of a register is kept now.
  uintptr_t* register_location(uint32_t number) const {
    if (saved_registers_ & (1U << number)) return save_locations_[number];
    return exit_registers_ ? exit_registers_ + number : nullptr;
  }

  // Visits the activations in this frame, innermost first. Returns false if `visit` did.
  bool for_each_activation(FunctionRef<bool(const LogicalFrame&)> visit) const;

 private:
  void arrive(uintptr_t address);

  const CodeSpace& space_;
  uintptr_t frame_pointer_;
  const Code* code_ = nullptr;
  Safepoint safepoint_{};
  bool is_replaced_ = false;  // Its method carries on in the frame that it called.
  uintptr_t* exit_registers_;
  uint32_t saved_registers_ = 0;  // By the frames passed so far.
  // Set only for those registers: filling it would be a seventh of the cost of a throw.
  std::array<uintptr_t*, 32> save_locations_;
};

// Visits every managed frame of a thread, newest first, until `visit` returns false.
void for_each_frame(const Thread& thread, FunctionRef<bool(const FrameWalker&)> visit);

// Reports the references and byrefs of one frame, and its code.
void visit_frame(const FrameWalker& frame, gc::RootVisitor& visitor);

}  // namespace hunch::vm
