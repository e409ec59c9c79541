#include "gc/phases/collect_nursery.h"

#include <deque>

#include "gc/phases/copier.h"
#include "gc/phases/weak_references.h"

namespace hunch::gc {
namespace {

template <bool is_watched>
class MinorCollection {
 public:
  MinorCollection(Spaces& spaces, Workers& workers, const NurseryPlan& plan)
      : spaces_(spaces),
        workers_(workers),
        evacuation_{spaces, plan, SharedWork<RootVisitor::Root>(workers)},
        scanned_{spaces.old.used_range(), spaces.large.used_range()},
        first_(copiers_.emplace_back(evacuation_, 0)) {
    const size_t share = (scanned_[0].size() + scanned_[1].size()) / workers.count() / tuning::stretches_for_worker;
    stretch_size_ = std::clamp(std::bit_floor(share), tuning::stretch_size, tuning::card_search_size);
  }

  NurseryOutcome run(Mutator& mutator) {
    RootVisitor roots = make_root_visitor(spaces_.nursery.range());
    const std::vector<Handle*> weak_handles = spaces_.gather_young_roots(mutator, roots);
    const size_t judged = weak_handles.size() + spaces_.finalizables.young.size();

    // Finding an object from a byref reads its neighbours' types, so it comes before any is overwritten.
    const std::vector<Address> owners = spaces_.find_owners(roots.interiors);
    const std::vector<Address> pinned = spaces_.find_owners(roots.pins);
    if (evacuation_.plan.spares_aged) spaces_.nursery.spare_aged([&](Address object) { enqueue_fields(object); });
    pin(pinned);
    std::vector<Address> moved = owners;
    for (Address& owner : moved) first_.enqueue(&owner, owner);
    for (auto root = roots.references.rbegin(); root != roots.references.rend(); ++root)
      first_.enqueue(root->slot, root->value);
    const Clock::time_point started = Clock::now();
    trace();
    for (size_t i = 0; i < owners.size(); ++i)
      *roots.interiors[i].slot = roots.interiors[i].value + (moved[i] - owners[i]);

    settle_weak_references(first_, weak_handles, spaces_.finalizables.young, spaces_);
    const Clock::duration trace_time = Clock::now() - started;
    NurseryOutcome outcome = finish();
    outcome.trace_time = trace_time;
    outcome.handles_and_finalizables = judged;
    return outcome;
  }

 private:
  void enqueue_fields(Address object) {
    for_each_slot(object, layout_of(object), [&](Address* slot) { first_.enqueue(slot, *slot); });
  }

  void pin(const std::vector<Address>& objects) {
    for (const Address object : objects) {
      if (first_.is_live(object)) continue;
      pinned_.push_back(object);
      pinned_types_.push_back(type_word(object));
      enqueue_fields(object);
      type_word(object) = object | forwarded_bit;
    }
  }

  // Most collections are over before another worker could wake, so the first starts alone.
  void trace() {
    evacuation_.shared.open();
    if (work(0, evacuation_.plan.least_to_share)) return;
    if (!workers_.advises_sharing()) return void(work(0, SIZE_MAX));
    while (copiers_.size() < workers_.count()) copiers_.emplace_back(evacuation_, copiers_.size());
    for (Copier<is_watched>& copier : copiers_) copier.sharing = Sharing::Shared;
    workers_.run(workers_.count(), [&](unsigned worker) { work(worker, SIZE_MAX); });
    first_.sharing = Sharing::Alone;
  }

  // Returns false if it stopped for having done so much.
  bool work(unsigned worker, size_t most_bytes) {
    SharedWork<RootVisitor::Root>& shared = evacuation_.shared;
    if (!shared.join(worker)) return true;
    for (Copier<is_watched>& copier = copiers_[worker]; copier.work_in_bytes() < most_bytes;) {
      if (!copier.pending.empty()) {
        copier.drain_a_little();
        shared.offer(copier.pending);
      } else if (copier.has_cards()) {
        copier.scan_some_cards();
      } else if (const Range stretch = take_stretch(); stretch.size() != 0) {
        copier.start_cards(stretch);
      } else if (!shared.take(copier.pending)) {
        return true;
      }
    }
    return false;
  }

  Range take_stretch() {
    size_t offset = next_stretch_++ * stretch_size_;
    for (const Range& space : scanned_) {
      if (offset < space.size())
        return {space.start + offset, std::min(space.start + offset + stretch_size_, space.end)};
      offset -= align_up(space.size(), stretch_size_);
    }
    return {};
  }

  NurseryOutcome finish() {
    NurseryOutcome total{.searched_cards = (scanned_[0].size() + scanned_[1].size()) / card_size,
                         .pinned_objects = pinned_.size()};
    for (Copier<is_watched>& copier : copiers_) {
      copier.finish();
      total.surviving_bytes += copier.outcome.surviving_bytes;
      total.surviving_aged_bytes += copier.outcome.surviving_aged_bytes;
      total.surviving_large_bytes += copier.outcome.surviving_large_bytes;
      total.dirty_cards += copier.outcome.dirty_cards;
    }
    for (size_t i = 0; i < pinned_.size(); ++i) type_word(pinned_[i]) = pinned_types_[i];
    spaces_.nursery.finish_collection(pinned_, pinned_.size() >= evacuation_.plan.pins_to_settle);
    std::erase_if(spaces_.finalizables.young, [&](const Finalizable& entry) {
      if (spaces_.nursery.is_young(entry.object)) return false;
      spaces_.finalizables.old.push_back(entry);
      return true;
    });
    return total;
  }

  Spaces& spaces_;
  Workers& workers_;
  Evacuation evacuation_;
  const std::array<Range, 2> scanned_;  // For dirty cards. What is promoted above them has none.
  size_t stretch_size_;
  alignas(cache_line_size) std::atomic<size_t> next_stretch_ = 0;
  std::deque<Copier<is_watched>> copiers_;
  Copier<is_watched>& first_;
  std::vector<Address> pinned_;
  std::vector<Address> pinned_types_;
};

}  // namespace

NurseryOutcome collect_nursery(Spaces& spaces, Mutator& mutator, Workers& workers, const NurseryPlan& plan) {
  return plan.marker != nullptr || plan.reports_promotions ? MinorCollection<true>(spaces, workers, plan).run(mutator)
                                                           : MinorCollection<false>(spaces, workers, plan).run(mutator);
}

}  // namespace hunch::gc
