// Making and destroying the runtime.

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/checked_mode.h"
#include "runtime/api/boundary.h"
#include "runtime/api/profiles.h"
#include "runtime/hosting/framework.h"
#include "runtime/options/cache_choice.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/program_settings.h"
#include "vm/services/containment.h"
#include "vm/types/contract_check.h"

namespace hunch::runtime::api {
namespace {

// The host may have been compiled against an older header or a newer one.
HunchOptions read_options(const HunchOptions* given) {
  HunchOptions options{};
  if (given == nullptr) return options;
  constexpr size_t first_size = offsetof(HunchOptions, log_data) + sizeof(void*);
  constexpr size_t largest_size = 4096;
  if (given->size < first_size || given->size > largest_size)
    refuse_argument("`options.size` is {}, and must be sizeof(HunchOptions)", given->size);
  const size_t known_size = std::min(given->size, sizeof options);
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + known_size, bytes + given->size, [](char byte) { return byte != 0; }))
    refuse(HUNCH_UNSUPPORTED, "`options` sets a field that Hunch {} does not have", hunch_version());
  std::memcpy(&options, given, known_size);
  return options;
}

TierPolicy tier_policy_of(HunchTiering tiering) {
  switch (tiering) {
    case HUNCH_TIERED: return TierPolicy::Tiered;
    case HUNCH_NEVER_OPTIMIZE: return TierPolicy::Tier0Only;
    case HUNCH_ALWAYS_OPTIMIZE: return TierPolicy::Tier1Only;
  }
  refuse_argument("`options.tiering` is {}, which is no HunchTiering", static_cast<int>(tiering));
}

Options translate(const HunchOptions& given) {
  Options options{.is_embedded = true, .tier_policy = tier_policy_of(given.tiering)};
  if (given.framework_folder != nullptr)
    options.clr_path = check_framework_directory(given.framework_folder, "`options.framework_folder`");
  if (given.config_path != nullptr) options.config_path = given.config_path;
  if (given.cache_folder != nullptr) options.cache_path = cache_path_for(given.cache_folder);
  if (given.cache_limit_in_bytes != 0) options.cache_limit_in_bytes = given.cache_limit_in_bytes;
  if (is_usable_profile(given)) options.profile_path = given.profile_path;
  for (const char* const* property = given.properties; property != nullptr && *property != nullptr; property++) {
    const char* equals = std::strchr(*property, '=');
    if (equals == nullptr || equals == *property) refuse_argument("the property '{}' is not name=value", *property);
    options.properties[std::string(*property, equals)] = equals + 1;
  }
  return options;
}

LaunchPlan plan_for(const HunchOptions& given, const Options& options) {
  HostEnvironment environment = HostEnvironment::of_this_process();
  for (const char* const* folder = given.library_folders; folder != nullptr && *folder != nullptr; folder++) {
    if (std::error_code ignored; !std::filesystem::is_directory(*folder, ignored))
      refuse_argument("'{}' in `options.library_folders` is not a folder", *folder);
    environment.core_libraries.emplace_back(*folder);
  }
  Result<LaunchPlan> plan = plan_embedding(options, environment);
  if (!plan) throw Error(plan.error());
  if (given.heap_limit_in_bytes != 0) plan->settings.heap_limit_in_bytes = given.heap_limit_in_bytes;
  return std::move(*plan);
}

std::unique_ptr<Embedding> start(const HunchOptions& given) {
  const Options options = translate(given);
  if (is_checked_mode()) vm::enforce_contract();
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(options, plan_for(given, options));
  if (!runtime) throw Error(runtime.error());
  auto embedding = std::make_unique<Embedding>(std::move(*runtime), given);
  if (std::optional<Error> error = embedding->runtime->start_without_app()) throw std::move(*error);
  return embedding;
}

// Such a thread must not wait for the gate's mutex, whose holder may be waiting for it.
bool is_inside_managed_code() {
  const vm::Thread* thread = vm::Thread::current_or_null();
  return thread != nullptr && thread->stack.entry != nullptr;
}

Embedding& require_current(HunchRuntime* runtime) {
  const auto handle = reinterpret_cast<Handle>(require(runtime, "runtime"));
  if (kind_of(handle) != HandleKind::Runtime) refuse_argument("`runtime` is {}", name_of(kind_of(handle)));
  Embedding* embedding = gate().embedding;
  if (embedding == nullptr || embedding->handle != handle)
    refuse(HUNCH_STALE_HANDLE, "`runtime` has been destroyed already");
  return *embedding;
}

// Takes the runtime out of the host's reach, unless a call is using it. The gate's mutex is held.
std::unique_ptr<Embedding> close(HunchRuntime* runtime) {
  Gate& shared = gate();
  const vm::World& world = require_current(runtime).world;
  shared.is_closing = true;
  const bool is_busy = shared.call_count != 0 || world.threads->has_host_calls();
  Embedding* closed = is_busy ? nullptr : shared.embedding.exchange(nullptr);
  shared.is_closing = false;
  if (is_busy) refuse(HUNCH_BUSY, "a call into the runtime has not returned");
  return std::unique_ptr<Embedding>(closed);
}

// A runtime whose thread is stuck in native code lingers, and has another chance whenever a later one is destroyed.
// The gate's mutex is held.
void dispose_of(std::unique_ptr<Embedding> embedding) {
  // Never destroyed, so that the process does not wait for them as it exits.
  static auto& lingering = *new std::vector<std::unique_ptr<Embedding>>();
  embedding->pause_listener.set(nullptr, nullptr);
  const bool has_stopped = embedding->runtime->shut_down();
  std::erase_if(lingering, [](const auto& older) { return older->runtime->shut_down(); });
  if (has_stopped) return;
  embedding->log("A thread is stuck in native code, so the runtime's memory is not freed yet.", false);
  embedding->silence();
  lingering.push_back(std::move(embedding));
}

}  // namespace

extern "C" {

const char* hunch_version() { return HUNCH_VERSION; }

HunchStatus hunch_create_runtime(const HunchOptions* options, HunchRuntime** out) {
  try {
    require(out, "out");
    const HunchOptions given = read_options(options);
    if (is_inside_managed_code()) refuse(HUNCH_BUSY, "this process has a runtime already");
    const std::lock_guard lock(gate().mutex);
    if (gate().embedding != nullptr) refuse(HUNCH_BUSY, "this process has a runtime already");
    Embedding* embedding = start(given).release();
    gate().embedding = embedding;
    *out = reinterpret_cast<HunchRuntime*>(embedding->handle);
    return HUNCH_OK;
  } catch (...) {
    return report_caught_exception(nullptr);
  }
}

HunchStatus hunch_destroy_runtime(HunchRuntime* runtime) {
  try {
    if (is_inside_managed_code()) refuse(HUNCH_BUSY, "a host function cannot destroy the runtime that called it");
    const std::lock_guard lock(gate().mutex);
    dispose_of(close(runtime));
    return HUNCH_OK;
  } catch (...) {
    return report_caught_exception(nullptr);
  }
}

// It does not attach the caller, so it never waits for a collection that the runaway thread is holding up.
HunchStatus hunch_interrupt(HunchRuntime* runtime, uint32_t thread_id) {
  static_assert(HUNCH_ALL_THREADS == vm::Containment::all_threads);
  const Passage passage;
  try {
    require_current(runtime).world.containment->interrupt(thread_id);
    return HUNCH_OK;
  } catch (...) {
    return report_caught_exception(nullptr);
  }
}

HunchStatus hunch_set_deadline(HunchRuntime* runtime, int64_t microseconds) {
  return enter([&](Call& call) {
    call.check(runtime);
    call.world.containment->set_deadline(time_after(microseconds));
  });
}

HunchStatus hunch_get_thread_id(HunchRuntime* runtime, uint32_t* out) {
  return enter([&](Call& call) {
    call.check(runtime);
    *require(out, "out") = vm::Thread::current().id;
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
