#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/cache_folder/descriptor.h"

// What concerns every program's files at once: listing them, and holding them to a limit.
//
// Adding up the files at each run would cost too much, so the root has a tally: a file with one byte for each block
// that has been written. Processes append to it with no lock, and its contents mean nothing. It may say too much,
// since removing an entry does not shorten it. Only when it passes the limit are the files counted again.
namespace hunch::runtime {

struct CachedFile {
  std::string subfolder;
  std::string name;
  uint64_t size_in_bytes;  // In whole blocks.
  std::chrono::system_clock::time_point last_use;
};

// The entries and drafts of every program.
std::vector<CachedFile> list_cached_files(const Descriptor& root);

void add_to_tally(const Descriptor& root, uint64_t size_in_bytes);

// If the files take more than the limit, removes the least recently used until they fit with room to spare.
void trim_cache(const Descriptor& root, uint64_t limit_in_bytes);

// What trimming brings the cache down to.
constexpr uint64_t trimmed_size(uint64_t limit_in_bytes) { return limit_in_bytes - limit_in_bytes / 8; }

void remove_cached_files(const Descriptor& root);

}  // namespace hunch::runtime
