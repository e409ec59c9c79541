#include "vm/frames/loose_walk.h"

#include <utility>

#include "base/architecture.h"
#include "base/os_own_file.h"
#include "base/os_stack.h"
#include "vm/code/code_services.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"

namespace hunch::vm {
namespace {

// An instruction, and the frame pointer that it runs with.
struct Place {
  uintptr_t address;
  uintptr_t frame_pointer;
};

Place place_of(const ExitFrame& exit) {
  return {exit.frame_pointer != 0 ? exit.return_address : 0, exit.frame_pointer};
}

class LooseWalk {
 public:
  LooseWalk(const Thread& thread, Reach reach, LooseVisitor visit)
      : thread_(thread),
        space_(thread.world().code->space),
        low_(reach == Reach::OwnStack ? thread.stack_low : 1),
        high_(reach == Reach::OwnStack ? thread.stack_high : UINTPTR_MAX),
        must_ascend_(reach == Reach::OwnStack),
        visit_(visit) {}

  void run_from(const void* context) {
    const uintptr_t stack_pointer = context ? os::interrupted_stack_pointer(context) : os::stack_position();
    if (!can_read(stack_pointer, sizeof(Place))) return run_from(place_of(thread_.stack.exit));
    if (must_ascend_) low_ = stack_pointer;
    if (context == nullptr) return run_from(find_managed_caller({0, stack_pointer}, stack_pointer));

    const Place place{os::interrupted_address(context), os::interrupted_frame_pointer(context)};
    if (const Code* code = space_.find(place.address)) {
      const uintptr_t return_address = os::frameless_return_address(context, code->start);
      if (return_address == 0) return run_from({place.address + 1, place.frame_pointer});
      if (add(*code, place.address + 1)) run_from({return_address, place.frame_pointer});
    } else if (must_ascend_ && is_frameless_callee(context, place)) {
      run_from({os::interrupted_return_address(context), place.frame_pointer});
    } else {
      run_from(find_managed_caller(place, stack_pointer));
    }
  }

  void run_from(Place place) {
    for (const EntryFrame* entry = thread_.stack.entry; entry != nullptr; entry = entry->previous) {
      const auto top = reinterpret_cast<uintptr_t>(entry);
      if (!can_read(top, sizeof(EntryFrame)) || !add_frames(place, top)) return;
      place = place_of(entry->previous_exit);
      is_replaced_ = false;
      if (must_ascend_) low_ = top + 1;
    }
  }

 private:
  bool can_read(uintptr_t address, size_t size_in_bytes) const {
    return address >= low_ && address <= high_ - size_in_bytes && address % sizeof(uintptr_t) == 0;
  }

  // The address is 0 if the frame pointer does not lie in [low, high).
  Place caller_of(Place place, uintptr_t low, uintptr_t high) const {
    if (place.frame_pointer < low || place.frame_pointer >= high || !can_read(place.frame_pointer, sizeof(Place)))
      return {};
    const auto* frame = reinterpret_cast<const uintptr_t*>(place.frame_pointer);
    return {frame[1], frame[0]};
  }

  // A stub or a function of the C library, which has left the frame pointer of its managed caller alone.
  bool is_frameless_callee(const void* context, Place place) const {
    if (!thread_.is_in_managed_mode() || os::is_in_own_code(place.address)) return false;
    const uintptr_t return_address = os::interrupted_return_address(context);
    return space_.find(return_address) && caller_of(place, low_, high_).address != return_address;
  }

  // A leaf function is called without an exit record, so in managed mode that may be an old one.
  Place find_managed_caller(Place place, uintptr_t low) const {
    const Place exit = place_of(thread_.stack.exit);
    while (thread_.is_in_managed_mode() && place.frame_pointer != exit.frame_pointer) {
      const Place caller = caller_of(place, low, reinterpret_cast<uintptr_t>(thread_.stack.entry));
      if (caller.address == 0) break;
      if (space_.find(caller.address)) return caller;
      low = place.frame_pointer + 1;
      place = caller;
    }
    return exit;
  }

  bool add_frames(Place place, uintptr_t high) {
    for (uintptr_t low = 1; const Code* code = space_.find(place.address);) {
      if (!add(*code, place.address)) return false;
      place = caller_of(place, std::exchange(low, place.frame_pointer + 1), high);
    }
    return true;
  }

  bool add(const Code& code, uintptr_t address) {
    const bool replaces_caller = code.entry_kind == EntryKind::Osr || code.entry_kind == EntryKind::Continuation;
    return std::exchange(is_replaced_, replaces_caller) || code.entry_kind == EntryKind::Relay || visit_(code, address);
  }

  const Thread& thread_;
  const CodeSpace& space_;
  uintptr_t low_;
  const uintptr_t high_;
  const bool must_ascend_;
  const LooseVisitor visit_;
  bool is_replaced_ = false;  // The next frame's method carries on in the frame that it called.
};

}  // namespace

void walk_from_context(const Thread& thread, const void* context, Reach reach, LooseVisitor visit) {
  LooseWalk(thread, reach, visit).run_from(context);
}

void walk_from_exit(const Thread& thread, Reach reach, LooseVisitor visit) {
  LooseWalk(thread, reach, visit).run_from(place_of(thread.stack.exit));
}

}  // namespace hunch::vm
