#include "runtime/tiering/tiering.h"

#include <algorithm>
#include <utility>

#include "base/memory_reserve.h"
#include "base/result.h"
#include "jit/codegen/stubs.h"
#include "runtime/corelib/native_table.h"
#include "runtime/tiering/bisection.h"
#include "runtime/tiering/saved_work.h"
#include "vm/code/side_exit.h"
#include "vm/failure.h"
#include "vm/frames/tail_calls.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/method.h"

namespace hunch::runtime {

using vm::Tier;
using vm::TierState;
using enum TierEvent;

namespace {

jit::Unit unit_for(TierSubject subject, Tier tier) {
  jit::Unit unit{subject.method_state->method, tier, tier == Tier::Probing};
  if (const vm::OsrEntry* entry = subject.osr_entry) {
    unit.entry_kind = vm::EntryKind::Osr;
    unit.il_offset = entry->il_offset;
    unit.variable_offsets = entry->source->variable_offsets;
  }
  return unit;
}

}  // namespace

Tiering::Tiering(vm::World& world, const Options& options)
    : world_(world),
      options_(options),
      is_stressed_(options.stress_tiering || options.stress_guards),
      thresholds_(is_stressed_ ? tuning::stress_thresholds : tuning::usual_thresholds),
      reports_(options),
      saved_(std::make_unique<SavedWork>(world, options)),
      compiler_(options, reports_, *saved_, services_.compiled),
      queue_(world, [this](TierSubject subject) { optimize(subject); }) {
  jit::install_stubs(services_);
  world.code = &services_;
  world.compile_stub = services_.stubs.compile;
}

Tiering::~Tiering() = default;

void Tiering::open_image() { saved_->open_image(world_, options_); }

ImageSummary Tiering::save_image() {
  if (!saved_->profile) throw Error{"an image needs a profile, to say which methods run"};
  return precompile(world_, *saved_->profile, options_.saved_image_path, [&](const jit::Unit& unit) {
    state_of(unit.method);
    return compiler_.run_jit(unit);
  });
}

void Tiering::finish() {
  queue_.stop();
  saved_->save_profile(world_);
  if (!options_.stats) return;
  reports_.print_statistics();
  saved_->print_statistics();
}

vm::MethodState& Tiering::state_of(vm::Method* method) const {
  vm::MethodState* known = method->state.load();
  if (known) return *known;
  auto* made =
      method->context().make<vm::MethodState>(method, thresholds_.calls_until_warm, thresholds_.iterations_until_warm);
  return method->state.compare_exchange_strong(known, made) ? *made : *known;
}

void Tiering::restore_profile(vm::Method* method) {
  const SavedMethod* record = saved_->profile ? saved_->profile->record_of(method) : nullptr;
  if (!record || record->probes.empty()) return;
  vm::MethodState& state = state_of(method);
  const vm::MethodProfile* none = nullptr;
  if (!state.profile) state.profile.compare_exchange_strong(none, saved_->profile->restore(method, *record));
}

const void* Tiering::code_for(vm::Method* method) {
  const void* entry = method->entry.load(std::memory_order_acquire);
  if (entry != services_.stubs.compile) return entry;
  startup_.note_first_call();
  // Threads that race here each compile, rather than wait for one that may be waiting for them.
  const void* code = compile_first(method);
  return method->entry.compare_exchange_strong(entry, code) ? code : entry;
}

const void* Tiering::compile_first(vm::Method* method) {
  if (const void* code = saved_->image ? take_from_image(method) : nullptr) return code;
  return compiler_.compile_or_fall_back(first_unit(method));
}

// Null if the image has no code for it.
const void* Tiering::take_from_image(vm::Method* method) {
  vm::MethodState& state = state_of(method);
  const vm::Code* code = compiler_.bind_from_image(method);
  if (!code) return nullptr;
  if (code->tier == Tier::Optimized && !is_stressed_) {
    const float calls = tuning::image_instructions_until_hot /
                        std::max(state.instructions_per_call.load(), tuning::least_instructions_per_call);
    state.calls_left.store(std::max(static_cast<int32_t>(calls), 1), std::memory_order_relaxed);
    state.heat.store(tuning::startup_heat_to_optimize, std::memory_order_relaxed);
  }
  return code->start;
}

jit::Unit Tiering::first_unit(vm::Method* method) {
  if (method->is_no_optimization() || options_.tier_policy == TierPolicy::Tier0Only) return {method, Tier::Baseline};
  if (options_.tier_policy == TierPolicy::Tier1Only)
    return {method, admit_to_tier1(method) ? Tier::Optimized : Tier::Baseline};

  state_of(method);
  return {method, Tier::Baseline, true};
}

void Tiering::note_unresolved(vm::Method* method) {
  const std::lock_guard lock(unresolved_mutex_);
  if (std::ranges::find(unresolved_, method) == unresolved_.end()) unresolved_.push_back(method);
}

void Tiering::retry_unresolved() {
  const std::lock_guard lock(unresolved_mutex_);
  for (vm::Method* method : std::exchange(unresolved_, {})) {
    if (vm::MethodState* state = method->state.load()) {
      machine_.advance({state}, Invalidated, services_.stubs.compile);
    } else {
      method->entry = services_.stubs.compile;
    }
  }
}

void Tiering::forget_dead_methods() {
  queue_.drop_dead();
  const std::lock_guard lock(unresolved_mutex_);
  std::erase_if(unresolved_, [](const vm::Method* method) { return method->context().is_dead(); });
}

const void* Tiering::compile_relay(const vm::TailCallRelay& relay) {
  return compiler_.compile({relay.method, Tier::Baseline, false, vm::EntryKind::Relay, relay.il_offset});
}

const void* Tiering::make_callback_thunk(const vm::Callback* callback) {
  return jit::emit_callback_thunk(services_, callback);
}

vm::NativeBinding Tiering::find_native(vm::Method* method) {
  const Native* native = runtime::find_native(method);
  return native ? vm::NativeBinding{native->function, native->is_leaf} : vm::NativeBinding{};
}

// A saved profile is for start-up above all, so a run that saves one does not wait.
bool Tiering::must_wait(uint32_t heat, bool probes_next) const {
  return heat < (probes_next ? tuning::startup_heat_to_probe : tuning::startup_heat_to_optimize) && !is_stressed_ &&
         !saved_->saver && startup_.is_starting_up();
}

void Tiering::method_is_hot(vm::MethodState& state) {
  state.calls_left.store(thresholds_.calls_until_hot, std::memory_order_relaxed);
  const uint32_t heat = state.heat.fetch_add(1, std::memory_order_relaxed) + 1;
  const bool is_counting = state.status.load().state == TierState::Counting;
  const bool is_known_hot = is_counting && saved_->knows_as(state.method, SavedMethod::was_hot);
  const bool probes_next = is_counting && !is_known_hot;
  if (is_known_hot || !must_wait(heat, probes_next)) move_up({&state}, probes_next);
}

const void* Tiering::loop_is_hot(vm::MethodState& state, const vm::Code& running, uint32_t il_offset) {
  state.iterations_left.store(thresholds_.iterations_until_hot, std::memory_order_relaxed);
  const uint32_t heat = state.heat.fetch_add(1, std::memory_order_relaxed) + 1;
  const bool is_counting = running.tier == Tier::Baseline;
  const bool is_known_hot = is_counting && saved_->knows_as(state.method, SavedMethod::had_hot_loop);
  const bool probes_next = is_counting && !is_known_hot;
  if (!is_known_hot && must_wait(heat, probes_next)) return nullptr;
  // If the method is called again, that call moves the whole of it up.
  if (!state.status.load().is_hot()) state.calls_left.store(0, std::memory_order_relaxed);

  vm::OsrEntry& entry = machine_.osr_entry(state, running, il_offset);
  move_up({&state, &entry}, probes_next);
  return entry.code.load(std::memory_order_acquire) ? &entry : nullptr;
}

// Old code goes on counting whatever the state, and in most that calls for nothing.
void Tiering::move_up(TierSubject subject, bool probes_next) {
  const TierState state = subject.state();
  if (probes_next) {
    if (state == TierState::Counting) add_probes(subject);
  } else if (state == TierState::Counting || state == TierState::Probing) {
    request_tier1(subject, BecameHot);
  } else if (state == TierState::HandedBack) {
    optimize(subject);
  }
}

void Tiering::add_probes(TierSubject subject) {
  if (!machine_.advance(subject, BecameWarm)) return;
  const void* code = try_compile(subject, Tier::Probing, ProbesFailed).code;
  if (code && !subject.osr_entry) {
    // Other threads ran the first code meanwhile, and what they counted there is no profile.
    subject.method_state->calls_left.store(thresholds_.calls_until_hot, std::memory_order_relaxed);
    subject.method_state->iterations_left.store(thresholds_.iterations_until_hot, std::memory_order_relaxed);
  }
  machine_.advance(subject, code ? ProbesCompiled : ProbesFailed, code);
}

void Tiering::request_tier1(TierSubject subject, TierEvent reason) {
  if (machine_.advance(subject, reason) && (is_stressed_ || !queue_.push(subject))) optimize(subject);
}

void Tiering::optimize(TierSubject subject) {
  if (!machine_.advance(subject, Tier1Started)) return;
  const auto [code, needs_caller] = admit_to_tier1(subject.method_state->method)
                                        ? try_compile(subject, Tier::Optimized, Tier1Failed)
                                        : UnitCompiler::Attempt{};
  machine_.advance(subject, code ? Tier1Compiled : needs_caller ? Tier1NeedsCaller : Tier1Failed, code);
}

// An abort must not leave the state saying that a compilation is under way.
UnitCompiler::Attempt Tiering::try_compile(TierSubject subject, Tier tier, TierEvent if_aborted) {
  try {
    return compiler_.try_compile(unit_for(subject, tier));
  } catch (...) {
    machine_.advance(subject, if_aborted);
    throw;
  }
}

void Tiering::guess_missed(vm::MissCounter& counter, const void* target) {
  if (counter.take_sample(target, is_stressed_)) request_tier1({counter.compiled}, GuessesWentStale);
}

void Tiering::take_side_exit(vm::SideExit& exit) {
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
