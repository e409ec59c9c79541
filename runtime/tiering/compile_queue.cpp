#include "runtime/tiering/compile_queue.h"

#include <algorithm>

#include "vm/loader/managed_code_ban.h"
#include "vm/threads/thread_registry.h"
#include "vm/world.h"

namespace hunch::runtime {

void CompileQueue::push(const CompileRequest& request) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return;
  requests_.push_back(request);
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  has_news_.notify_one();
}

void CompileQueue::stop() {
  const vm::NativeScope lets_collections_run;
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  has_news_.notify_one();
  if (thread_.joinable()) thread_.join();
}

std::optional<CompileRequest> CompileQueue::take() {
  std::unique_lock lock(mutex_);
  has_news_.wait(lock, [&] { return is_stopped_ || !requests_.empty(); });
  if (is_stopped_) return std::nullopt;
  const auto hottest = std::ranges::max_element(
      requests_, {}, [](const CompileRequest& request) { return request.state->heat.load(std::memory_order_relaxed); });
  const CompileRequest request = *hottest;
  requests_.erase(hottest);
  return request;
}

// The thread is attached only so that it can read the class of an object in a readonly static.
void CompileQueue::run() {
  world_.threads->attach();
  const vm::ManagedCodeBan ban;
  while (const std::optional<CompileRequest> request = take()) serve_(*request);
  world_.threads->detach();
}

}  // namespace hunch::runtime
