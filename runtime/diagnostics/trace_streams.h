#pragma once

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <list>
#include <memory>
#include <mutex>

#include "runtime/cache_folder/descriptor.h"
#include "runtime/events/event_pipe.h"

namespace hunch::runtime {

class Tracing;

// The sessions whose events leave the process as nettrace. Each has a thread, which enables its sources, sends its
// events and ends it with a rundown. A reader that stalls holds up that thread alone, and one that goes ends it.
class TraceStreams {
 public:
  // Its threads get the caller's mask of signals.
  explicit TraceStreams(Tracing& tracing);

  // Each takes `output` if it can start the session. The client is told the session's id once its sources are enabled,
  // and `start_for_file` returns then.
  bool start_for_client(SessionRequest request, Descriptor& output) { return start(std::move(request), output, true); }
  bool start_for_file(SessionRequest request, Descriptor& output);

  // Returns at once, and says whether there is such a session.
  bool stop(uint64_t session_id);

  // For the end of the runtime. Runs no managed code, and waits for no reader that has stalled. Native mode.
  void stop_all();

 private:
  class Stream;

  bool start(SessionRequest request, Descriptor& output, bool is_for_client);
  void run(const std::shared_ptr<Stream>& stream);

  Tracing& tracing_;
  sigset_t signal_mask_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<std::shared_ptr<Stream>> streams_;
  size_t starting_count_ = 0;
  std::atomic<bool> is_closing_ = false;
};

}  // namespace hunch::runtime
