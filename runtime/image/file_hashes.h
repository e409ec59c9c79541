#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/image/image_format.h"

namespace hunch::vm {
class PeFile;
}  // namespace hunch::vm

namespace hunch::runtime {

// Hashes the contents of assemblies, each once. A file that an earlier run has hashed is known again by its inode and
// its time of change, which no program can set and no copy keeps. Any thread may call.
class FileHashes {
 public:
  void learn(std::span<const KnownFile> files);

  // Nothing unless it is mapped, and its path still leads to it.
  std::optional<uint64_t> hash_of(const vm::PeFile& file);

  // Those of this run that a later one may trust, and whether it had to read any of them.
  std::vector<KnownFile> stamped();
  bool has_new_stamps();

 private:
  struct Hashed {
    uint64_t hash;
    bool is_stamped;
  };

  std::optional<uint64_t> recall(const vm::PeFile& file);

  std::mutex mutex_;
  std::vector<KnownFile> learnt_;
  std::unordered_map<const vm::PeFile*, Hashed> hashed_;
  bool has_new_stamps_ = false;
};

// Whether the mapped file has been written to, so that what was read of it may be of no one version.
bool is_changed_in_place(const vm::PeFile& file);

}  // namespace hunch::runtime
