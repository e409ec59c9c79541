#pragma once

#include <unordered_set>
#include <vector>

#include "gc/annex_table.h"
#include "gc/work/spin_lock.h"

namespace hunch::gc {

// The annexes that a trace has reached. Workers may call `reach` and `note_holder` together, and beside the program.
class ReachedAnnexes {
 public:
  // The last address and annex that one worker asked for, which tend to come again.
  struct Memo {
    Address address = 0;
    Annex* annex = nullptr;
  };

  explicit ReachedAnnexes(const AnnexTable& table);

  // If there was no annex at the start, those that come later all count as reached.
  bool are_traced() const { return are_traced_; }

  // Call at the start of each later pause, since annexes come and go. No memo outlives it.
  void enter_pause();

  void reach(Address address, Memo& memo);
  void reach_from(Address object, Memo& memo);

  // An object whose addresses may change without a barrier.
  void note_holder(Address object);

  // Reaches those that are held, and reads the holders again.
  void reach_roots(Memo& memo);

  // One that has been reached, and that this pause has not yet been given. Null if there is none.
  Annex* take_unopened();

  // True of an address that is in none.
  bool is_reached(Address address) const;

  // Tells each whether it was.
  void publish() const;

 private:
  const AnnexTable& table_;
  AnnexTable::Snapshot snapshot_;
  const bool are_traced_;
  SpinLock lock_;
  std::unordered_set<Annex*> reached_;  // Outside a pause, some may have been freed.
  std::vector<Annex*> unopened_;
  std::vector<Address> holders_;
};

}  // namespace hunch::gc
