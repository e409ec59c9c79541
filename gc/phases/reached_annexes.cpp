#include "gc/phases/reached_annexes.h"

#include <utility>

namespace hunch::gc {

ReachedAnnexes::ReachedAnnexes(const AnnexTable& table)
    : table_(table), snapshot_(table.snapshot()), are_traced_(!snapshot_.entries().empty()) {}

void ReachedAnnexes::enter_pause() {
  if (!are_traced_) return;
  if (table_.renew(snapshot_)) {
    std::unordered_set<Annex*> remaining;
    for (const AnnexTable::Entry& entry : snapshot_.entries()) {
      if (reached_.contains(entry.annex)) remaining.insert(entry.annex);
    }
    reached_ = std::move(remaining);
  }
  unopened_.assign(reached_.begin(), reached_.end());
}

void ReachedAnnexes::reach(Address address, Memo& memo) {
  if (!are_traced_ || std::exchange(memo.address, address) == address) return;
  Annex* annex = snapshot_.find(address);
  // The program may have made the annex, and stored this address, since the last pause.
  if (annex == nullptr && table_.has_grown_since(snapshot_)) annex = table_.find(as_pointer(address));
  if (annex == nullptr || std::exchange(memo.annex, annex) == annex) return;
  const std::lock_guard lock(lock_);
  if (reached_.insert(annex).second) unopened_.push_back(annex);
}

void ReachedAnnexes::reach_from(Address object, Memo& memo) {
  for_each_annex_slot(object, layout_of(object), [&](Address* slot) {
    if (const Address address = load_word(slot)) reach(address, memo);
  });
}

void ReachedAnnexes::note_holder(Address object) {
  const std::lock_guard lock(lock_);
  holders_.push_back(object);
}

void ReachedAnnexes::reach_roots(Memo& memo) {
  for (const AnnexTable::Entry& entry : snapshot_.entries()) {
    if (entry.annex->holds != 0) reach(entry.range.start, memo);
  }
  for (const Address object : holders_) reach_from(object, memo);
}

Annex* ReachedAnnexes::take_unopened() {
  if (unopened_.empty()) return nullptr;
  Annex* annex = unopened_.back();
  unopened_.pop_back();
  return annex;
}

bool ReachedAnnexes::is_reached(Address address) const {
  Annex* annex = snapshot_.find(address);
  return annex == nullptr || reached_.contains(annex);
}

void ReachedAnnexes::publish() const {
  for (const AnnexTable::Entry& entry : snapshot_.entries()) entry.annex->is_reached = reached_.contains(entry.annex);
}

}  // namespace hunch::gc
