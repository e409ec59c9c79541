#include "vm/jit_interface/machine_code.h"

#include <algorithm>

#include "vm/code/code_services.h"
#include "vm/exceptions/unwinder.h"
#include "vm/loader/load_context.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"

namespace hunch::vm {

static_assert(managed_thread_mode == Thread::managed_mode && native_thread_mode == Thread::native_mode);
static_assert(offsetof(gc::Barrier, old_size) == offsetof(gc::Barrier, old_start) + 8);
static_assert(offsetof(gc::Barrier, watched_size) == offsetof(gc::Barrier, young_start) + 8);

#define HUNCH_DEFINE(name, member)                                                       \
  constinit const ThreadField thread_fields::name {                                      \
    offsetof(Thread, member), std::min<size_t>(sizeof(std::declval<Thread>().member), 8) \
  }
HUNCH_DEFINE(allocation_cursor, allocation.cursor);
HUNCH_DEFINE(allocation_limit, allocation.limit);
HUNCH_DEFINE(old_range, barrier.old_start);
HUNCH_DEFINE(watched_range, barrier.young_start);
HUNCH_DEFINE(young_size, barrier.young_size);
HUNCH_DEFINE(changed_offset, barrier.changed_offset);
HUNCH_DEFINE(cards, barrier.cards);
HUNCH_DEFINE(mode, mode);
HUNCH_DEFINE(poll_requested, poll_requested);
HUNCH_DEFINE(poll_limit, poll_limit);
HUNCH_DEFINE(stack_limit, stack_limit);
HUNCH_DEFINE(stack_floor, stack_floor);
HUNCH_DEFINE(host_call_depth, host_call_depth);
HUNCH_DEFINE(exit_frame_pointer, stack.exit.frame_pointer);
HUNCH_DEFINE(exit_return_address, stack.exit.return_address);
HUNCH_DEFINE(exit_registers, stack.exit.registers);
HUNCH_DEFINE(entry, stack.entry);
HUNCH_DEFINE(runtime_stub, stack.runtime_stub);
HUNCH_DEFINE(helper_arguments, stack.helper_arguments);
HUNCH_DEFINE(pending_exception, pending_exception);
HUNCH_DEFINE(unwind_target, stack.unwind_target);
HUNCH_DEFINE(statics, thread_statics);
HUNCH_DEFINE(static_count, thread_static_count);
HUNCH_DEFINE(first_step_cell, armed_step_cells[0]);
#undef HUNCH_DEFINE

ThreadField thread_fields::world() { return {static_cast<int32_t>(Thread::world_offset()), 8}; }

int32_t current_thread_offset() { return static_cast<int32_t>(Thread::current_offset()); }

const void* safepoint_function() { return reinterpret_cast<const void*>(safepoint); }
const void* unwind_function() { return reinterpret_cast<const void*>(unwind); }

const uint8_t* install_stub(CodeServices& code, std::span<const uint8_t> bytes, LoadContext* owner) {
  return code.space.add(bytes, 16, nullptr, owner);
}

bool can_be_called_directly(const Method* method) {
  return !method->context().is_collectible() && method->stub_kind() != StubKind::OpenDelegate;
}

void patch_stub(CodeServices& code, const uint8_t* start, CodePatch patch) {
  code.space.patch(start, patch);
  CodeSpace::publish_patches();
}

Stubs& stubs_of(CodeServices& code) { return code.stubs; }

}  // namespace hunch::vm
