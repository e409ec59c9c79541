#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/image/file_hashes.h"
#include "runtime/image/image_file.h"

namespace hunch::vm {
class Module;
class World;
}  // namespace hunch::vm

namespace hunch::runtime {

// The modules of that name in permanent contexts other than the default one, from the oldest context on.
std::vector<vm::Module*> copies_of(vm::World& world, std::string_view name);

// Pairs the assemblies of an image with this process's, by their contents, each when code first needs it. One that the
// default context has yet to load is opened ahead, so that the file that was checked is the one that loads. Any thread,
// in native mode.
class AssemblyMatcher {
 public:
  AssemblyMatcher(vm::World& world, FileHashes& hashes, ImageFile& image);

  // Whether they are here unchanged. With a count, so is all that the first so many references led to, and those lead
  // there again. It loads nothing. A no may turn into a yes as the program loads more, but never the reverse.
  bool has(std::span<const AssemblyId> ids, uint32_t reference_count = 0) {
    for (const AssemblyId id : ids) {
      if (slots_[id].count_limit.load(std::memory_order_relaxed) <= reference_count && !verify(id, reference_count))
        return false;
    }
    return true;
  }

  // Null unless it is here unchanged, and loaded.
  vm::Module* find_loaded(AssemblyId id);

  // Throws a Failure unless it is here unchanged.
  vm::Module* load(AssemblyId id);

  // Throws an Error that names one which is missing or has changed.
  void require_all();

  bool has_found_change() const { return has_found_change_; }

 private:
  struct Slot {
    std::atomic<uint32_t> count_limit;  // `has` holds for counts below this.
    uint32_t verified_references;
    const vm::PeFile* file;  // Whichever has its name in the default context.
    bool has_changed;
    std::atomic<vm::Module*> module;
  };

  std::string_view name_of(AssemblyId id);
  bool has_contents(AssemblyId id, const vm::PeFile& file);
  bool identify(AssemblyId id);
  bool identify_by_name(AssemblyId id);
  bool identify_in_other_context(AssemblyId id);
  bool holds(AssemblyId from, const ReferenceRecord& reference);
  bool verify(AssemblyId root, uint32_t reference_count);

  vm::World& world_;
  FileHashes& hashes_;
  ImageFile& image_;
  const std::span<const AssemblyRecord> records_;
  std::mutex mutex_;
  std::vector<Slot> slots_;
  std::atomic<bool> has_found_change_ = false;
};

}  // namespace hunch::runtime
