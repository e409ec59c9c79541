#include "gc/spaces.h"

#include "base/os_limits.h"
#include "base/os_memory.h"

namespace hunch::gc {
namespace {

// What is wanted, unless `ulimit -v` makes that more than a share of the addresses.
size_t within_share(size_t wanted_bytes, size_t percent) {
  const size_t allowed = os::address_space_limit().value_or(SIZE_MAX) / 100 * percent;
  return align_up(std::min(wanted_bytes, allowed), os::huge_page_size);
}

// Beyond the limit there is room for fragmentation, and for what one collection promotes.
size_t tenured_reservation_for(size_t limit) { return within_share(align_up(2 * limit, gigabyte) + 2 * gigabyte, 28); }

// Far more than any allocation budget, so that there is room for the blocks that pins hold on to.
size_t nursery_reservation_for(size_t limit) { return within_share(std::max(limit, 2 * gigabyte), 6); }

}  // namespace

Spaces::Spaces(size_t limit_in_bytes, bool poisons)
    : reservation(2 * tenured_reservation_for(limit_in_bytes)),
      tenured(range_of(reservation)),
      cards(tenured),
      changed_cards(tenured),
      nursery(nursery_reservation_for(limit_in_bytes), poisons),
      old({tenured.start, tenured.start + tenured.size() / 2}, poisons),
      large({old.range().end, tenured.end}),
      barrier{.old_start = tenured.start,
              .old_size = tenured.size(),
              .watched_start = nursery.range().start,
              .watched_size = nursery.range().size(),
              .cards = cards.bytes(),
              .young_start = nursery.range().start,
              .young_size = nursery.range().size()},
      committed_old_top_(old.range().start),
      committed_large_top_(large.range().start) {
  if (!commit_ahead(0, 0)) throw std::bad_alloc();
}

// Promotion wastes a little of each stretch that it takes.
size_t Spaces::promotion_bound(size_t more_young_bytes) const {
  const size_t young_bytes = nursery.fresh_bytes() + nursery.surviving_bytes() + more_young_bytes;
  return young_bytes + young_bytes / 16 + 256 * kilobyte;
}

bool Spaces::commit_ahead(size_t young_bytes, size_t large_bytes) {
  has_had_young_large_ |= young_bytes >= large_object_size;
  const size_t promotion = promotion_bound(young_bytes);
  return commit_up_to(committed_old_top_, old.used_range().end + promotion, old.range()) &&
         commit_up_to(committed_large_top_,
                      large.used_range().end + large_bytes + (has_had_young_large_ ? promotion : 0), large.range());
}

bool Spaces::commit_up_to(Address& committed_top, Address needed_top, Range space) {
  if (needed_top <= committed_top) [[likely]]
    return true;
  // Each step is a few system calls, so it is generous while the system allows.
  for (const Address wanted : {needed_top + (committed_top - space.start) / 8, needed_top}) {
    const Range more{committed_top, align_up(wanted, os::huge_page_size)};
    if (more.end > space.end || !cards.commit(more) || !changed_cards.commit(more)) continue;
    if (space == old.range() && !old.commit_tables(more)) continue;
    if (!reservation.commit(more.start - tenured.start, more.size())) continue;
    committed_top = more.end;
    return true;
  }
  return false;
}

void Spaces::decommit_spare() {
  const auto decommit_from = [&](Address& committed_top, Address used_top, Address touched_top) {
    const Address top = align_up(std::max(used_top + promotion_bound(0), touched_top), os::huge_page_size);
    if (top < committed_top && reservation.decommit(top - tenured.start, committed_top - top)) committed_top = top;
  };
  decommit_from(committed_old_top_, old.used_range().end, old.touched_top());
  decommit_from(committed_large_top_, large.used_range().end, large.touched_top());
}

std::vector<Handle*> Spaces::gather_roots(Mutator& mutator, Range collected, RootVisitor& roots) {
  mutator.visit_roots(roots);
  for (std::deque<Address>& queue : ready_to_finalize) {
    for (Address& object : queue) roots.visit_reference(&object);
  }
  std::vector<Handle*> weak_handles;
  const auto gather = [&](Handle& handle) {
    const bool refers_in =
        collected.contains(address_of(handle.target)) || collected.contains(address_of(handle.dependent));
    if (!refers_in && !roots.traces_annexes) return false;
    switch (handle.kind) {
      case HandleKind::Strong: roots.visit_reference(&handle.target); break;
      case HandleKind::Pinned: roots.visit_pinned(&handle.target); break;
      default: weak_handles.push_back(&handle);
    }
    return true;
  };
  if (collected == nursery.range()) {
    handles.for_each_remembered(gather);
  } else {
    handles.for_each(gather);
  }
  return weak_handles;
}

}  // namespace hunch::gc
