#pragma once

#include <array>
#include <atomic>

#include "gc/reports.h"
#include "gc/work/workers.h"

namespace hunch::gc {

// The counts, the times and the latest records. The heap's mutex guards all but `count`.
class Ledger {
 public:
  Statistics totals() const;
  const CollectionRecord& last(RecordKind kind) const { return last_[static_cast<size_t>(kind)]; }

  // As on .NET, a major collection counts from its start.
  uint64_t count(int generation) const { return counts_[generation]; }

  void add_promoted(size_t size_in_bytes) { totals_.promoted_bytes += size_in_bytes; }
  void add_defragmented(size_t size_in_bytes) { totals_.defragmented_bytes += size_in_bytes; }

  // The pause ends now. Fills in the record's index and times.
  void close(CollectionRecord& record, const Workers::Times& shared);

  Clock::time_point last_resumed() const { return last_resumed_; }

 private:
  Statistics totals_{};
  std::array<std::atomic<uint64_t>, 3> counts_{};  // By generation.
  std::array<CollectionRecord, 4> last_{};         // By RecordKind.
  std::chrono::nanoseconds first_duration_{};      // Of the pause that started the last major collection.
  const Clock::time_point created_ = Clock::now();
  Clock::time_point last_resumed_ = created_;
};

}  // namespace hunch::gc
