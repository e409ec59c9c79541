#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "jit/import/import.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

class LoadedProfile;

// Notes what is compiled, and at the end saves it with what its probes saw.
class ProfileSaver {
 public:
  // Throws an Error if the file could not be written later, or is there already and is not a profile.
  explicit ProfileSaver(const std::string& path);

  // Any thread.
  void note_compiled(const jit::Unit& unit);

  // In place of that, for a host: notes all that has code by now, in any load context. The caller postpones unloading
  // until it has saved.
  void note_all_code(vm::World& world);

  // What `earlier` knows of methods that this run did not probe is kept. The thread is attached. Throws an Error.
  void save(vm::World& world, LoadedProfile* earlier);

 private:
  struct Run {
    vm::Method* method;
    bool has_hot_loop;
  };

  void note(vm::Method* method, vm::Tier tier, vm::EntryKind entry_kind);

  bool names_all_contexts_ = false;
  std::string path_;
  std::mutex mutex_;
  std::vector<Run> runs_;
  std::unordered_map<vm::Method*, size_t> indexes_;
};

}  // namespace hunch::runtime
