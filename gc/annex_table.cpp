#include "gc/annex_table.h"

#include <algorithm>
#include <utility>

namespace hunch::gc {

Annex* AnnexTable::Snapshot::find(Address address) const {
  const auto after =
      std::ranges::upper_bound(entries_, address, {}, [](const Entry& entry) { return entry.range.start; });
  return after != entries_.begin() && after[-1].range.contains(address) ? after[-1].annex : nullptr;
}

void AnnexTable::add(Annex& annex, const void* start, size_t size_in_bytes) {
  const std::lock_guard lock(mutex_);
  entries_[address_of(start)] = {{address_of(start), address_of(start) + size_in_bytes}, &annex};
  ++additions_;
}

void AnnexTable::remove(const void* start) {
  const std::lock_guard lock(mutex_);
  entries_.erase(address_of(start));
  ++removals_;
}

Annex* AnnexTable::find(const void* address) const {
  const std::lock_guard lock(mutex_);
  const auto after = entries_.upper_bound(address_of(address));
  if (after == entries_.begin()) return nullptr;
  const Entry& entry = std::prev(after)->second;
  return entry.range.contains(address_of(address)) ? entry.annex : nullptr;
}

AnnexTable::Snapshot AnnexTable::snapshot() const {
  Snapshot snapshot;
  renew(snapshot);
  return snapshot;
}

bool AnnexTable::renew(Snapshot& snapshot) const {
  const std::lock_guard lock(mutex_);
  if (snapshot.additions_ == additions_ && snapshot.removals_ == removals_) return false;
  snapshot.entries_.reserve(entries_.size());
  snapshot.entries_.clear();
  for (const auto& [start, entry] : entries_) snapshot.entries_.push_back(entry);
  snapshot.additions_ = additions_;
  return std::exchange(snapshot.removals_, removals_) != removals_;
}

}  // namespace hunch::gc
