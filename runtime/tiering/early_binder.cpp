#include "runtime/tiering/early_binder.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "runtime/tiering/tuning.h"
#include "vm/jit_interface/records.h"
#include "vm/loader/load_context.h"
#include "vm/loader/loading_ban.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/reference_log.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/threads/signal_stack.h"

namespace hunch::runtime {

EarlyBinder::EarlyBinder(vm::World& world, const ImageStack& images, std::span<const uint32_t> first_calls,
                         StateOf state_of)
    : world_(world), images_(images), first_calls_(first_calls), state_of_(std::move(state_of)) {
  try {
    thread_ = std::thread([this] { run(); });
  } catch (const std::system_error&) {
    return;
  }
}

void EarlyBinder::stop() {
  const vm::NativeScope lets_collections_run;
  is_stopped_ = true;
  if (thread_.joinable()) thread_.join();
}

// The thread is attached so that it can make frozen objects.
void EarlyBinder::run() {
  vm::unblock_runtime_signals();
  world_.threads->attach();
  try {
    const vm::ManagedCodeBan runs_nothing;
    const vm::LoadingBan loads_nothing;
    bind_all();
  } catch (const std::bad_alloc&) {
    waiting_.clear();
  }
  world_.threads->detach();
}

void EarlyBinder::bind_all() {
  using Clock = std::chrono::steady_clock;
  uint32_t next = 0;
  uint32_t reference_count = 0;
  Clock::time_point last_news = Clock::now();
  while (!is_stopped_) {
    // An assembly's loading binds a reference, to it or soon from it.
    if (const uint32_t count = world_.reference_log().size(); std::exchange(reference_count, count) != count) {
      release_waiting();
      last_news = Clock::now();
    }
    if (!released_.empty()) {
      const uint32_t call = released_.back();
      released_.pop_back();
      bind(call);
    } else if (next < first_calls_.size()) {
      bind(next++);
    } else if (!waiting_.empty() && Clock::now() - last_news < tuning::longest_wait_for_assembly) {
      std::this_thread::sleep_for(tuning::rest_between_looks);
    } else {
      return;
    }
  }
}

void EarlyBinder::bind(uint32_t call) {
  const auto [image, offset] = images_.find(first_calls_[call]);
  if (image == nullptr) return;
  const auto [method, bound, missing] = image->bind_ahead(
      offset, [&](vm::Method* found) { return !vm::has_code(found) && state_of_(found).bound_ahead == nullptr; });
  if (missing) waiting_[{image, *missing}].push_back(call);
  if (bound.code == nullptr) return;
  bound_count_++;
  method->state.load()->bound_ahead = method->context().make<vm::SavedCode>(bound);
}

void EarlyBinder::release_waiting() {
  const size_t count = std::erase_if(waiting_, [&](const auto& entry) {
    const auto& [awaited, calls] = entry;
    if (!awaited.first->is_loaded(awaited.second)) return false;
    released_.insert(released_.end(), calls.begin(), calls.end());
    return true;
  });
  if (count > 0) std::ranges::sort(released_, std::greater());
}

}  // namespace hunch::runtime
