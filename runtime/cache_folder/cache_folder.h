#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/cache_folder/descriptor.h"
#include "runtime/options/options.h"

namespace hunch::runtime {

// One program's subfolder of the code cache. It knows files, and not their contents: see docs/cache.md.
//
// An entry never changes once it can be seen, so any number of processes share a cache with no lock. It may still be
// damaged, as by a power cut, and its reader must check it. Nothing here prints, or throws anything but bad_alloc.
// It keeps no state and no open descriptor, so any thread may call it.
class CacheFolder {
 public:
  struct Entry {
    std::string name;
    Descriptor file;  // Open for reading.
  };

  // An entry that is being written. It is invisible until it is committed, and gone if it is destroyed or the process
  // is killed before that. After one failure, every call fails.
  class Draft {
   public:
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();

    bool append(std::span<const uint8_t> bytes);
    bool commit();

   private:
    friend class CacheFolder;
    Draft() = default;

    Descriptor root_;
    Descriptor folder_;
    Descriptor file_;
    std::string temporary_name_;  // Empty if the file has no name.
    uint64_t size_in_bytes_ = 0;
    uint64_t largest_size_in_bytes_ = 0;
  };

  // Creates nothing until begin(). `program` is an assembly's simple name, which may hold any text. `key` stands for
  // the build, the processor and the settings. The limit is for the whole cache.
  CacheFolder(std::string root, std::string_view program, uint64_t key,
              uint64_t limit_in_bytes = default_cache_limit_in_bytes);

  // Only those that can be trusted, the newest first.
  std::vector<Entry> entries() const;

  // Null if the cache cannot or must not be written.
  std::unique_ptr<Draft> begin() const;

  // Puts off the entry's eviction. It writes at most once in an hour.
  void note_used(const std::string& name) const;

  // Whoever has the entry open may go on using it.
  void remove(const std::string& name) const;

  // Brings the whole cache within its limit, removing the least recently used first. It usually lists no folder.
  void trim() const;

 private:
  Descriptor open_existing() const;

  std::string root_;
  std::string subfolder_;
  uint64_t limit_in_bytes_;
};

}  // namespace hunch::runtime
