// What Tiering does when tier-1 code turns out to be wrong: a guess goes stale, an assumption fails, or a side exit is
// taken.
#include "base/memory_reserve.h"
#include "runtime/tiering/tiering.h"
#include "vm/code/side_exit.h"
#include "vm/failure.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/method.h"

namespace hunch::runtime {

using vm::TierState;
using enum TierEvent;

bool Tiering::guess_missed(vm::MissCounter& counter, const void* target) {
  if (counter.loop_exit && counter.loop_exit->code.load(std::memory_order_acquire)) return true;
  reports_.events.guess_missed(counter, target);
  using enum vm::Patience;
  if (!counter.take_sample(target, options_.stress_invalidation ? None : is_stressed_ ? Untimed : Usual)) return false;
  vm::MethodState* state = counter.compiled.exchange(nullptr);
  if (!state) return counter.loop_exit && prepare_loop_exit(counter);
  reports_.events.guess_went_stale();
  counter.revise_profile();
  request_tier1({state}, GuessesWentStale);
  // Misses that go on after later calls have new code come from a long loop.
  if (counter.loop_exit) counter.start_again();
  return false;
}

// If the compiler gives up, the counter stays at rest and the loop where it is.
bool Tiering::prepare_loop_exit(vm::MissCounter& counter) {
  vm::SideExit& exit = *counter.loop_exit;
  const vm::MethodState* state = exit.method->state.load();
  const TierState now = state && counter.profile ? state->status.load().state : TierState::Optimized;
  if (now == TierState::Queued || now == TierState::Optimizing) {
    counter.start_again();
    return false;
  }
  const vm::ManagedCodeBan ban;
  const void* code = compiler_.try_compile(continuation_of(exit)).code;
  if (!code) return false;
  reports_.record_loop_left(continuation_of(exit));
  exit.code = code;
  counter.misses_left = 0;
  return true;
}

void Tiering::assumption_failed(const vm::Code& code) noexcept {
  reports_.events.assumption_failed(code);
  vm::Method* method = code.methods[0].method;
  vm::MethodState* state = method->state.load();
  if (!state || code.entry_kind != vm::EntryKind::Method) return;
  if (state->status.load().state == TierState::Optimized && method->entry != code.start) return;
  try {
    if (machine_.advance({state}, AssumptionFailed)) queue_.push(Job::Tier1, {state});
  } catch (const std::bad_alloc&) {
    return;  // The method keeps its patched code.
  }
}

void Tiering::take_side_exit(vm::SideExit& exit) {
  if (exit.misses) return;
  if (!exit.code.load(std::memory_order_acquire)) {
    const void* code = compiler_.try_compile(continuation_of(exit)).code;
    // There is no other code to finish the call with. The next call that comes this way tries again.
    if (!code) vm::fail(vm::FailureKind::OutOfMemory, "The rest of an optimised method could not be compiled.");
    exit.code = code;
  }
  if (exit.times_taken.load(std::memory_order_relaxed) >= tuning::exits_to_lose) return;
  // No later compilation, of any method that inlines this place, will put an exit here.
  exit.profile_count->fetch_add(1, std::memory_order_relaxed);
  const MemoryReserveScope must_go_on;
  const uint32_t times_taken = ++exit.times_taken;
  if (times_taken == 1) reports_.record_exit_taken(continuation_of(exit));
  if (times_taken == tuning::exits_to_lose && exit.is_revisable)
    request_tier1({exit.method->state.load()}, ExitWasLost);
}

}  // namespace hunch::runtime
