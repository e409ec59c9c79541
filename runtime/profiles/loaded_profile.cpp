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
    : file_(std::move(file)), resolver_(world, file_.names), by_name_(file_.names.size()) {
  for (const SavedMethod& record : file_.methods) by_name_[record.name] = &record;
}

const SavedMethod* LoadedProfile::record_of(vm::Method* method) {
  if (&method->context() != &method->world().default_context()) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = records_.try_emplace(method);
  if (!is_new) return entry->second;
  try {
    const std::optional<NameId> name = namer_.name_of(method);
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
  auto* method = static_cast<vm::Method*>(const_cast<void*>(find_target(record.name, true)));
  lock.unlock();
  return method != nullptr && record_of(method) == &record ? method : nullptr;
}

const vm::MethodProfile* LoadedProfile::restore(vm::Method* method, const SavedMethod& record) {
  const vm::ManagedCodeBan ban;
  const std::lock_guard lock(mutex_);
  ++restored_count_;
  return restore_probes(method, record.probes,
                        [&](NameId name, bool is_method) { return find_target(name, is_method); });
}

// Null unless a probe could have seen it.
const void* LoadedProfile::find_target(NameId name, bool is_method) {
  if (is_method) {
    vm::Method* method = resolver_.find_method(name);
    return method != nullptr && !method->contains_generic_parameters() && !method->is_abstract() ? method : nullptr;
  }
  vm::Type* type = resolver_.find_type(name);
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
