#pragma once

#include <deque>
#include <map>
#include <vector>

#include "gc/phases/changed_cards.h"
#include "gc/phases/reached_annexes.h"
#include "gc/spaces/spaces.h"
#include "gc/work/shared_work.h"

namespace hunch::gc {

// The trace of a major collection: marks the objects and the annexes that its starting points reach.
//
// It can stop and go on at any point, and `drain` may run beside the program. The program can then hide an object only
// by storing it in one that has been scanned. If it is young, a minor collection finds it, and marks what it promotes.
// If not, the barrier has set a changed card, which is scanned again. The trace is complete when one pause has shaded
// the roots, started a pass over those cards, and then drained it.
//
// One thread calls it at a time, and only `drain` and `start_pass` may run outside a pause.
class Marker {
 public:
  enum class Scope : bool {
    Tenured,  // What is young counts as alive. No block of the nursery settles meanwhile.
    Whole,    // For a trace that ends in the pause where it starts.
  };

  // One worker's part.
  class Tracer {
   public:
    explicit Tracer(Marker& marker) : marker_(marker), old_(marker.spaces_.old), old_range_(old_.range()) {}

    // Takes any value that a reference slot can hold.
    [[gnu::always_inline]] void shade(Address value, Sharing sharing = Sharing::Alone) {
      if (old_range_.contains(value)) {
        if (old_.mark(value, sharing)) pending_.push(value);
      } else if (value != 0) {
        shade_other(value);
      }
    }

    // Takes any word at all, but only reaches an annex.
    void shade_address(Address address) { marker_.annexes_.reach(address, memo_); }
    void shade_annexes_of(Address object) { marker_.annexes_.reach_from(object, memo_); }

    // Marks an object that was just promoted to the old space. The caller shades what its reference slots hold.
    void adopt(Address object, size_t size_in_bytes, Sharing sharing);

   private:
    friend class Marker;

    void shade_other(Address value);
    template <Sharing sharing>
    size_t scan(size_t effort_in_bytes);
    size_t scan_young(Address object, Sharing sharing);
    size_t scan_slice(Address object, Sharing sharing);
    void start_large(Address object);
    void scan_card(Address start, Sharing sharing);
    void scan_near(Address object, Range window, Sharing sharing);
    void note_annexes_of(Address object);

    Marker& marker_;
    OldSpace& old_;
    const Range old_range_;
    WorkStack<Address> pending_;  // A large object stays until its last slice.
    ReachedAnnexes::Memo memo_;
    size_t old_bytes_ = 0;
    size_t adopted_bytes_ = 0;
    size_t large_bytes_ = 0;  // These two count whole chunks.
    size_t pinned_bytes_ = 0;
    size_t scanned_large_bytes_ = 0;
    [[maybe_unused]] Padding padding_;
  };

  // The spaces are swept.
  Marker(Spaces& spaces, Workers& workers, Scope scope);

  // Call at the start of each later pause.
  void enter_pause();

  Scope scope() const { return scope_; }
  Tracer& tracer(unsigned worker) { return tracers_[worker]; }
  ReachedAnnexes& annexes() { return annexes_; }
  void shade_annex_roots() { annexes_.reach_roots(tracers_[0].memo_); }

  // Has `drain` also scan the changed cards, once.
  void start_pass() { changed_.start_pass(); }
  size_t changed_cards_in_pass() const { return changed_.found_in_pass(); }

  // Returns whether it is drained.
  bool drain(const Effort& effort);
  bool is_drained() const;

  // True of whatever is not being collected.
  [[gnu::always_inline]] bool is_live(Address object) const {
    return spaces_.old.range().contains(object) ? spaces_.old.is_marked(object) : is_other_live(object);
  }

  // The marked objects that have yet to be scanned in full.
  void for_each_pending(FunctionRef<void(Address)> visit) const;

  size_t adopted_bytes() const { return sum(&Tracer::adopted_bytes_); }
  size_t live_old_bytes() const { return sum(&Tracer::old_bytes_) + adopted_bytes(); }
  size_t traced_bytes() const { return sum(&Tracer::old_bytes_) + sum(&Tracer::scanned_large_bytes_); }

  // The trace is complete. Has the spaces forget what it did not reach.
  void finish();

 private:
  void work(unsigned worker, const Effort& effort, Sharing sharing);
  void work_alone(const Effort& effort, size_t most_bytes);
  bool is_other_live(Address object) const;
  bool traces_young(Address object) const { return scope_ == Scope::Whole || spaces_.nursery.is_settled(object); }
  bool mark_young(Address object);
  size_t sum(size_t Tracer::* count) const;

  Spaces& spaces_;
  Workers& workers_;
  const Scope scope_;
  ReachedAnnexes annexes_;
  ChangedCards changed_;
  std::vector<uint64_t> young_marks_;  // A bit for each 8 bytes, if it traces any of the nursery.
  std::deque<Tracer> tracers_;
  SharedWork<Address> shared_;
  std::atomic<size_t> spent_bytes_ = 0;  // In this drain.

  SpinLock large_lock_;
  std::map<Address, Address> scanned_large_;  // From end to object. The large space's own map changes under us.
};

}  // namespace hunch::gc
