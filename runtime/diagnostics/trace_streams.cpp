#include "runtime/diagnostics/trace_streams.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "runtime/diagnostics/ipc_protocol.h"
#include "runtime/diagnostics/nettrace_writer.h"
#include "runtime/diagnostics/process_description.h"
#include "runtime/diagnostics/rundown.h"
#include "runtime/events/tracing.h"
#include "runtime/hosting/platform.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/signal_stack.h"

namespace hunch::runtime {
namespace {

using namespace std::chrono_literals;

// How long events wait to be sent, unless they fill a chunk.
constexpr std::chrono::milliseconds batch_time = 50ms;

// When the runtime is ending: how long a reader may take nothing, and how long all of them may take.
constexpr std::chrono::milliseconds longest_last_stall = 500ms;
constexpr std::chrono::seconds longest_last_wait = 5s;

struct ReaderIsGone {};

}  // namespace

class TraceStreams::Stream {
 public:
  Stream(TraceStreams& owner, std::shared_ptr<Session> session, bool is_for_client)
      : session(std::move(session)), owner_(owner), tracing_(owner.tracing_), is_for_client_(is_for_client) {}

  void start_sources() {
    session->add(tracing_.pipe.type_of(KnownEvent::ProcessInfo),
                 Payload::of(command_line_text(), system_name, architecture_name()));
    tracing_.start_sources(session);
  }

  void send_everything() {
    if (is_for_client_) send(ipc::success(session->id));
    NettraceWriter writer(*session);
    EventBuffer& buffer = session->buffer;
    const auto send_chunks = [&](size_t count) {
      for (; count > 0; count--) {
        writer.add(*buffer.take());
        send(writer.take());
      }
    };
    // While a chunk is still filling, the next one tells that it is full.
    do {
      tracing_.wait_for_events_of_pause(*session);
      send_chunks(buffer.chunk_count());
      buffer.wait(2, batch_time);
      if (is_for_client_ && (wait_for_reader(0, 0ms) & (POLLHUP | POLLERR)) != 0) throw ReaderIsGone{};
    } while (!must_stop);

    stop_sources();
    send_chunks(buffer.chunk_count());
    run_down(tracing_, session->request.rundown_keywords, [&](const EventType& type, const Payload& payload) {
      session->add(type, payload);
      if (buffer.chunk_count() > 1) send_chunks(1);
    });
    send_chunks(buffer.chunk_count());
    writer.finish(buffer.dropped_count());
    send(writer.take());
  }

  void stop_sources() {
    if (std::exchange(has_stopped_sources_, true)) return;
    tracing_.stop_sampling(*session);
    tracing_.pipe.close(*session);
    if (!owner_.is_closing_) tracing_.sources.remove_session(*session);
  }

  void ask_to_stop() {
    must_stop = true;
    session->buffer.wake();
  }

  const std::shared_ptr<Session> session;
  Descriptor output;
  std::atomic<bool> must_stop = false;

 private:
  short wait_for_reader(short events, std::chrono::milliseconds timeout) const {
    pollfd watched{output.number(), events, 0};
    poll(&watched, 1, static_cast<int>(timeout.count()));
    return watched.revents;
  }

  void send(vm::Bytes bytes) {
    if (!is_for_client_) {
      if (!output.append(bytes)) throw ReaderIsGone{};
      return;
    }
    for (std::chrono::milliseconds stall = 0ms; !bytes.empty();) {
      const ssize_t count = ::send(output.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (count >= 0) {
        bytes = bytes.subspan(count);
        stall = 0ms;
        continue;
      }
      if ((errno != EAGAIN && errno != EINTR) || (owner_.is_closing_ && stall >= longest_last_stall))
        throw ReaderIsGone{};
      if (must_stop) stop_sources();
      if (wait_for_reader(POLLOUT, batch_time) == 0) stall += batch_time;
    }
  }

  TraceStreams& owner_;
  Tracing& tracing_;
  const bool is_for_client_;
  bool has_stopped_sources_ = false;
};

TraceStreams::TraceStreams(Tracing& tracing) : tracing_(tracing) {
  pthread_sigmask(SIG_SETMASK, nullptr, &signal_mask_);
}

bool TraceStreams::start(SessionRequest request, Descriptor& output, bool is_for_client) {
  const std::lock_guard lock(mutex_);
  if (is_closing_ || streams_.size() == EventPipe::most_sessions) return false;
  constexpr uint64_t snapshot = keyword::heap_collect | keyword::heap_dump;
  const ProviderRequest* of_runtime = request.find(provider::runtime);
  request.wants_heap_snapshot = is_for_client && of_runtime != nullptr && (of_runtime->keywords & snapshot) == snapshot;
  const std::shared_ptr<Session> session = tracing_.pipe.open(std::move(request));
  if (session == nullptr) return false;
  try {
    std::list added{std::make_shared<Stream>(*this, session, is_for_client)};
    std::thread(&TraceStreams::run, this, added.front()).detach();
    added.front()->output = std::move(output);
    streams_.splice(streams_.end(), added);
  } catch (const std::exception&) {
    tracing_.pipe.close(*session);
    return false;
  }
  starting_count_++;
  tracing_.world.threads->roster().count_own_threads(1);
  return true;
}

bool TraceStreams::start_for_file(SessionRequest request, Descriptor& output) {
  if (!start(std::move(request), output, false)) return false;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return starting_count_ == 0; });
  return true;
}

void TraceStreams::run(const std::shared_ptr<Stream>& stream) {
  // Whatever fails, for lack of a reader or of memory, ends this session and no more.
  const auto attempt = [&](void (Stream::*step)()) {
    try {
      (*stream.*step)();
      return true;
    } catch (...) {
      return false;
    }
  };
  const auto announce = [&](FunctionRef<void()> change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  };
  announce([] {});  // Waits for `start` to return.
  // The sources' handlers may start threads and processes, which inherit the mask.
  pthread_sigmask(SIG_SETMASK, &signal_mask_, nullptr);
  vm::unblock_runtime_signals();
  vm::ThreadRegistry& threads = *tracing_.world.threads;
  threads.attach_own();
  const bool has_started = attempt(&Stream::start_sources);
  announce([&] { starting_count_--; });
  if (has_started) attempt(&Stream::send_everything);
  attempt(&Stream::stop_sources);
  stream->output = {};
  threads.detach();
  announce([&] { streams_.remove(stream); });
  threads.roster().count_own_threads(-1);
}

bool TraceStreams::stop(uint64_t session_id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(streams_, session_id, [](const auto& stream) { return stream->session->id; });
  if (found != streams_.end()) (*found)->ask_to_stop();
  return found != streams_.end();
}

void TraceStreams::stop_all() {
  std::unique_lock lock(mutex_);
  if (is_closing_.exchange(true)) return;
  for (const auto& stream : streams_) stream->ask_to_stop();
  changed_.wait_for(lock, longest_last_wait, [&] { return streams_.empty(); });
}

}  // namespace hunch::runtime
