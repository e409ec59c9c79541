#include "runtime/profiles/profile_saver.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <unordered_set>

#include "base/files.h"
#include "base/result.h"
#include "runtime/names/fingerprint.h"
#include "runtime/profiles/loaded_profile.h"
#include "vm/code/code_services.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

std::vector<SavedProbe> name_probes(const vm::MethodProfile& profile, Namer& namer) {
  return save_probes(profile, [&](const void* target, bool is_method) {
    void* record = const_cast<void*>(target);
    return is_method ? namer.name_of(static_cast<vm::Method*>(record)) : namer.name_of(static_cast<vm::Type*>(record));
  });
}

SavedMethod copy_record(SavedMethod record, const NameTable& from, NameTable& to) {
  record.name = to.copy(from, record.name);
  rename_targets(record.probes, [&](NameId target, bool) { return std::optional(to.copy(from, target)); });
  return record;
}

}  // namespace

// The program may change its working folder, and a link must stay one.
ProfileSaver::ProfileSaver(const std::string& path) {
  std::error_code error;
  const fs::path full_path = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error || access(full_path.parent_path().c_str(), W_OK) != 0)
    throw Error{fmt::format("cannot write {}: {}", path, error ? error.message() : std::strerror(errno))};
  path_ = full_path;
  refuse_to_replace_other_kind(path, ProfileFile::signature, "a profile");
}

void ProfileSaver::note_compiled(const jit::Unit& unit) {
  if (&unit.method->context() == &unit.method->world().default_context()) note(unit.method, unit.tier, unit.entry_kind);
}

void ProfileSaver::note_all_code(vm::World& world) {
  names_all_contexts_ = true;
  for (const vm::Code* code : world.code->space.bodies()) {
    vm::Method* method = code->methods[0].method;
    if (!method->context().is_dead()) note(method, code->tier, code->entry_kind);
  }
}

void ProfileSaver::note(vm::Method* method, vm::Tier tier, vm::EntryKind entry_kind) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = indexes_.try_emplace(method, runs_.size());
  if (is_new) runs_.push_back({method, false});
  if (tier == vm::Tier::Optimized && entry_kind == vm::EntryKind::Osr) runs_[entry->second].has_hot_loop = true;
}

void ProfileSaver::save(vm::World& world, LoadedProfile* earlier) {
  const vm::Unloader::Postponement postponement(*world.unloader);
  std::unique_lock lock(mutex_);
  const std::vector<Run> runs = runs_;
  lock.unlock();

  ProfileFile file;
  Namer namer(file.names, Namer::Mode::Add,
              names_all_contexts_ ? Namer::Reach::AllContexts : Namer::Reach::DefaultContext);
  std::unordered_set<NameId> saved;
  for (const auto& [method, has_hot_loop] : runs) {
    try {
      const std::optional<NameId> name = namer.name_of(method);
      if (!name || !saved.insert(*name).second) continue;
      const SavedMethod* known = earlier != nullptr ? earlier->record_of(method) : nullptr;
      SavedMethod record = known != nullptr ? copy_record(*known, earlier->file().names, file.names)
                                            : SavedMethod{*name, hash_body(method), 0};
      const vm::MethodState* state = method->state.load();
      if (state != nullptr) {
        if (const vm::MethodProfile* profile = state->profile) record.probes = name_probes(*profile, namer);
        if (state->status.load().is_hot()) record.heat |= SavedMethod::was_hot;
        if (state->status.load().is_warm()) record.heat |= SavedMethod::was_warm;
        if (has_hot_loop) record.heat |= SavedMethod::had_hot_loop;
      }
      file.methods.push_back(std::move(record));
    } catch (const vm::Failure&) {
      continue;  // Part of it that never ran is malformed.
    }
  }
  if (earlier != nullptr) {
    for (const SavedMethod& record : earlier->file().methods) {
      if (saved.insert(file.names.copy(earlier->file().names, record.name)).second)
        file.methods.push_back(copy_record(record, earlier->file().names, file.names));
    }
  }
  replace_file(path_, file.encode());
}

}  // namespace hunch::runtime
