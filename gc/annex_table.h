#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "gc/contract.h"
#include "gc/object_model.h"

namespace hunch::gc {

// Which memory belongs to which annex. Any thread may use it, even during a collection, but for `remove`.
class AnnexTable {
 public:
  struct Entry {
    Range range;
    Annex* annex;
  };

  // A copy of the table, for a trace to search without a lock.
  class Snapshot {
   public:
    std::span<const Entry> entries() const { return entries_; }

    // Null if the address is in no annex.
    Annex* find(Address address) const;

   private:
    friend class AnnexTable;

    std::vector<Entry> entries_;  // By address.
    uint64_t additions_ = 0;
    uint64_t removals_ = 0;
  };

  void add(Annex& annex, const void* start, size_t size_in_bytes);
  void remove(const void* start);

  Annex* find(const void* address) const;
  Snapshot snapshot() const;
  bool has_grown_since(const Snapshot& snapshot) const { return additions_ != snapshot.additions_; }
  // Brings one up to date. Returns whether any range has been removed since it was taken.
  bool renew(Snapshot& snapshot) const;

 private:
  mutable std::mutex mutex_;
  std::map<Address, Entry> entries_;
  std::atomic<uint64_t> additions_ = 0;
  uint64_t removals_ = 0;
};

}  // namespace hunch::gc
