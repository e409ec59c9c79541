#include "runtime/tiering/compile_queue.h"

#include <algorithm>
#include <system_error>

#include "base/memory_reserve.h"
#include "runtime/tiering/tuning.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/signal_stack.h"
#include "vm/types/method.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {

bool CompileQueue::push(TierSubject request) {
  const MemoryReserveScope loses_no_request;
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return true;
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    return false;
  }
  requests_.push_back(request);
  has_news_.notify_one();
  return true;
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

void CompileQueue::drop_dead() {
  const std::lock_guard lock(mutex_);
  std::erase_if(requests_, [](TierSubject request) { return request.method_state->method->context().is_dead(); });
}

bool CompileQueue::wait_for_request() {
  std::unique_lock lock(mutex_);
  has_news_.wait(lock, [&] { return is_stopped_ || !requests_.empty(); });
  return !is_stopped_;
}

std::optional<TierSubject> CompileQueue::take() {
  const std::lock_guard lock(mutex_);
  if (requests_.empty()) return std::nullopt;
  const auto hottest = std::ranges::max_element(
      requests_, {}, [](TierSubject request) { return request.method_state->heat.load(std::memory_order_relaxed); });
  const TierSubject request = *hottest;
  requests_.erase(hottest);
  return request;
}

void CompileQueue::serve_hottest() {
  // A request does not keep its method alive, so the method's context may die while it is served.
  vm::Unloader::Postponement postponement(*world_.unloader);
  const std::optional<TierSubject> request = take();
  if (!request) return;
  postponement.narrow_to(request->method_state->method->context());
  serve_(*request);
}

// The thread is attached so that it can read the class of an object in a readonly static, and free dead contexts.
void CompileQueue::run() {
  vm::unblock_runtime_signals();
  world_.threads->attach();
  const vm::ManagedCodeBan ban;
  while (wait_for_request()) {
    try {
      serve_hottest();
    } catch (const std::bad_alloc&) {
      std::this_thread::sleep_for(tuning::rest_without_memory);  // The request waits, or its method keeps its code.
    }
  }
  world_.threads->detach();
}

}  // namespace hunch::runtime
