#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "runtime/names/text_names.h"
#include "runtime/profiles/profile_file.h"

namespace hunch::runtime {

// A saved profile, which the running program's methods take up one at a time. Any thread, in native mode.
// It covers the default context, and in a host the collectible ones too, since that is where scripts live.
class LoadedProfile {
 public:
  // Null, after a warning of one line, if the file cannot be used.
  static std::unique_ptr<LoadedProfile> open(vm::World& world, const std::string& path);

  LoadedProfile(vm::World& world, ProfileFile file);

  const ProfileFile& file() const { return file_; }

  // Null if there is none, or if the method has changed since.
  const SavedMethod* record_of(vm::Method* method);

  // The reverse. Null too if the method has gone, or cannot run.
  vm::Method* method_of(const SavedMethod& record);

  // The probes of a record, in the method's context. A target that has gone counts among those that found no room.
  const vm::MethodProfile* restore(vm::Method* method, const SavedMethod& record);

  std::string describe_use();

 private:
  // What the names mean in one context.
  struct Scope {
    Scope(NameTable& names, vm::LoadContext& context);

    Namer namer;
    NameResolver resolver;
    std::unordered_map<vm::Method*, const SavedMethod*> records;
  };

  // A context drops its own when it unloads, which may be after the profile has gone.
  struct Scopes {
    std::mutex mutex;
    std::unordered_map<const vm::LoadContext*, Scope> by_context;
  };

  Scope& scope_of(vm::LoadContext& context);
  static const void* find_target(Scope& scope, NameId name, bool is_method);

  ProfileFile file_;
  std::mutex mutex_;
  Scope default_scope_;
  const std::shared_ptr<Scopes> other_scopes_ = std::make_shared<Scopes>();
  std::vector<const SavedMethod*> by_name_;
  size_t restored_count_ = 0;
  size_t changed_count_ = 0;
};

}  // namespace hunch::runtime
