// A trace is a segment, or a pair (an object[2]) of an earlier trace and the segment appended to it. A segment is a
// long[] that holds StoredFrames. Neither changes once it is made, so a snapshot of a trace is the trace itself, and
// an exception that is rethrown through n frames costs n and not n squared.
//
// If a segment names collectible methods, it is always in a pair, whose array goes on with their contexts' anchors.

#include "vm/exceptions/stack_trace.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "vm/execution/exception_support.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/barriers.h"
#include "vm/objects/fields.h"
#include "vm/threads/thread_details.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

struct StoredFrame {
  Method* method;
  uint32_t il_offset;
  uint32_t code_offset : 31;
  uint32_t follows_foreign_trace : 1;
};

struct Pair {
  Object* earlier;
  Object* segment;
};

constexpr size_t words_per_frame = sizeof(StoredFrame) / sizeof(int64_t);

Pair split(Object* trace) {
  if (trace->type->element()->is_primitive()) return {nullptr, trace};
  return *static_cast<Array*>(trace)->elements<Pair>();
}

std::span<StoredFrame> frames_of(Object* segment) {
  auto* words = static_cast<Array*>(segment);
  return {words->elements<StoredFrame>(), words->length / words_per_frame};
}

Method* last_method(Object* trace) {
  const std::span<StoredFrame> frames = frames_of(split(trace).segment);
  return frames.empty() ? nullptr : frames.back().method;
}

Object* append(World& world, const Root<>& earlier, std::span<const LogicalFrame> frames, bool is_foreign) {
  const Root<> segment(
      new_vector(world.core_type(CoreType::Int64)->vector_type(), std::ssize(frames) * words_per_frame));
  std::transform(frames.begin(), frames.end(), frames_of(segment).begin(), [&](const LogicalFrame& frame) {
    return StoredFrame{frame.method, frame.il_offset, frame.code_offset, is_foreign && &frame == frames.data()};
  });
  std::vector<Object*> anchors;
  for (const LogicalFrame& frame : frames) {
    Object* anchor = frame.method->context().anchor();
    if (anchor != nullptr && (anchors.empty() || anchors.back() != anchor)) anchors.push_back(anchor);
  }
  if (earlier == nullptr && anchors.empty()) return segment;

  Array* pair = new_vector(world.core_type(CoreType::Object)->vector_type(), 2 + std::ssize(anchors));
  std::ranges::copy(anchors, pair->elements<Object*>() + 2);
  store_reference(&pair->elements<Pair>()->earlier, earlier);
  store_reference(&pair->elements<Pair>()->segment, segment);
  return pair;
}

}  // namespace

Object* stored_stack_trace(Object* exception) {
  ExceptionSupport& support = *Thread::current().world().exception_support;
  return std::atomic_ref(support.stack_trace_of(exception)).load(std::memory_order_acquire);
}

void forget_stack_trace(Object* exception) {
  store_reference(&Thread::current().world().exception_support->stack_trace_of(exception), nullptr);
}

void record_stack_trace(Root<Object>& exception, std::span<const LogicalFrame> frames, bool is_rethrow) {
  Thread& thread = Thread::current();
  World& world = thread.world();
  ExceptionSupport& support = *world.exception_support;
  const bool is_foreign = std::exchange(thread.details().next_throw_is_foreign, false);
  if (support.is_shared(exception)) return;
  if (exception->type->find_ancestor(world.core_type(CoreType::Exception)) == nullptr) return;

  const Root<> earlier(is_rethrow || is_foreign ? stored_stack_trace(exception) : nullptr);
  if (earlier != nullptr) {
    if (is_rethrow && !frames.empty() && frames[0].method == last_method(earlier)) frames = frames.subspan(1);
    if (frames.empty()) return;
  }
  try {
    // The text that a deserialized exception came with would hide the new trace.
    store_reference(&exception->at<Object*>(field_offset(world.core_type(CoreType::Exception), "_stackTraceString")),
                    nullptr);
    Object* trace = append(world, earlier, frames, is_foreign);
    store_reference(&support.stack_trace_of(exception), trace);
  } catch (...) {
    return;  // The heap or the stack is full. The exception matters more than its trace.
  }
}

void extend_stack_trace(Root<Object>& exception, const LogicalFrame& frame) try {
  World& world = Thread::current().world();
  if (world.exception_support->is_shared(exception)) return;
  const Root<> earlier(stored_stack_trace(exception));
  Object* trace = append(world, earlier, {&frame, 1}, false);
  store_reference(&world.exception_support->stack_trace_of(exception), trace);
} catch (...) {
  return;
}

std::vector<TraceFrame> read_stack_trace(Object* trace) {
  std::vector<Object*> segments;
  for (; trace != nullptr; trace = split(trace).earlier) segments.push_back(split(trace).segment);
  std::reverse(segments.begin(), segments.end());

  std::vector<TraceFrame> frames;
  for (Object* segment : segments) {
    for (const StoredFrame& frame : frames_of(segment)) {
      if (frame.follows_foreign_trace && !frames.empty()) frames.back().ends_foreign_trace = true;
      frames.push_back({{frame.method, frame.il_offset, frame.code_offset}, false});
    }
  }
  return frames;
}

}  // namespace hunch::vm
