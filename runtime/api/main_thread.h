#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "runtime/api/handle_table.h"
#include "runtime/include/hunch.h"

namespace hunch::vm {
class LoadContext;
class ManagedThread;
}  // namespace hunch::vm

namespace hunch::runtime::api {

class Embedding;

// The thread on which the host runs continuations, and the queue behind its SynchronizationContext. Managed mode.
class MainThread {
 public:
  explicit MainThread(Embedding& embedding) : embedding_(embedding) {}

  // These two refuse the wrong thread. `run` returns how many continuations are left.
  void adopt_calling_thread();
  size_t run(std::chrono::steady_clock::time_point end);

  // Any thread.
  void drop_work_of(const vm::LoadContext& context);
  bool has_work_involving(const vm::LoadContext& context);

 private:
  // What a thread in Send waits for. The mutex guards it.
  struct Reply {
    bool is_awaited = true;
    bool is_ready = false;
    bool has_run = false;  // To its end or to an exception.
    Handle exception = 0;
  };

  struct Work {
    uint64_t number;
    Handle callback;
    Handle state;
    std::shared_ptr<Reply> reply;  // Null unless it was sent.
  };

  // The bodies of the class's methods.
  static HunchStatus post(MainThread* self, HunchObject* context, HunchObject* callback, HunchObject* state);
  static HunchStatus send(MainThread* self, HunchObject* context, HunchObject* callback, HunchObject* state);
  static HunchStatus copy(MainThread* self, HunchObject* context, HunchObject** out);

  void make_context();
  bool is_calling_thread();
  void add(vm::Object* callback, vm::Object* state, std::shared_ptr<Reply> reply);
  void wait_for(Reply& reply);
  std::optional<Work> take_older_than(uint64_t number);
  void perform(const Work& work);
  void finish(const Work& work, bool has_run, vm::Object* exception);
  vm::Object* object_of(Handle handle) const;

  Embedding& embedding_;
  Handle context_ = 0;  // Only the main thread uses it.

  std::mutex mutex_;  // Nothing that collects is done under it.
  std::condition_variable replied_;
  std::shared_ptr<vm::ManagedThread> thread_;
  std::deque<Work> queue_;
  uint64_t next_number_ = 0;
};

}  // namespace hunch::runtime::api
