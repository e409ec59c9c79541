#include "vm/exceptions/unwinder.h"

#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "base/memory_reserve.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/in_flight.h"
#include "vm/exceptions/stack_trace.h"
#include "vm/exceptions/thread_contexts.h"
#include "vm/exceptions/wrapped_objects.h"
#include "vm/execution/abort.h"
#include "vm/execution/exception_support.h"
#include "vm/execution/host.h"
#include "vm/execution/invoke.h"
#include "vm/execution/stopped_code.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/debugger.h"
#include "vm/loader/world.h"
#include "vm/objects/observer.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/casting.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// A handler is named by one word: its frame, and its region in the bits that addresses leave free.
constexpr uint64_t no_handler = 0;
constexpr uint64_t library_cleanups = 1;  // An abort's handlers.
constexpr uint64_t way_out = 2;           // Not even finally blocks run.

uint64_t name_handler(const FrameWalker& frame, uint16_t region) {
  return frame.frame_pointer() | uint64_t{region} << 48;
}

// `given_up` is the frame pointer of the oldest frame that a stop has finished with, or 0.
bool is_given_up(const FrameWalker& frame, uintptr_t given_up) { return frame.frame_pointer() <= given_up; }

uintptr_t frame_of(uint64_t handler) { return handler & ((uint64_t{1} << 48) - 1); }

// Null for a stub's.
const Method* method_of(const FrameWalker& frame, const CodeRegion& region) {
  std::vector<const Method*> methods;
  frame.for_each_activation([&](const LogicalFrame& activation) {
    methods.push_back(activation.method);
    return true;
  });
  return region.depth < methods.size() ? methods.rbegin()[region.depth] : nullptr;
}

// What the clause tests and catches.
Object* as_seen_by(const FrameWalker& frame, const CodeRegion& region, Object* exception) {
  const Method* method = is_wrapper(exception) ? method_of(frame, region) : nullptr;
  return method != nullptr ? unwrap_for(method, exception) : exception;
}

// The class library undoes half-made changes in `catch { ...; throw; }`, so an abort runs those like finally blocks.
bool is_library_cleanup(const FrameWalker& frame, const CodeRegion& region) {
  if (region.kind != ClauseKind::Catch || !region.caught_type->is(CoreType::Object)) return false;
  const Method* method = method_of(frame, region);
  return method != nullptr && is_in_class_library(method);
}

bool run_filter(const FrameWalker& frame, const Filter& filter, const Root<Object>& exception) {
  FrameWalker holder = frame;
  while (filter.uses_caller_frame && holder.code().entry_kind == EntryKind::Osr) holder.advance();
  const uint64_t verdict =
      enter_managed_code(filter.code, reinterpret_cast<const void*>(holder.frame_pointer()), exception.get());
  // A filter that throws declines.
  return take_pending_exception() == nullptr && static_cast<uint32_t>(verdict) != 0;
}

bool handles(const FrameWalker& frame, const CodeRegion& region, Object* thrown) {
  const Root<Object> exception(as_seen_by(frame, region, thrown));
  if (region.kind == ClauseKind::Filter) return run_filter(frame, *region.filter, exception);
  try {
    return region.kind == ClauseKind::Catch && is_instance_of(exception->type, region.caught_type);
  } catch (...) {
    take_pending_exception();
    return false;  // The cast needs a type that cannot be loaded, so the exception is not of it.
  }
}

// The handlers of FirstChanceException see the trace as far as the method that threw. Returns whether it is stored.
bool offer_first_chance(Thread& thread, Root<Object>& exception, bool keeps_trace) {
  ExceptionSupport& support = *thread.world().exception_support;
  support.throw_count.fetch_add(1, std::memory_order_relaxed);
  if (support.first_chance_handlers() == nullptr) return false;
  std::optional<LogicalFrame> thrower;
  for (FrameWalker frame(thread.world().code->space, thread.stack.exit); !thrower && !frame.is_done();
       frame.advance()) {
    frame.for_each_activation([&](const LogicalFrame& activation) {
      thrower = activation;
      return false;
    });
  }
  if (thrower) record_stack_trace(exception, {&*thrower, 1}, keeps_trace);
  notify_first_chance(exception);
  return thrower.has_value();
}

uint64_t find_handler(Thread& thread, Root<Object>& exception, bool keeps_trace, bool& leaves_unsaved_contexts,
                      uintptr_t given_up = 0) {
  std::vector<LogicalFrame> trace;
  trace.reserve(32);
  // Filters may read the trace, so it is stored in parts. It reaches as far as the method that has the clause, which
  // may be inlined into the last few. Each later part is added like a rethrow, starting with the frame it ends in.
  const auto store_trace = [&](size_t callers) {
    const size_t count = trace.size() - std::min(callers, trace.size());
    if (count == 0) return;
    record_stack_trace(exception, {trace.data(), count}, std::exchange(keeps_trace, true));
    trace.erase(trace.begin(), trace.begin() + static_cast<ptrdiff_t>(count - 1));
  };
  for (FrameWalker frame(thread.world().code->space, thread.stack.exit); !frame.is_done(); frame.advance()) {
    thread.poll();
    if (is_given_up(frame, given_up)) continue;
    frame.for_each_activation([&](const LogicalFrame& activation) {
      trace.push_back(activation);
      return true;
    });
    const std::span<const CodeRegion> regions = frame.code().regions;
    for (uint16_t index = frame.safepoint().region; index != no_index; index = regions[index].parent) {
      if (abort_reason() != AbortReason::None) return no_handler;
      if (regions[index].kind == ClauseKind::Filter) store_trace(regions[index].depth);
      leaves_unsaved_contexts |= regions[index].kind == ClauseKind::UnsavedContexts;
      if (!handles(frame, regions[index], exception)) continue;
      store_trace(regions[index].depth);
      return name_handler(frame, index);
    }
  }
  store_trace(0);
  return no_handler;
}

const CodeRegion* find_next_region(const FrameWalker& frame, uint64_t handler) {
  if (handler == way_out) return nullptr;
  const std::span<const CodeRegion> regions = frame.code().regions;
  for (uint16_t index = frame.safepoint().region; index != no_index; index = regions[index].parent) {
    if (regions[index].kind == ClauseKind::Finally || name_handler(frame, index) == handler ||
        (handler == library_cleanups && is_library_cleanup(frame, regions[index]))) {
      return &regions[index];
    }
  }
  return nullptr;
}

// CoreLib unregisters these in finally blocks, which an abort or a stack overflow can cut short.
void drop_root_frames_of(Thread& thread, const FrameWalker& frame) {
  const auto is_in_frame = [&](uintptr_t address) {
    return address >= reinterpret_cast<uintptr_t>(thread.stack.exit.registers) && address < frame.frame_pointer();
  };
  while (is_in_frame(reinterpret_cast<uintptr_t>(thread.root_frames)))
    thread.root_frames = thread.root_frames->previous;
}

// Gives the registers the values that they have in `frame`.
void restore_registers(Thread& thread, const FrameWalker& frame, uintptr_t frame_pointer) {
  const Stubs& stubs = thread.world().code->stubs;
  uintptr_t* registers = thread.stack.exit.registers;
  for (uint32_t left = stubs.callee_saved_registers; left != 0; left &= left - 1) {
    const int number = std::countr_zero(left);
    registers[number] = *frame.register_location(number);
  }
  registers[stubs.frame_pointer_register] = frame_pointer;
}

const void* unwind_towards(Thread& thread, uint64_t handler, uintptr_t given_up = 0) {
  if (Debugger* debugger = thread.world().debugger) debugger->wait_while_stopped();
  const CodeServices& code = *thread.world().code;
  FrameWalker frame(code.space, thread.stack.exit);
  const void* pad = nullptr;
  const CodeRegion* region = nullptr;
  for (; !frame.is_done(); frame.advance()) {
    region = is_given_up(frame, given_up) ? nullptr : find_next_region(frame, handler);
    if (!region) {
      drop_root_frames_of(thread, frame);
      continue;
    }
    pad = frame.code().start + region->landing_pad_offset;
    if (region->kind != ClauseKind::Finally)
      thread.pending_exception = as_seen_by(frame, *region, thread.pending_exception);
    break;
  }
  note_landing(thread, frame, region);
  restore_registers(thread, frame, frame.frame_pointer());
  thread.stack.unwind_target = handler;
  return pad ? pad : code.stubs.leave;
}

// Whether an abort would get past the edge with nothing to run on the way, and without leaving managed code.
bool is_way_clear(Thread& thread, uint64_t handler, const StopEdge& edge) {
  for (FrameWalker frame(thread.world().code->space, thread.stack.exit); !frame.is_done(); frame.advance()) {
    if (find_next_region(frame, handler) != nullptr) return false;
    if (frame.frame_pointer() == edge.frame_pointer) return true;
  }
  return false;
}

const void* return_from_edge(Thread& thread, const StopEdge& edge) {
  FrameWalker frame(thread.world().code->space, thread.stack.exit);
  for (; is_given_up(frame, edge.frame_pointer); frame.advance()) {
    drop_root_frames_of(thread, frame);
    note_landing(thread, frame, nullptr);
  }
  restore_registers(thread, frame, edge.frame_pointer);
  thread.pending_exception = nullptr;
  end_stop();
  return thread.world().host->helpers.return_from_frame;
}

const void* unwind_for_abort(Thread& thread);

const void* throw_from_edge(Thread& thread, const StopEdge& edge) {
  ThreadDetails& details = thread.details();
  details.abort.is_ending_stop = true;
  end_stop();
  details.exceptions_being_dispatched++;
  Root<Object> exception(take_pending_exception());
  if (Object* made = try_create_stop_exception()) exception = made;
  bool leaves_unsaved_contexts = false;
  const uint64_t handler = find_handler(thread, exception, false, leaves_unsaved_contexts, edge.frame_pointer);
  details.exceptions_being_dispatched--;
  details.abort.is_ending_stop = false;
  if (abort_reason() != AbortReason::None) return unwind_for_abort(thread);
  thread.pending_exception = exception;
  return unwind_towards(thread, handler, edge.frame_pointer);
}

const void* unwind_for_abort(Thread& thread) {
  raise_abort();
  const uint64_t handler = admit_finally() ? library_cleanups : way_out;
  if (abort_reason() == AbortReason::Stopped) {
    const std::optional<StopEdge> edge = find_stop_edge(thread, *thread.details().abort.stopped);
    if (edge && is_way_clear(thread, handler, *edge))
      return edge->returns_quietly ? return_from_edge(thread, *edge) : throw_from_edge(thread, *edge);
  }
  const void* target = unwind_towards(thread, handler);
  if (target == thread.world().code->stubs.leave) exhaust_abort_budget();
  return target;
}

}  // namespace

const void* unwind() noexcept try {
  const CalledByManagedCode called;
  const MemoryReserveScope cannot_fail;
  Thread& thread = Thread::current();
  const ThrowMode mode = std::exchange(thread.stack.throw_mode, ThrowMode::Continue);
  if (mode == ThrowMode::Resume) note_end_of_finally(thread);
  if (is_aborting()) return unwind_for_abort(thread);
  if (mode == ThrowMode::Resume) return unwind_towards(thread, thread.stack.unwind_target);

  thread.details().exceptions_being_dispatched++;
  Root<Object> exception(wrap_unless_exception(take_pending_exception()));
  const bool is_rethrow = mode == ThrowMode::Continue;
  if (Observer* observer = listening_observer(thread.world())) observer->exception_thrown(exception, is_rethrow);
  const ContextsAtThrow contexts;
  bool leaves_unsaved_contexts = false;
  const bool keeps_trace = offer_first_chance(thread, exception, is_rethrow) || is_rethrow;
  const uint64_t handler = find_handler(thread, exception, keeps_trace, leaves_unsaved_contexts);
  if (leaves_unsaved_contexts && abort_reason() == AbortReason::None) contexts.restore();
  if (Debugger* debugger = thread.world().debugger; debugger && (handler != no_handler || thread.stack.entry->catches))
    debugger->exception_thrown(exception, handler != no_handler ? frame_of(handler) : Debugger::caught_by_runtime);
  // Only once: a finally may throw another on the way out.
  if (handler == no_handler && abort_reason() == AbortReason::None && !std::exchange(thread.stack.entry->catches, true))
    announce_unhandled_exception(exception);
  thread.details().exceptions_being_dispatched--;
  if (abort_reason() != AbortReason::None) return unwind_for_abort(thread);
  thread.pending_exception = exception;
  return unwind_towards(thread, handler);
} catch (const std::bad_alloc&) {
  die_for_lack_of_memory();
}

}  // namespace hunch::vm
