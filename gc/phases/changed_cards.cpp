#include "gc/phases/changed_cards.h"

#include "base/os_code.h"
#include "gc/tuning.h"

namespace hunch::gc {
namespace {

// See "Memory order" in gc/barrier.h. Returns false if the system refuses.
bool see_stores_before_cards() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return os::shows_stores_in_order || os::flush_all_processors();
}

}  // namespace

void ChangedCards::start_pass() {
  left_ = used_;
  found_ = 0;
}

std::optional<ChangedCards::Batch> ChangedCards::take(bool is_beside_program) {
  Batch batch;
  {
    const std::lock_guard lock(lock_);
    if (is_pass_done()) return std::nullopt;
    Range& left = left_[left_[0].size() == 0];
    const Address end = std::min(left.start + tuning::card_search_size, left.end);
    while (left.start < end && batch.size < batch.starts.size()) {
      const Address card = spaces_.changed_cards.take_first({left.start, end});
      if (card < end) batch.starts[batch.size++] = card;
      left.start = std::min(card + card_size, end);
    }
    found_ += batch.size;
  }
  if (is_beside_program && batch.size != 0 && !see_stores_before_cards()) put_back(batch);
  for (const Address card : batch) __builtin_prefetch(as_pointer(card));
  return batch;
}

// Leaves all to a pause.
void ChangedCards::put_back(Batch& batch) {
  for (const Address card : batch) spaces_.changed_cards.set(card);
  batch.size = 0;
  const std::lock_guard lock(lock_);
  left_ = {};
  found_ = 0;
}

}  // namespace hunch::gc
