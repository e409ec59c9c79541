#include "runtime/tiering/tiering.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <optional>
#include <utility>

#include "base/memory_reserve.h"
#include "base/result.h"
#include "jit/codegen/macro_assembler.h"
#include "jit/compiler.h"
#include "runtime/corelib/native_table.h"
#include "runtime/image/loaded_image.h"
#include "runtime/profiles/loaded_profile.h"
#include "runtime/profiles/profile_saver.h"
#include "runtime/tiering/bisection.h"
#include "vm/code/side_exit.h"
#include "vm/exceptions/exceptions.h"
#include "vm/failure.h"
#include "vm/frames/tail_calls.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/object.h"
#include "vm/profile/miss_counter.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {

using vm::Tier;

constexpr uint32_t max_revisions = 3;
// An exit that is taken this often was a bad bet. A method that has lost a few such bets makes no more.
constexpr uint32_t exits_to_lose = 8;
constexpr uint32_t max_lost_exits = 2;

// While the program starts up, a method must use up its counters this many times to move on. Tier 1 takes about a
// millisecond, which only thousands of calls repay.
constexpr uint32_t startup_heat_to_probe = 3;
constexpr uint32_t startup_heat_to_optimize = 40;

// Tier 1 can do better than an image, since it knows which classes are initialised and what their statics hold. It
// takes a method over once that has run about this many instructions, which is a few times what compiling it costs.
constexpr float image_instructions_until_hot = 3e7F;
constexpr float least_instructions_per_call = 30;

namespace {

// The right to compile a method with probes. Two such compilations at once would each make a profile, and lose one.
class ProbingTurn {
 public:
  explicit ProbingTurn(vm::MethodState& state) : state_(state), is_ours_(!state.is_getting_probes.exchange(true)) {}
  ProbingTurn(const ProbingTurn&) = delete;
  ProbingTurn& operator=(const ProbingTurn&) = delete;
  ~ProbingTurn() {
    if (is_ours_) state_.is_getting_probes = false;
  }

  explicit operator bool() const { return is_ours_; }

 private:
  vm::MethodState& state_;
  bool is_ours_;
};

// Names the method in the report of a crash.
class CompilingScope {
 public:
  explicit CompilingScope(const vm::Method* method) {
    if (thread_) outer_ = std::exchange(thread_->details().compiling, method);
  }
  CompilingScope(const CompilingScope&) = delete;
  CompilingScope& operator=(const CompilingScope&) = delete;
  ~CompilingScope() {
    if (thread_) thread_->details().compiling = outer_;
  }

 private:
  vm::Thread* thread_ = vm::Thread::current_or_null();
  const vm::Method* outer_ = nullptr;
};

jit::Unit continuation_of(const vm::SideExit& exit) {
  return {exit.method, Tier::Optimized, false, vm::EntryKind::Continuation, exit.il_offset, {}, &exit};
}

// The C++ exception being handled, as a reason to give up. One that ends the program's call is thrown on.
vm::Failure caught_failure() {
  try {
    throw;
  } catch (const vm::Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return {vm::FailureKind::OutOfMemory, "out of memory"};
  } catch (const vm::PendingException&) {
    if (vm::abort_reason() != vm::AbortReason::None) throw;
    const vm::ManagedScope managed;
    return {vm::FailureKind::FileLoad, "loading threw " + vm::take_pending_exception()->type->full_name()};
  }
}

}  // namespace

Tiering::Tiering(vm::World& world, const Options& options)
    : world_(world),
      options_(options),
      is_stressed_(options.stress_tiering || options.stress_guards),
      thresholds_(is_stressed_ ? Thresholds{1, 4, 3, 10} : Thresholds{30, 400, 1000, 4000}),
      reports_(options),
      queue_(world, [this](const CompileRequest& request) { optimize(request); }) {
  jit::install_stubs(services_);
  world.code = &services_;
  world.compile_stub = services_.stubs.compile;
  if (!options.saved_profile_path.empty()) profile_saver_ = std::make_unique<ProfileSaver>(options.saved_profile_path);
  const std::string& path = options.profile_path;
  const bool is_yet_to_be_saved = path == options.saved_profile_path && access(path.c_str(), F_OK) != 0;
  if (!path.empty() && !is_yet_to_be_saved) loaded_profile_ = LoadedProfile::open(world, path);
}

Tiering::~Tiering() = default;

// The other choices ask for code of another kind, or need to see every method compiled.
void Tiering::open_image() {
  const bool allows_image =
      options_.tier_policy == TierPolicy::Tiered && !options_.no_gdv && !options_.stress_guards && !profile_saver_;
  if (allows_image && !options_.image_path.empty()) image_ = LoadedImage::open(world_, options_.image_path);
}

ImageSummary Tiering::save_image() {
  if (!loaded_profile_) throw Error{"an image needs a profile, to say which methods run"};
  return precompile(world_, *loaded_profile_, options_.saved_image_path, [&](const jit::Unit& unit) {
    state_of(unit.method);
    return run_compiler(unit);
  });
}

void Tiering::finish() {
  queue_.stop();
  try {
    if (profile_saver_) profile_saver_->save(world_, loaded_profile_.get());
  } catch (const Error& error) {
    fmt::print(stderr, "hunch: the profile was not saved: {}\n", error.reason);
  }
  if (!options_.stats) return;
  reports_.print_statistics();
  if (loaded_profile_) fmt::print(stderr, "{}\n", loaded_profile_->describe_use());
  if (image_) fmt::print(stderr, "{}\n", image_->describe_use());
}

jit::Compilation Tiering::run_compiler(const jit::Unit& unit) {
  const vm::NativeScope lets_collections_run;
  const CompilingScope compiling(unit.method);
  jit::CompileOptions options = reports_.begin(unit);
  options.guess_policy = {!options_.no_gdv, options_.stress_guards ? &guard_spoiling_counter_ : nullptr};
  options.is_relocatable = !options_.saved_image_path.empty();
  if (image_ && unit.exit) options.links = image_->links_for(unit.exit->frozen_graph);
  vm::MethodState* state = unit.method->state.load();
  if (state && !options.is_relocatable && unit.entry_kind == vm::EntryKind::Method && state->revisions < max_revisions)
    options.guess_policy.revisable = state;
  if (state && !options_.no_gdv && state->lost_exits < max_lost_exits) {
    using enum jit::ExitPolicy;
    options.guess_policy.exits = options_.stress_guards ? All : is_stressed_ ? Unproven : Proven;
  }
  const auto start = std::chrono::steady_clock::now();
  jit::Compilation compilation{};
  vm::with_ample_stack([&] { compilation = jit::compile(unit, options); });
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
  reports_.record(unit, compilation, time);
  if (profile_saver_) profile_saver_->note_compiled(unit);
  const int64_t il_size = unit.method->body() ? std::ssize(unit.method->body()->il) : 0;
  services_.compiled.add(il_size, time);
  if (vm::Thread* thread = vm::Thread::current_or_null()) thread->details().compiled.add(il_size, time);
  return compilation;
}

const void* Tiering::compile(const jit::Unit& unit) {
  const jit::Compilation compilation = run_compiler(unit);
  compile_filters(*compilation.code);
  for (const jit::ExitNote& exit : compilation.exits) {
    if (exit.must_not_fail) exit.record->code = compile(continuation_of(*exit.record));
  }
  vm::go_to_managed_code();  // The caller is about to offer this code to other threads.
  return compilation.code->start;
}

void Tiering::compile_filters(const vm::Code& code) {
  for (const vm::CodeRegion& region : code.regions) {
    if (vm::Filter* filter = region.filter) {
      filter->code = compile(
          {filter->method, Tier::Baseline, false, vm::EntryKind::Filter, filter->il_offset, filter->variable_offsets});
    }
  }
}

// Null if the image has no code for it.
const void* Tiering::bind_from_image(vm::Method* method) {
  const vm::NativeScope lets_collections_run;
  vm::MethodState& state = state_of(method);
  const vm::Code* code = nullptr;
  vm::with_ample_stack([&] { code = image_->bind(method); });
  if (!code) return nullptr;
  try {
    compile_filters(*code);
  } catch (const vm::Failure&) {
    return nullptr;  // The filter may be an inlined method's, which the compiler will leave out.
  }
  reports_.record_bound(*code);
  if (code->tier == Tier::Optimized && !is_stressed_) {
    const float calls =
        image_instructions_until_hot / std::max(state.instructions_per_call.load(), least_instructions_per_call);
    state.calls_left.store(std::max(static_cast<int32_t>(calls), 1), std::memory_order_relaxed);
    state.heat.store(startup_heat_to_optimize, std::memory_order_relaxed);
  }
  vm::go_to_managed_code();
  return code->start;
}

// Null if the compiler gives up.
const void* Tiering::try_compile(const jit::Unit& unit, std::atomic<bool>* is_handed_back) {
  try {
    return compile(unit);
  } catch (...) {
    const MemoryReserveScope for_the_report;
    const vm::Failure failure = caught_failure();
    if (failure.is_provisional && is_handed_back) {
      *is_handed_back = true;
    } else {
      reports_.record_failure(unit, failure.message);
    }
    return nullptr;
  }
}

const void* Tiering::compile_first(vm::Method* method) {
  if (const void* code = image_ ? bind_from_image(method) : nullptr) return code;
  const jit::Unit unit = first_unit(method);
  if (unit.tier == Tier::Baseline) return compile(unit);
  try {
    return compile(unit);
  } catch (...) {
    const vm::Failure failure = caught_failure();
    const void* code = compile({method, Tier::Baseline});  // If this fails too, the method is at fault.
    reports_.record_failure(unit, failure.message);
    return code;
  }
}

jit::Unit Tiering::first_unit(vm::Method* method) {
  if (method->is_no_optimization() || options_.tier_policy == TierPolicy::Tier0Only) return {method, Tier::Baseline};
  if (options_.tier_policy == TierPolicy::Tier1Only)
    return {method, admit_to_tier1(method) ? Tier::Optimized : Tier::Baseline};

  state_of(method);
  return {method, Tier::Baseline, true};
}

vm::MethodState& Tiering::state_of(vm::Method* method) const {
  vm::MethodState* known = method->state.load();
  if (known) return *known;
  auto* made =
      method->context().make<vm::MethodState>(method, thresholds_.calls_until_warm, thresholds_.iterations_until_warm);
  return method->state.compare_exchange_strong(known, made) ? *made : *known;
}

void Tiering::restore_profile(vm::Method* method) {
  const SavedMethod* record = loaded_profile_ ? loaded_profile_->record_of(method) : nullptr;
  if (!record || record->probes.empty()) return;
  vm::MethodState& state = state_of(method);
  const vm::MethodProfile* none = nullptr;
  if (!state.profile) state.profile.compare_exchange_strong(none, loaded_profile_->restore(method, *record));
}

bool Tiering::was_saved_as(vm::Method* method, uint8_t heat) {
  if (!loaded_profile_) return false;
  const vm::NativeScope lets_collections_run;
  const SavedMethod* record = loaded_profile_->record_of(method);
  return record && (record->heat & heat) != 0;
}

const void* Tiering::code_for(vm::Method* method) {
  const void* entry = method->entry.load(std::memory_order_acquire);
  if (entry != services_.stubs.compile) return entry;
  startup_.note_first_call();
  // Threads that race here each compile, rather than wait for one that may be waiting for them.
  const void* code = compile_first(method);
  return method->entry.compare_exchange_strong(entry, code) ? code : entry;
}

void Tiering::note_unresolved(vm::Method* method) {
  const std::lock_guard lock(unresolved_mutex_);
  if (std::ranges::find(unresolved_, method) == unresolved_.end()) unresolved_.push_back(method);
}

void Tiering::retry_unresolved() {
  const std::lock_guard lock(unresolved_mutex_);
  for (vm::Method* method : std::exchange(unresolved_, {})) {
    if (vm::MethodState* state = method->state.load()) state->requested_tier = Tier::Baseline;
    method->entry = services_.stubs.compile;
  }
}

void Tiering::forget_dead_methods() {
  queue_.drop_dead();
  const std::lock_guard lock(unresolved_mutex_);
  std::erase_if(unresolved_, [](const vm::Method* method) { return method->context().is_dead(); });
}

const void* Tiering::compile_relay(const vm::TailCallRelay& relay) {
  return compile({relay.method, Tier::Baseline, false, vm::EntryKind::Relay, relay.il_offset});
}

const void* Tiering::make_callback_thunk(const vm::Callback* callback) {
  return jit::emit_callback_thunk(services_, callback);
}

vm::NativeBinding Tiering::find_native(vm::Method* method) {
  const Native* native = runtime::find_native(method);
  return native ? vm::NativeBinding{native->function, native->is_leaf} : vm::NativeBinding{};
}

// A saved profile is for start-up above all, so a run that saves one does not wait.
bool Tiering::must_wait(uint32_t heat, uint32_t heat_at_startup) const {
  return heat < heat_at_startup && !is_stressed_ && !profile_saver_ && startup_.is_starting_up();
}

void Tiering::method_is_hot(vm::MethodState& state) {
  state.calls_left.store(thresholds_.calls_until_hot, std::memory_order_relaxed);
  const uint32_t heat = state.heat.fetch_add(1, std::memory_order_relaxed) + 1;
  Tier tier = state.requested_tier;
  if (tier == Tier::Baseline && was_saved_as(state.method, SavedMethod::was_hot)) {
    if (state.requested_tier.compare_exchange_strong(tier, Tier::Optimized)) request({&state, nullptr});
    return;
  }
  if (must_wait(heat, tier == Tier::Baseline ? startup_heat_to_probe : startup_heat_to_optimize)) return;
  if (tier == Tier::Baseline) return add_probes(state);
  if (state.is_handed_back.exchange(false)) return optimize({&state, nullptr});
  // Other threads run the first code while one compiles the probes, and what they count there is no profile.
  const vm::Code* current = services_.space.find(reinterpret_cast<uintptr_t>(state.method->entry.load()));
  if (!current || current->tier != Tier::Probing) return;
  if (state.requested_tier.exchange(Tier::Optimized) == Tier::Probing) request({&state, nullptr});
}

void Tiering::add_probes(vm::MethodState& state) {
  const ProbingTurn turn(state);
  Tier tier = Tier::Baseline;
  if (!turn || !state.requested_tier.compare_exchange_strong(tier, Tier::Probing)) return;
  const void* code = try_compile({state.method, Tier::Probing, true});
  if (!code) return;
  state.calls_left.store(thresholds_.calls_until_hot, std::memory_order_relaxed);
  state.iterations_left.store(thresholds_.iterations_until_hot, std::memory_order_relaxed);
  state.method->entry = code;
}

const void* Tiering::loop_is_hot(vm::MethodState& state, const vm::Code& running, uint32_t il_offset) {
  state.iterations_left.store(thresholds_.iterations_until_hot, std::memory_order_relaxed);
  const bool is_known_hot = running.tier == Tier::Baseline && was_saved_as(state.method, SavedMethod::had_hot_loop);
  const bool probes_next = running.tier == Tier::Baseline && !is_known_hot;
  const uint32_t heat = state.heat.fetch_add(1, std::memory_order_relaxed) + 1;
  if (!is_known_hot && must_wait(heat, probes_next ? startup_heat_to_probe : startup_heat_to_optimize)) return nullptr;
  // If the method is called again, that call moves the whole of it up.
  if (state.requested_tier.load() != Tier::Optimized) state.calls_left.store(0, std::memory_order_relaxed);

  std::optional<ProbingTurn> turn;
  std::unique_lock lock(loop_entries_mutex_);
  vm::LoopEntry* entry = state.loop_entries;
  while (entry && (entry->il_offset != il_offset || entry->source != &running)) entry = entry->next;
  if (!entry) {
    if (probes_next && !turn.emplace(state)) return nullptr;
    entry = state.loop_entries =
        state.method->context().make<vm::LoopEntry>(nullptr, il_offset, &running, state.loop_entries);
    lock.unlock();
    if (probes_next) {
      entry->code =
          try_compile({state.method, Tier::Probing, true, vm::EntryKind::Loop, il_offset, running.variable_offsets});
    } else {
      request({&state, entry});
    }
  } else if (entry->is_handed_back.exchange(false)) {
    lock.unlock();
    optimize({&state, entry});
  }
  return entry->code.load(std::memory_order_acquire) ? entry : nullptr;
}

void Tiering::guess_missed(vm::MissCounter& counter, const void* target) {
  vm::MethodState& state = *counter.compiled;
  if (!counter.take_sample(target, is_stressed_) || state.revisions >= max_revisions ||
      state.awaits_revision.exchange(true))
    return;
  state.revisions++;
  request({&state, nullptr});
}

void Tiering::take_side_exit(vm::SideExit& exit) {
  if (!exit.code.load(std::memory_order_acquire)) {
    const void* code = try_compile(continuation_of(exit));
    // There is no other code to finish the call with. The next call that comes this way tries again.
    if (!code) vm::fail(vm::FailureKind::OutOfMemory, "The rest of an optimised method could not be compiled.");
    exit.code = code;
  }
  if (exit.times_taken.load(std::memory_order_relaxed) >= exits_to_lose) return;
  // No later compilation, of any method that inlines this place, will put an exit here.
  exit.profile_count->fetch_add(1, std::memory_order_relaxed);
  const MemoryReserveScope must_go_on;
  const uint32_t times_taken = ++exit.times_taken;
  if (times_taken == 1) reports_.record_exit_taken(continuation_of(exit));
  vm::MethodState& state = *exit.method->state.load();
  if (times_taken != exits_to_lose || !exit.is_revisable || state.lost_exits >= max_lost_exits) return;
  state.lost_exits++;
  if (!state.awaits_revision.exchange(true)) request({&state, nullptr});
}

void Tiering::request(const CompileRequest& request) {
  if (is_stressed_ || !queue_.push(request)) optimize(request);
}

void Tiering::optimize(const CompileRequest& request) {
  vm::MethodState& state = *request.state;
  if (!admit_to_tier1(state.method)) return;
  if (vm::LoopEntry* loop = request.loop) {
    loop->code = try_compile(
        {state.method, Tier::Optimized, false, vm::EntryKind::Loop, loop->il_offset, loop->source->variable_offsets},
        &loop->is_handed_back);
    return;
  }
  state.awaits_revision = false;
  if (const void* code = try_compile({state.method, Tier::Optimized}, &state.is_handed_back))
    state.method->entry = code;
}

}  // namespace hunch::runtime
