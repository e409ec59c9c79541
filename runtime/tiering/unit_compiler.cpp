#include "runtime/tiering/unit_compiler.h"

#include <chrono>
#include <utility>

#include "base/memory_reserve.h"
#include "jit/codegen/patch_trial.h"
#include "runtime/tiering/saved_work.h"
#include "runtime/tiering/tuning.h"
#include "vm/code/code_services.h"
#include "vm/code/side_exit.h"
#include "vm/exceptions/exceptions.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/reference_log.h"
#include "vm/loader/world.h"
#include "vm/objects/object.h"
#include "vm/profile/method_state.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {

using vm::Tier;

namespace {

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

jit::Unit continuation_of(const vm::SideExit& exit) {
  return {exit.method, Tier::Optimized, false, vm::EntryKind::Continuation, exit.il_offset, {}, &exit};
}

bool UnitCompiler::may_patch(const jit::Unit& unit) {
  if (unit.tier != Tier::Optimized || unit.portability != jit::Portability::None ||
      unit.method->context().is_collectible())
    return false;
  std::call_once(has_tried_patching_, [&] { can_patch_ = jit::can_patch_code(services_); });
  return can_patch_;
}

jit::CompileOptions UnitCompiler::options_for(const jit::Unit& unit) {
  jit::CompileOptions options = reports_.begin(unit);
  options.guess_policy = {!options_.no_gdv, options_.stress_guards ? &guard_spoiling_counter_ : nullptr};
  options.guess_policy.saves_room = optimized_size_in_bytes_ > tuning::ample_optimized_size_in_bytes;
  options.makes_direct_calls = may_patch(unit);
  options.guess_policy.assumes = may_patch(unit) && !options_.stress_guards;
  options.guess_policy.leaves_any_loop = options_.stress_invalidation;
  if (unit.exit) options.links = saved_.images.links_for(unit.exit->frozen_graph);
  vm::MethodState* state = unit.method->state.load();
  if (!state) return options;
  const vm::TierStatus status = state->status;
  if (status.failed_assumptions >= tuning::max_failed_assumptions) options.guess_policy.assumes = false;
  if (unit.portability == jit::Portability::None && unit.entry_kind == vm::EntryKind::Method &&
      status.stale_guesses < tuning::max_stale_guesses)
    options.guess_policy.revisable = state;
  // A side exit that another input takes would cost a compilation in every run.
  const bool may_exit = unit.portability != jit::Portability::WhileRunning && !options_.saves_library_image;
  if (may_exit && !options_.no_gdv && status.lost_exits < tuning::max_lost_exits) {
    using enum jit::ExitPolicy;
    options.guess_policy.exits = options_.stress_guards ? All : options_.hurries_tiers() ? Unproven : Proven;
  }
  return options;
}

jit::Compilation UnitCompiler::run_jit(const jit::Unit& unit) {
  const vm::NativeScope lets_collections_run;
  const CompilingScope compiling(unit.method);
  const jit::CompileOptions options = options_for(unit);
  const auto start = std::chrono::steady_clock::now();
  jit::Compilation compilation{};
  vm::with_ample_stack([&] { compilation = jit::compile(unit, options); });
  direct_calls_.add(*compilation.code, compilation.direct_calls);
  const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
  reports_.record(unit, compilation, time);
  if (saved_.saver) saved_.saver->note_compiled(unit);
  count(compilation.il_size_in_bytes, time);
  return compilation;
}

void UnitCompiler::count(int64_t il_size_in_bytes, std::chrono::nanoseconds time) {
  services_.compiled.add(il_size_in_bytes, time);
  if (vm::Thread* thread = vm::Thread::current_or_null()) thread->details().compiled.add(il_size_in_bytes, time);
}

CompiledMethod UnitCompiler::compile_whole(const jit::Unit& unit) {
  jit::Compilation compilation = run_jit(unit);
  CompiledMethod compiled{compilation.code, std::move(compilation.relocations), std::move(compilation.assumptions)};
  for (const vm::CodeRegion& region : compiled.code->regions) {
    vm::Filter* filter = region.filter;
    if (!filter) continue;
    compiled.filters.push_back(compile_whole({filter->method, Tier::Baseline, false, vm::EntryKind::Filter,
                                              filter->il_offset, filter->variable_offsets, nullptr, unit.portability}));
    filter->code = compiled.filters.back().code->start;
  }
  for (const jit::ExitNote& exit : compilation.exits) {
    if (exit.must_not_fail) exit.record->code = compile(continuation_of(*exit.record));
  }
  compiled.is_copy = compilation.is_copy;
  compiled.reference_count = unit.method->world().reference_log().size();
  if (unit.portability != jit::Portability::None && unit.tier == Tier::Optimized) compiled.take_profiles();
  return compiled;
}

const void* UnitCompiler::compile(const jit::Unit& unit) {
  CompiledMethod compiled = compile_whole(unit);
  const vm::Code& code = *compiled.code;
  if (code.tier == Tier::Optimized && !unit.method->context().is_collectible())
    optimized_size_in_bytes_ += code.size_in_bytes;
  if (unit.portability == jit::Portability::WhileRunning &&
      (!compiled.is_copy || ++copy_count_ <= tuning::max_saved_copies)) {
    const vm::NativeScope lets_collections_run;
    // Compiling may have bound the very reference that saved code waited for.
    if (code.tier == Tier::Optimized || !saved_.images.has_tier0(unit.method)) saved_.cache->save(std::move(compiled));
  }
  vm::go_to_managed_code();  // The caller is about to offer this code to other threads.
  return code.start;
}

const void* UnitCompiler::compile_or_fall_back(const jit::Unit& unit) {
  if (unit.tier == Tier::Baseline) return compile(unit);
  try {
    return compile(unit);
  } catch (...) {
    const vm::Failure failure = caught_failure();
    const void* code = compile({unit.method, Tier::Baseline});
    reports_.record_failure(unit, failure.message);
    return code;
  }
}

UnitCompiler::Attempt UnitCompiler::try_compile(const jit::Unit& unit) {
  try {
    return {compile(unit)};
  } catch (...) {
    const MemoryReserveScope for_the_report;
    const vm::Failure failure = caught_failure();
    const bool may_be_in_background = (unit.tier == Tier::Optimized && !unit.exit) || vm::ManagedCodeBan::applies();
    if (failure.is_provisional && may_be_in_background) return {.needs_caller = true};
    reports_.record_failure(unit, failure.message);
    return {};
  }
}

// It counts as compiled, so that a program sees the same in its first run and in later ones.
vm::SavedCode UnitCompiler::bind_saved(vm::Method* method, Tier least_tier) {
  const vm::NativeScope lets_collections_run;
  const auto start = std::chrono::steady_clock::now();
  const vm::SavedCode* ready = method->state.load()->bound_ahead.exchange(nullptr);
  vm::SavedCode bound = ready && ready->code->tier >= least_tier ? *ready : vm::SavedCode{};
  if (!bound.code) vm::with_ample_stack([&] { bound = saved_.images.bind(method, least_tier); });
  if (!bound.code) return {};
  count(bound.il_size_in_bytes, std::chrono::steady_clock::now() - start);
  reports_.events.bound(*bound.code);
  reports_.record_bound(*bound.code);
  vm::go_to_managed_code();
  return bound;
}

}  // namespace hunch::runtime
