#include "runtime/tiering/jit_events.h"

#include "runtime/events/tracing.h"
#include "runtime/tiering/explain.h"
#include "vm/frames/frames.h"
#include "vm/loader/load_context.h"
#include "vm/profile/miss_counter.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

constexpr size_t most_past_guesses = 50000;

// The bits of a method's flags that name its tier, by .NET's numbers.
uint32_t tier_flags(const jit::Unit& unit) {
  enum Tier : uint32_t { Quick = 3, Optimized = 4, OnStackReplacement = 5, Instrumented = 6 };
  const Tier optimized = unit.entry_kind == vm::EntryKind::Osr ? OnStackReplacement : Optimized;
  return (unit.tier == vm::Tier::Baseline ? Quick : unit.tier == vm::Tier::Probing ? Instrumented : optimized) << 7;
}

Payload guess_event(const jit::Guess& guess, vm::Method* compiled) {
  return Payload::of(guess.method->display_name(), guess.il_offset, compiled->display_name(), name_of(guess.kind),
                     guess.target ? guess.target->display_name() : guess.receiver->display_name(), guess.likelihood,
                     uint32_t{guess.is_inlined}, uint32_t{!guess.is_assumed}, explain_as_text(guess));
}

bool may_unload(const jit::Guess& guess, const vm::Method* compiled) {
  const auto is_collectible = [](const auto* part) { return part != nullptr && part->context().is_collectible(); };
  return is_collectible(compiled) || is_collectible(guess.method) || is_collectible(guess.declaration) ||
         is_collectible(guess.receiver) || is_collectible(guess.target);
}

// The method and the IL offset that called the runtime.
Payload calling_site() {
  std::optional<vm::LogicalFrame> site;
  vm::for_each_logical_frame([&](const vm::LogicalFrame& frame) {
    site = frame;
    return false;
  });
  return site ? Payload::of(site->method->display_name(), site->il_offset) : Payload::of("", uint32_t{0});
}

}  // namespace

JitEvents::JitEvents(vm::World& world) : tracing_(Tracing::of(world)) {
  tracing_.recall_compilations = [this](Session& session) { recall(session); };
}

JitEvents::~JitEvents() { tracing_.recall_compilations = nullptr; }

void JitEvents::compiling(const jit::Unit& unit) const {
  tracing_.emit(KnownEvent::MethodCompiling, [&] {
    const MethodName name = MethodName::of(unit.method);
    const vm::MethodBody* body = unit.method->body();
    return Payload::of(id_of(unit.method), name.module.id(), name.token,
                       static_cast<uint32_t>(body != nullptr ? body->il.size() : 0), name.owner, name.name,
                       name.signature, runtime_instance);
  });
}

void JitEvents::compiled(const jit::Unit& unit, const jit::Compilation& compilation) {
  const vm::Code& code = *compilation.code;
  tracing_.frames.add_origins(code, compilation.origins);
  tracing_.emit(KnownEvent::MethodLoad, [&] {
    return MethodName::of(unit.method)
        .load_event(id_of(unit.method), id_of(code.start), code.size_in_bytes, tier_flags(unit));
  });
  for (const jit::Guess& guess : compilation.guesses) {
    tracing_.emit(KnownEvent::GuessMade, [&] { return guess_event(guess, unit.method); });
    if (may_unload(guess, unit.method)) continue;
    const std::lock_guard lock(mutex_);
    if (guesses_.size() == most_past_guesses) guesses_.pop_front();
    guesses_.push_back({unit.method, guess});
  }
}

void JitEvents::recall(Session& session) {
  const EventType& type = tracing_.pipe.type_of(KnownEvent::GuessMade);
  if (!session.admits(type)) return;
  std::unique_lock lock(mutex_);
  const std::vector<PastGuess> guesses(guesses_.begin(), guesses_.end());
  lock.unlock();
  for (const PastGuess& past : guesses) session.add(type, guess_event(past.guess, past.compiled));
}

void JitEvents::bound(const vm::Code& code) const {
  tracing_.emit(KnownEvent::SavedCodeUsed, [&] {
    return Payload::of(code.methods[0].method->display_name(), uint32_t{code.tier == vm::Tier::Optimized},
                       code.size_in_bytes);
  });
}

void JitEvents::exit_taken(const jit::Unit& continuation) const {
  tracing_.emit(KnownEvent::SideExitTaken,
                [&] { return Payload::of(continuation.method->display_name(), continuation.il_offset); });
}

void JitEvents::assumption_failed(const vm::Code& code) const {
  tracing_.emit(KnownEvent::AssumptionFailed, [&] { return Payload::of(code.methods[0].method->display_name()); });
}

void JitEvents::guess_missed(const vm::MissCounter& counter, const void* target) const {
  tracing_.emit(KnownEvent::GuessMissed, [&] {
    Payload payload = calling_site();
    void* met = const_cast<void*>(target);
    // Only its profile says whether a site looks at classes or at methods.
    payload.add(counter.profile == nullptr || met == nullptr ? ""
                : counter.profile->holds_methods             ? static_cast<vm::Method*>(met)->display_name()
                                                             : static_cast<vm::Type*>(met)->display_name());
    return payload;
  });
}

void JitEvents::guess_went_stale() const {
  tracing_.emit(KnownEvent::GuessWentStale, [] { return calling_site(); });
}

}  // namespace hunch::runtime
