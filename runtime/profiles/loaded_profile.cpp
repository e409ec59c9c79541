#include "runtime/profiles/loaded_profile.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/result.h"
#include "runtime/names/fingerprint.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {

std::unique_ptr<LoadedProfile> LoadedProfile::open(vm::World& world, const std::string& path) {
  try {
    return std::make_unique<LoadedProfile>(world, ProfileFile::decode(read_file(path)));
  } catch (const Error& error) {
    fmt::print(stderr, "hunch: ignoring the profile {}: {}\n", path, error.reason);
    return nullptr;
  }
}

LoadedProfile::LoadedProfile(vm::World& world, ProfileFile file)
    : file_(std::move(file)), default_scope_(file_.names, world.default_context()), by_name_(file_.names.size()) {
  for (const SavedMethod& record : file_.methods) by_name_[record.name] = &record;
}

LoadedProfile::Scope::Scope(NameTable& names, vm::LoadContext& context)
    : namer(names, Namer::Mode::Find,
            context.is_collectible() ? Namer::Reach::AllContexts : Namer::Reach::DefaultContext),
      resolver(context.world(), names, context.is_collectible() ? &context : nullptr) {}

LoadedProfile::Scope& LoadedProfile::scope_of(vm::LoadContext& context) {
  if (!context.is_collectible()) return default_scope_;
  const std::lock_guard lock(other_scopes_->mutex);
  const auto [entry, is_new] = other_scopes_->by_context.try_emplace(&context, file_.names, context);
  if (!is_new) return entry->second;
  context.on_unload([weak = std::weak_ptr(other_scopes_), &context] {
    const std::shared_ptr<Scopes> scopes = weak.lock();
    if (!scopes) return;
    const std::lock_guard unloading(scopes->mutex);
    scopes->by_context.erase(&context);
  });
  return entry->second;
}

const SavedMethod* LoadedProfile::record_of(vm::Method* method) {
  vm::LoadContext& context = method->context();
  const bool is_script = context.world().host != nullptr && context.lifetime() == vm::Lifetime::OfLoadContext;
  if (&context != &context.world().default_context() && !is_script) return nullptr;
  const std::lock_guard lock(mutex_);
  Scope& scope = scope_of(context);
  const auto [entry, is_new] = scope.records.try_emplace(method);
  if (!is_new) return entry->second;
  try {
    const std::optional<NameId> name = scope.namer.name_of(method);
    const SavedMethod* record = name ? by_name_[*name] : nullptr;
    if (record == nullptr || record->body_hash == hash_body(method)) return entry->second = record;
  } catch (const vm::Failure&) {
    return nullptr;  // Its metadata is malformed, which the compiler will report if it matters.
  }
  ++changed_count_;
  return nullptr;
}

vm::Method* LoadedProfile::method_of(const SavedMethod& record) {
  std::unique_lock lock(mutex_);
  auto* method = static_cast<vm::Method*>(const_cast<void*>(find_target(default_scope_, record.name, true)));
  lock.unlock();
  return method != nullptr && record_of(method) == &record ? method : nullptr;
}

const vm::MethodProfile* LoadedProfile::restore(vm::Method* method, const SavedMethod& record) {
  const vm::ManagedCodeBan ban;
  const std::lock_guard lock(mutex_);
  ++restored_count_;
  Scope& scope = scope_of(method->context());
  return restore_probes(method, record.probes,
                        [&](NameId name, bool is_method) { return find_target(scope, name, is_method); });
}

// Null unless a probe could have seen it.
const void* LoadedProfile::find_target(Scope& scope, NameId name, bool is_method) {
  if (is_method) {
    vm::Method* method = scope.resolver.find_method(name);
    return method != nullptr && !method->contains_generic_parameters() && !method->is_abstract() ? method : nullptr;
  }
  vm::Type* type = scope.resolver.find_type(name);
  if (type == nullptr || type->contains_generic_parameters() || type->is_type_desc() || type->is_abstract() ||
      type->is_nullable() || type->is_byref_like())
    return nullptr;
  try {
    type->ensure_loaded();
    return type;
  } catch (const vm::Failure&) {
    return nullptr;
  }
}

std::string LoadedProfile::describe_use() {
  const std::lock_guard lock(mutex_);
  return fmt::format("profile: {} methods, of which {} restored and {} found changed", file_.methods.size(),
                     restored_count_, changed_count_);
}

}  // namespace hunch::runtime
