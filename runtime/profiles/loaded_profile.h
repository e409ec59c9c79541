#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "runtime/names/text_names.h"
#include "runtime/profiles/profile_file.h"

namespace hunch::runtime {

// A saved profile, which the running program's methods take up one at a time. Any thread, in native mode.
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
  const void* find_target(NameId name, bool is_method);

  ProfileFile file_;
  std::mutex mutex_;
  Namer namer_{file_.names, Namer::Mode::Find};
  NameResolver resolver_;
  std::vector<const SavedMethod*> by_name_;
  std::unordered_map<vm::Method*, const SavedMethod*> records_;
  size_t restored_count_ = 0;
  size_t changed_count_ = 0;
};

}  // namespace hunch::runtime
