#include "runtime/tiering/tiering.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/os_code.h"
#include "base/os_limits.h"
#include "base/result.h"
#include "jit/codegen/stubs.h"
#include "runtime/corelib/native_table.h"
#include "runtime/tiering/bisection.h"
#include "runtime/tiering/saved_work.h"
#include "vm/failure.h"
#include "vm/frames/tail_calls.h"
#include "vm/jit_interface/debugging.h"
#include "vm/loader/debugger.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/substitution.h"
#include "vm/types/type.h"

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
    unit.expects_debugger = entry->source->has_step_points || unit.method->world().debugger != nullptr;
    if (unit.expects_debugger || vm::may_have_symbols(unit.method)) unit.droppable_entry = entry;
  }
  return unit;
}

}  // namespace

Tiering::Tiering(vm::World& world, const Options& options)
    : world_(world),
      options_(options),
      is_stressed_(options.hurries_tiers()),
      thresholds_(is_stressed_ ? tuning::stress_thresholds : tuning::usual_thresholds),
      reports_(world, options),
      saved_(std::make_unique<SavedWork>(world, options)),
      compiler_(options, reports_, *saved_, services_, direct_calls_),
      queue_(world, [this](Job job, TierSubject subject) { serve(job, subject); }) {
  jit::install_stubs(services_);
  reports_.record_stubs(services_);
  world.code = &services_;
  world.compile_stub = services_.stubs.compile;
  world.resolve_stub = services_.stubs.resolve;
  world.before_first_instance = [](vm::Type* type) { type->world().code->hierarchy.add(type); };
  if (options.stress_invalidation) invalidator_.emplace(services_.hierarchy);
}

Tiering::~Tiering() = default;

void Tiering::open_images() {
  saved_->open_images(world_, options_);
  const std::span<const uint32_t> calls = saved_->earlier_first_calls();
  if (calls.size() < tuning::least_methods_to_bind_ahead || os::processor_count() == 1) return;
  early_binder_ = std::make_unique<EarlyBinder>(
      world_, saved_->images, calls, [this](vm::Method* method) -> vm::MethodState& { return state_of(method); });
}

ImageSummary Tiering::save_image() {
  if (!saved_->profile) throw Error{"an image needs a profile, to say which methods run"};
  return precompile(world_, *saved_->profile, options_.saved_image_path, options_.saves_library_image,
                    [&](const jit::Unit& unit) {
                      state_of(unit.method);
                      return compiler_.compile_whole(unit);
                    });
}

void Tiering::close_cache() {
  if (saved_->cache) saved_->cache->close();
}

void Tiering::finish() {
  invalidator_.reset();
  if (early_binder_) early_binder_->stop();
  queue_.stop();
  close_cache();
  saved_->save_profile(world_);
  if (!options_.stats) return;
  reports_.print_statistics(services_.hierarchy.failure_count());
  saved_->print_statistics();
  if (early_binder_) fmt::print(stderr, "bound ahead: {} methods\n", early_binder_->bound_count());
}

vm::MethodState& Tiering::state_of(vm::Method* method) const {
  vm::MethodState* known = method->state.load();
  if (known) return *known;
  auto* made =
      method->context().make<vm::MethodState>(method, thresholds_.calls_until_warm, thresholds_.iterations_until_warm);
  return method->state.compare_exchange_strong(known, made) ? *made : *known;
}

void Tiering::restore_profile(vm::Method* method) {
  if (const vm::MethodState* state = method->state.load(); state && state->profile) return;
  const vm::MethodProfile* none = nullptr;
  if (const vm::MethodProfile* profile = saved_->restore_profile(method))
    state_of(method).profile.compare_exchange_strong(none, profile);
}

const void* Tiering::code_for(vm::Method* method) {
  const void* entry = method->entry.load(std::memory_order_acquire);
  if (entry != services_.stubs.compile) return entry;
  startup_.note_first_call();
  // Threads that race here each compile, rather than wait for one that may be waiting for them.
  const void* code = compile_first(method);
  if (!method->entry.compare_exchange_strong(entry, code)) return entry;
  aim_calls_at(method);
  if (!hides_from_debugger(code)) return code;
  start_over({method->state.load()}, method);
  return method->entry;
}

const void* Tiering::compile_first(vm::Method* method) {
  const bool would_cache = saved_->would_cache(method);
  if (would_cache) saved_->cache->note_first_call(method);
  if (!saved_->images.empty() && can_be_saved(method)) {
    if (const void* code = take_saved(state_of(method), Tier::Baseline)) return code;
  }
  jit::Unit unit = first_unit(method);
  if (would_cache) unit.portability = jit::Portability::WhileRunning;
  return compiler_.compile_or_fall_back(unit);
}

// Null if no image has such code.
const void* Tiering::take_saved(vm::MethodState& state, Tier least_tier) {
  if (world_.debugger != nullptr) return nullptr;
  const vm::SavedCode bound = compiler_.bind_saved(state.method, least_tier);
  if (!bound.code) return nullptr;
  if (bound.code->tier == Tier::Optimized) {
    state.has_portable_code = true;
    if (!bound.is_for_any_program) install_portable_code(state, bound.code->start);
  }
  return bound.code->start;
}

jit::Unit Tiering::first_unit(vm::Method* method) {
  if (method->is_no_optimization() || options_.tier_policy == TierPolicy::Tier0Only) return {method, Tier::Baseline};
  if (options_.tier_policy == TierPolicy::Tier1Only)
    return {method, !vm::is_being_debugged(method) && admit_to_tier1(method) ? Tier::Optimized : Tier::Baseline};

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
    direct_calls_.note_new_entry(method);
    direct_calls_.catch_up();
    // Unlike a slower version, the old code is now wrong.
    std::ignore = os::synchronize_all_processors();
  }
}

void Tiering::forget_dead_methods() {
  queue_.drop_dead();
  const std::lock_guard lock(unresolved_mutex_);
  std::erase_if(unresolved_, [](const vm::Method* method) { return method->context().is_dead(); });
}

void Tiering::fill_slot(vm::Type* type, uint32_t slot, vm::Method* target) {
  direct_calls_.add(type->vtable[slot], type->context(), target);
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
bool Tiering::is_starting_up() const { return !is_stressed_ && !saved_->saver && startup_.is_starting_up(); }

bool Tiering::must_wait_for_probes(const vm::MethodState& state, uint32_t heat) {
  if (heat < tuning::startup_heat_to_probe && is_starting_up()) return true;
  const bool is_rationed = heat < tuning::heat_to_exceed_ration && !is_stressed_ && !saved_->saver &&
                           !state.status.load().is_warm() && vm::Variants::of(state.method);
  return is_rationed && !ration_.take();
}

void Tiering::method_is_hot(vm::MethodState& state) {
  state.calls_left.store(thresholds_.calls_until_hot, std::memory_order_relaxed);
  if (vm::Debugger* debugger = world_.debugger; debugger && debugger->is_debugging(state.method))
    return debugger->note_callers();
  const uint32_t heat = state.heat.fetch_add(1, std::memory_order_relaxed) + 1;
  const TierState now = state.status.load().state;
  // If the probes were handed back meanwhile, moving up from here would skip them.
  if (now == TierState::AddingProbes) return;
  const bool is_counting = now == TierState::Counting;
  if (is_counting && heat <= tuning::startup_heat_to_probe && !state.has_portable_code && !saved_->images.empty() &&
      can_be_saved(state.method)) {
    // At its first call, saved tier-1 code may have guessed at an assembly that had not loaded.
    const vm::ManagedCodeBan ban;
    if (take_saved(state, Tier::Optimized) && state.status.load().state == TierState::Portable) return;
  }
  if (now == TierState::Portable || (is_counting && saved_->knows_as(state.method, SavedMethod::was_hot))) {
    return move_up({&state}, false);
  }
  if (is_counting && must_wait_for_probes(state, heat)) return;
  if (is_starting_up()) {
    move_up_at_start({&state}, is_counting, heat);
  } else {
    move_up({&state}, is_counting);
  }
}

const void* Tiering::loop_is_hot(vm::MethodState& state, const vm::Code& running, uint32_t il_offset) {
  state.iterations_left.store(thresholds_.iterations_until_hot, std::memory_order_relaxed);
  if (hides_from_debugger(running.start)) return leave_loop(state, running, il_offset);
  if (vm::is_being_debugged(state.method)) {
    state.iterations_left.store(tuning::iterations_while_debugged, std::memory_order_relaxed);
    return nullptr;
  }
  const uint32_t heat = state.heat.fetch_add(1, std::memory_order_relaxed) + 1;
  const bool is_counting = running.tier == Tier::Baseline;
  const bool is_known_hot = is_counting && saved_->knows_as(state.method, SavedMethod::had_hot_loop);
  const bool probes_next = is_counting && !is_known_hot;
  const bool is_at_start = !is_known_hot && is_starting_up();
  if (probes_next && must_wait_for_probes(state, heat)) return nullptr;
  if (is_at_start && heat < tuning::startup_heat_to_probe) return nullptr;
  // If the method is called again, that call moves the whole of it up.
  if (state.status.load().state < TierState::Portable) state.calls_left.store(0, std::memory_order_relaxed);
  if (is_at_start && !probes_next && heat < tuning::startup_heat_to_optimize) return nullptr;

  vm::OsrEntry& entry = machine_.osr_entry(state, running, il_offset);
  if (is_at_start) {
    move_up_at_start({&state, &entry}, probes_next, heat);
  } else {
    move_up({&state, &entry}, probes_next);
  }
  return entry.code.load(std::memory_order_acquire) ? &entry : nullptr;
}

// Old code goes on counting whatever the state, and in most that calls for nothing.
void Tiering::move_up(TierSubject subject, bool probes_next) {
  const TierState state = subject.state();
  if (probes_next) {
    if (state == TierState::Counting && machine_.advance(subject, BecameWarm)) add_probes(subject);
  } else if (state == TierState::Counting || state == TierState::Probing || state == TierState::Portable) {
    request_tier1(subject, BecameHot);
  } else if (state == TierState::HandedBack) {
    optimize(subject);
  }
}

// Most of what looks hot now is about to go cold, so the caller compiles nothing unless it goes on. But the next run
// will start in the same way.
void Tiering::move_up_at_start(TierSubject subject, bool probes_next, uint32_t heat) {
  uint32_t heat_to_move = tuning::startup_heat_to_optimize;
  if (!subject.osr_entry && subject.state() == TierState::Probing &&
      saved_->would_cache(subject.method_state->method)) {
    if (!subject.method_state->has_portable_code) request_portable_code(*subject.method_state);
    heat_to_move = tuning::startup_heat_to_overtake;
  }
  if (heat >= heat_to_move) return move_up(subject, probes_next);
  // The library's tier-1 code is good enough until then.
  if (subject.method_state->has_portable_code && !subject.osr_entry) return;
  if (probes_next && heat >= tuning::startup_heat_to_probe && machine_.advance(subject, BecameWarm))
    request(Job::Probes, subject);
}

void Tiering::install(TierSubject subject, TierEvent event, const void* code) {
  vm::Method* method = subject.method_state->method;
  if (code && hides_from_debugger(code)) return start_over(subject, method);
  machine_.advance(subject, event, code);
  if (code && !subject.osr_entry) aim_calls_at(method);
  // A debugger's review may have passed the method just before.
  if (code && hides_from_debugger(code)) start_over(subject, method);
}

void Tiering::aim_calls_at(const vm::Method* method) {
  direct_calls_.note_new_entry(method);
  if (!queue_.has_backlog()) direct_calls_.catch_up();
}

void Tiering::request(Job job, TierSubject subject) {
  if (is_stressed_ || !queue_.push(job, subject)) serve(job, subject);
}

void Tiering::serve(Job job, TierSubject subject) {
  switch (job) {
    case Job::Probes: add_probes(subject); break;
    case Job::Tier1: optimize(subject); break;
    case Job::Portable: make_portable_code(*subject.method_state); break;
  }
  if (!queue_.has_backlog()) direct_calls_.catch_up();
}

void Tiering::add_probes(TierSubject subject) {
  const auto [code, needs_caller] = try_compile(subject, Tier::Probing, ProbesFailed);
  if (code && !subject.osr_entry) {
    subject.method_state->has_portable_code = false;  // Any that it has is not for this program.
    direct_calls_.aim_ahead(subject.method_state->method, code);
    // Other threads ran the first code meanwhile, and what they counted there is no profile.
    subject.method_state->calls_left.store(thresholds_.calls_until_hot, std::memory_order_relaxed);
    subject.method_state->iterations_left.store(thresholds_.iterations_until_hot, std::memory_order_relaxed);
  }
  install(subject, code ? ProbesCompiled : needs_caller ? ProbesNeedCaller : ProbesFailed, code);
}

void Tiering::request_tier1(TierSubject subject, TierEvent reason) {
  if (machine_.advance(subject, reason)) request(Job::Tier1, subject);
}

void Tiering::optimize(TierSubject subject) {
  if (!machine_.advance(subject, Tier1Started)) return;
  vm::MethodState& state = *subject.method_state;
  const auto [code, needs_caller] =
      admit_to_tier1(state.method) ? try_compile(subject, Tier::Optimized, Tier1Failed) : UnitCompiler::Attempt{};
  install(subject, code ? Tier1Compiled : needs_caller ? Tier1NeedsCaller : Tier1Failed, code);
  const vm::TierStatus status = state.status;
  const bool is_saved_code_wrong = status.stale_guesses + status.lost_exits > 0;
  if (code && !subject.osr_entry && (!state.has_portable_code || is_saved_code_wrong) &&
      compiler_.optimized_size_in_bytes() < tuning::max_optimized_size_for_twins_in_bytes &&
      saved_->would_cache(state.method))
    request_portable_code(state);
}

void Tiering::request_portable_code(vm::MethodState& state) {
  state.has_portable_code = true;
  request(Job::Portable, {&state});
}

void Tiering::make_portable_code(vm::MethodState& state) {
  const jit::Unit unit{
      .method = state.method, .tier = Tier::Optimized, .counts = true, .portability = jit::Portability::WhileRunning};
  const void* code = compiler_.try_compile(unit).code;
  if (code && state.status.load().state == TierState::Probing) install_portable_code(state, code);
}

void Tiering::install_portable_code(vm::MethodState& state, const void* code) {
  const float calls = tuning::portable_instructions_until_hot /
                      std::max(state.instructions_per_call.load(), tuning::least_instructions_per_call);
  if (!is_stressed_) state.calls_left.store(std::max(static_cast<int32_t>(calls), 1), std::memory_order_relaxed);
  install({&state}, PortableCodeCame, code);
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

}  // namespace hunch::runtime
