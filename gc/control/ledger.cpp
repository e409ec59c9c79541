#include "gc/control/ledger.h"

#include <algorithm>

namespace hunch::gc {
namespace {

uint64_t in_nanoseconds(std::chrono::nanoseconds time) { return time.count(); }

RecordKind kind_of(const CollectionRecord& record) {
  if (record.generation < 2) return RecordKind::Minor;
  return record.was_concurrent ? RecordKind::ConcurrentMajor : RecordKind::BlockingMajor;
}

}  // namespace

Statistics Ledger::totals() const {
  Statistics totals = totals_;
  totals.age_nanoseconds = in_nanoseconds(Clock::now() - created_);
  return totals;
}

void Ledger::close(CollectionRecord& record, const Workers::Times& shared) {
  last_resumed_ = Clock::now();
  record.index = ++totals_.collections;
  record.duration = last_resumed_ - record.started;
  if (record.started_major) first_duration_ = record.duration;
  if (record.was_concurrent) record.first_duration = first_duration_;

  ++counts_[0];
  counts_[1] += record.generation >= 1 || record.started_major;
  counts_[2] += record.started_major;
  totals_.major_collections += record.generation == 2;
  totals_.concurrent_collections += record.was_concurrent;
  totals_.compactions += record.compacted;
  totals_.last_pause_nanoseconds = in_nanoseconds(record.duration);
  totals_.longest_pause_nanoseconds = std::max(totals_.longest_pause_nanoseconds, totals_.last_pause_nanoseconds);
  totals_.pause_nanoseconds += totals_.last_pause_nanoseconds;
  const Clock::duration alone = record.duration - std::min(shared.elapsed, record.duration);
  totals_.work_nanoseconds += in_nanoseconds(alone + shared.work);
  totals_.critical_nanoseconds += in_nanoseconds(alone + shared.critical);

  record.pause_share = static_cast<double>(totals_.pause_nanoseconds) /
                       static_cast<double>(in_nanoseconds(last_resumed_ - created_) + 1);
  last_[static_cast<size_t>(RecordKind::Any)] = last_[static_cast<size_t>(kind_of(record))] = record;
}

}  // namespace hunch::gc
