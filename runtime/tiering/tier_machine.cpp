#include "runtime/tiering/tier_machine.h"

#include <algorithm>

#include "base/check.h"
#include "runtime/tiering/tuning.h"
#include "vm/loader/load_context.h"
#include "vm/types/method.h"

namespace hunch::runtime {
namespace {

using vm::TierState;
using enum TierState;
using enum TierEvent;

using States = uint32_t;

constexpr States any = ~States{0};
constexpr States in(std::same_as<TierState> auto... states) { return ((States{1} << static_cast<int>(states)) | ...); }

struct Transition {
  TierEvent event;
  States from;
  TierState to;
};

constexpr Transition transitions[] = {
    {BecameWarm, in(Counting), AddingProbes},
    {ProbesCompiled, in(AddingProbes), Probing},
    {ProbesFailed, in(AddingProbes), WithoutProbes},
    {ProbesNeedCaller, in(AddingProbes), Counting},
    {PortableCodeCame, in(Counting, Probing), Portable},
    {BecameHot, in(Counting, Probing, Portable), Queued},
    {Tier1Started, in(Queued, HandedBack), Optimizing},
    // A revision may be asked for, and even finished, while the compilation before it runs.
    {Tier1Compiled, in(Optimizing, Optimized), Optimized},
    {Tier1Compiled, in(Queued), Queued},
    {Tier1Failed, in(Optimizing), WithoutTier1},
    {Tier1NeedsCaller, in(Optimizing), HandedBack},
    // Frames of older tier-1 code report these, whatever has become of the method since.
    {GuessesWentStale, ~in(AddingProbes, Queued), Queued},
    {ExitWasLost, ~in(AddingProbes), Queued},
    {AssumptionFailed, in(Optimizing, Optimized), Queued},
    {Invalidated, any, Counting},
};

bool brings_code(TierEvent event) {
  return event == ProbesCompiled || event == Tier1Compiled || event == PortableCodeCame || event == Invalidated;
}

bool is_adding_probes(const vm::MethodState& state) {
  for (const vm::OsrEntry* entry = state.osr_entries; entry; entry = entry->next) {
    if (entry->status.load().state == AddingProbes) return true;
  }
  return state.status.load().state == AddingProbes;
}

// Whether the event's guard holds. If it draws on a budget, `status` pays.
bool passes_guard(TierEvent event, const vm::MethodState& state, vm::TierStatus& status) {
  switch (event) {
    // A method and its OSR entries share a profile. Two compilations would each extend it, and one would be lost.
    case BecameWarm: return !is_adding_probes(state);
    case GuessesWentStale: return status.stale_guesses++ < tuning::max_stale_guesses;
    case ExitWasLost: return status.lost_exits++ < tuning::max_lost_exits;
    // The last of the code that assumes is still compiled again, and then assumes nothing.
    case AssumptionFailed: return status.failed_assumptions++ < tuning::max_failed_assumptions;
    default: return true;
  }
}

}  // namespace

bool TierMachine::advance(TierSubject subject, TierEvent event, const void* code) {
  HUNCH_CHECK(brings_code(event) == (code != nullptr));
  HUNCH_CHECK(!subject.osr_entry || event < PortableCodeCame);
  const std::lock_guard lock(mutex_);
  vm::TierStatus status = subject.status();
  const TierState from = status.state;
  const Transition* transition = std::ranges::find_if(
      transitions, [&](const Transition& row) { return row.event == event && (row.from & in(from)) != 0; });
  if (transition == std::end(transitions) || !passes_guard(event, *subject.method_state, status)) return false;
  status.state = transition->to;
  subject.status() = status;
  if (code) (subject.osr_entry ? subject.osr_entry->code : subject.method_state->method->entry) = code;
  return status.state != from;
}

vm::OsrEntry& TierMachine::osr_entry(vm::MethodState& state, const vm::Code& source, uint32_t il_offset) {
  const std::lock_guard lock(mutex_);
  for (vm::OsrEntry* entry = state.osr_entries; entry; entry = entry->next) {
    if (entry->il_offset == il_offset && entry->source == &source) return *entry;
  }
  state.osr_entries = state.method->context().make<vm::OsrEntry>(nullptr, il_offset, &source, state.osr_entries);
  return *state.osr_entries;
}

void TierMachine::drop_osr_entries(vm::MethodState& state) {
  const std::lock_guard lock(mutex_);
  for (; state.osr_entries; state.osr_entries = state.osr_entries->next) state.osr_entries->is_dropped = true;
}

}  // namespace hunch::runtime
