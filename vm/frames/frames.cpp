#include "vm/frames/frames.h"

#include <bit>

#include "gc/contract.h"
#include "vm/code/code_services.h"
#include "vm/code/value_layout.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/world.h"
#include "vm/objects/root.h"
#include "vm/objects/thread_statics.h"
#include "vm/threads/thread.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

void visit_frame_roots(uintptr_t frame_pointer, std::span<const FrameRoot> roots, gc::RootVisitor& visitor) {
  for (const FrameRoot& root : roots) {
    void* slot = reinterpret_cast<char*>(frame_pointer) + root.offset;
    switch (root.kind) {
      case RootKind::Reference: visitor.visit_reference(slot); break;
      case RootKind::Interior: visitor.visit_interior(slot); break;
      case RootKind::Pinned: visitor.visit_pinned(slot); break;
    }
  }
}

void visit_arguments(const WaitingCall& call, const Stubs& stubs, gc::RootVisitor& visitor) {
  size_t generals = 0;
  size_t floats = 0;
  uintptr_t* on_stack = call.registers + stubs.stack_arguments_index;
  for (uint32_t index = 0; index < argument_count(call.callee); index++) {
    for_each_passed_scalar(argument_layout(call.callee, index), [&](Scalar scalar) {
      if (is_float(scalar) || is_vector(scalar)) {
        if (floats++ >= stubs.float_argument_register_count) on_stack += stack_words_of(scalar);
        return;
      }
      const bool in_register = generals < stubs.argument_registers.size();
      uintptr_t* slot = in_register ? call.registers + stubs.argument_registers[generals++] : on_stack++;
      if (scalar == Scalar::Ref) visitor.visit_reference(slot);
      if (scalar == Scalar::Byref) visitor.visit_interior(slot);
    });
  }
}

void visit_stack_roots(Thread& thread, gc::RootVisitor& visitor) {
  for_each_frame(thread, [&](const FrameWalker& frame) {
    visit_frame(frame, visitor);
    return true;
  });
  for (const WaitingCall* call = thread.stack.waiting_call; call; call = call->previous) {
    visitor.visit_address(call->callee);
    visit_arguments(*call, thread.world().code->stubs, visitor);
  }
}

void visit_registered_frame(const RootFrame& frame, gc::RootVisitor& visitor) {
  for (void*& slot : std::span(frame.slots, frame.count)) {
    if (frame.holds_byrefs != 0) {
      visitor.visit_interior(&slot);
    } else {
      visitor.visit_reference(&slot);
    }
  }
}

}  // namespace

void visit_thread_roots(Thread& thread, gc::RootVisitor& visitor) {
  visit_stack_roots(thread, visitor);
  visitor.visit_reference(&thread.pending_exception);
  if (thread.roots != nullptr) thread.roots->visit_chain(visitor);
  for (const RootFrame* frame = thread.root_frames; frame != nullptr; frame = frame->previous) {
    visit_registered_frame(*frame, visitor);
  }
  thread.details().statics->visit(visitor);
}

void for_each_frame(const Thread& thread, FunctionRef<bool(const FrameWalker&)> visit) {
  const ExitFrame* exit = &thread.stack.exit;
  for (const EntryFrame* entry = thread.stack.entry; entry; entry = entry->previous) {
    for (FrameWalker walker(thread.world().code->space, *exit); !walker.is_done(); walker.advance()) {
      if (!visit(walker)) return;
    }
    exit = &entry->previous_exit;
  }
}

void visit_frame(const FrameWalker& frame, gc::RootVisitor& visitor) {
  const StackMap map = frame.code().stack_maps[frame.safepoint().map];
  visitor.visit_address(&frame.code());
  visit_frame_roots(frame.frame_pointer(), frame.code().frame_roots, visitor);
  visit_frame_roots(frame.frame_pointer(), frame.code().spilled_roots.subspan(map.first_root, map.root_count), visitor);
  for (uint32_t left = map.reference_registers; left != 0; left &= left - 1) {
    visitor.visit_reference(frame.register_location(std::countr_zero(left)));
  }
  for (uint32_t left = map.interior_registers; left != 0; left &= left - 1) {
    visitor.visit_interior(frame.register_location(std::countr_zero(left)));
  }
}

void for_each_logical_frame(FunctionRef<bool(const LogicalFrame&)> visit) {
  for_each_frame(Thread::current(), [&](const FrameWalker& frame) { return frame.for_each_activation(visit); });
}

}  // namespace hunch::vm
