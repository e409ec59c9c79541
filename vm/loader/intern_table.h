#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace hunch::vm {

class Type;

// The hash of something made of `head`, a small `tag` and a list of types.
uint64_t hash_construction(const void* head, uint64_t tag, std::span<Type* const> types);
uint64_t hash_name(std::string_view name);

// A thread-safe set that holds one record for each distinct construction, so that records compare by address.
template <typename Record>
class InternTable {
 public:
  // Returns the record with that hash that `matches`, or else adds what `create` returns. Both run under the
  // table's lock, so they must not load anything.
  template <typename Matches, typename Create>
  Record* intern(uint64_t hash, const Matches& matches, const Create& create) {
    const std::lock_guard lock(mutex_);
    if (2 * count_ >= entries_.size()) grow();
    size_t index = hash & (entries_.size() - 1);
    for (; entries_[index].record != nullptr; index = next(index)) {
      if (entries_[index].hash == hash && matches(entries_[index].record)) return entries_[index].record;
    }
    entries_[index] = {hash, create()};
    ++count_;
    return entries_[index].record;
  }

 private:
  struct Entry {
    uint64_t hash;
    Record* record;
  };

  size_t next(size_t index) const { return (index + 1) & (entries_.size() - 1); }

  void grow() {
    std::vector<Entry> old(entries_.empty() ? 8 : 2 * entries_.size());
    old.swap(entries_);
    for (const Entry& entry : old) {
      if (entry.record == nullptr) continue;
      size_t index = entry.hash & (entries_.size() - 1);
      while (entries_[index].record != nullptr) index = next(index);
      entries_[index] = entry;
    }
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;
  size_t count_ = 0;
};

}  // namespace hunch::vm
