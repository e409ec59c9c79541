#include "vm/exceptions/in_flight.h"

#include <algorithm>

#include "vm/frames/frame_walker.h"
#include "vm/threads/thread_details.h"
#include "vm/types/method.h"

namespace hunch::vm {
namespace {

bool is_in_handler(const LogicalFrame& frame, bool counts_finally) {
  const MethodBody* body = frame.method->body();
  return body != nullptr && std::ranges::any_of(body->clauses, [&](const ExceptionClause& clause) {
           return frame.il_offset >= clause.handler_start && frame.il_offset < clause.handler_end &&
                  (counts_finally || clause.kind != ExceptionClause::Kind::Finally);
         });
}

// Whether the exception that lands there has left the finally, and so replaces the one that entered it.
bool is_abandoned(const ThreadDetails::RunningFinally& finally, const FrameWalker& frame, const CodeRegion* landing) {
  if (finally.frame_pointer != frame.frame_pointer()) return finally.frame_pointer < frame.frame_pointer();
  if (landing == nullptr) return true;
  const std::span<const CodeRegion> regions = frame.code().regions;
  for (uint16_t index = finally.region; index < regions.size(); index = regions[index].parent) {
    if (&regions[index] == landing) return true;
  }
  return false;
}

}  // namespace

bool is_exception_in_flight() {
  const ThreadDetails& details = Thread::current().details();
  bool is_in_flight = details.exceptions_being_dispatched != 0;
  for_each_logical_frame([&](const LogicalFrame& frame) {
    is_in_flight = is_in_flight || is_in_handler(frame, !details.running_finallys.empty());
    return !is_in_flight;
  });
  return is_in_flight;
}

void note_landing(Thread& thread, const FrameWalker& frame, const CodeRegion* region) {
  std::vector<ThreadDetails::RunningFinally>& running = thread.details().running_finallys;
  while (!running.empty() && is_abandoned(running.back(), frame, region)) running.pop_back();
  if (region == nullptr || region->kind != ClauseKind::Finally) return;
  try {
    running.push_back({frame.frame_pointer(), static_cast<uint16_t>(region - frame.code().regions.data())});
  } catch (const std::bad_alloc&) {
    return;  // The finally matters more than the note of it.
  }
}

void note_end_of_finally(Thread& thread) {
  std::vector<ThreadDetails::RunningFinally>& running = thread.details().running_finallys;
  if (!running.empty()) running.pop_back();
}

}  // namespace hunch::vm
