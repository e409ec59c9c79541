#include "runtime/tiering/compile_queue.h"

#include <algorithm>
#include <span>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/memory_reserve.h"
#include "runtime/tiering/tuning.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/signal_stack.h"
#include "vm/types/method.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

uint32_t heat_of(TierSubject subject) { return subject.method_state->heat.load(std::memory_order_relaxed); }

bool is_urgent(TierSubject subject) {
  return subject.state() == vm::TierState::Probing && heat_of(subject) >= tuning::startup_heat_to_optimize;
}

// Returns how many. The rest keep their order.
size_t move_hottest_to_front(std::vector<TierSubject>& requests) {
  const MemoryReserveScope loses_no_request;
  // Other threads change the heat, so it is read once.
  std::vector<std::tuple<bool, uint32_t, ptrdiff_t>> ranks;
  ranks.reserve(requests.size());
  for (const TierSubject request : requests)
    ranks.emplace_back(is_urgent(request), heat_of(request), -std::ssize(ranks));
  const size_t count = 1 + requests.size() / tuning::requests_per_pick;
  std::ranges::partial_sort(ranks, ranks.begin() + static_cast<ptrdiff_t>(count), std::greater<>());
  std::vector<TierSubject> hottest;
  for (const auto& rank : std::span(ranks).first(count))
    hottest.push_back(std::exchange(requests[-std::get<2>(rank)], {}));
  std::erase_if(requests, [](TierSubject request) { return request.method_state == nullptr; });
  requests.insert(requests.begin(), hottest.begin(), hottest.end());
  return count;
}

}  // namespace

bool CompileQueue::push(Job job, TierSubject subject) {
  const MemoryReserveScope loses_no_request;
  const std::lock_guard lock(mutex_);
  if (is_stopped_) return true;
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    return false;
  }
  requests_for(job).push_back(subject);
  has_news_.notify_one();
  return true;
}

bool CompileQueue::has_backlog() {
  const std::lock_guard lock(mutex_);
  return !is_stopped_ && !requests_for(Job::Tier1).empty();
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
  picked_ = {};
  for (std::vector<TierSubject>& requests : requests_)
    std::erase_if(requests, [](TierSubject request) { return request.method_state->method->context().is_dead(); });
}

std::optional<Job> CompileQueue::wait_for_job(IdleMeter& idle) {
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    if (!requests_for(Job::Probes).empty()) return Job::Probes;
    if (!requests_for(Job::Tier1).empty()) return Job::Tier1;
    if (requests_for(Job::Portable).empty()) {
      has_news_.wait(lock);
    } else if (idle.has_idle_core() || std::ranges::any_of(requests_for(Job::Portable), is_urgent)) {
      return Job::Portable;
    } else {
      has_news_.wait_for(lock, tuning::idle_core_window);
    }
  }
  return std::nullopt;
}

std::optional<TierSubject> CompileQueue::take(Job job) {
  const std::lock_guard lock(mutex_);
  std::vector<TierSubject>& requests = requests_for(job);
  if (requests.empty()) return std::nullopt;
  size_t& picked = picked_[static_cast<size_t>(job)];
  if (picked == 0) picked = move_hottest_to_front(requests);
  const TierSubject request = requests.front();
  requests.erase(requests.begin());
  picked--;
  return request;
}

void CompileQueue::serve_hottest(Job job) {
  // A request does not keep its method alive, so the method's context may die while it is served.
  vm::Unloader::Postponement postponement(*world_.unloader);
  const std::optional<TierSubject> request = take(job);
  if (!request) return;
  postponement.narrow_to(request->method_state->method->context());
  serve_(job, *request);
}

// The thread is attached so that it can read the class of an object in a readonly static, and free dead contexts.
void CompileQueue::run() {
  vm::unblock_runtime_signals();
  world_.threads->attach();
  const vm::ManagedCodeBan ban;
  IdleMeter idle;
  while (const std::optional<Job> job = wait_for_job(idle)) {
    try {
      serve_hottest(*job);
    } catch (const std::bad_alloc&) {
      std::this_thread::sleep_for(tuning::rest_without_memory);  // The request waits, or its method keeps its code.
    }
  }
  world_.threads->detach();
}

}  // namespace hunch::runtime
