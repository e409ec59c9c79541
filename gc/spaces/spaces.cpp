#include "gc/spaces/spaces.h"

#include "base/os_limits.h"
#include "base/os_memory.h"
#include "gc/tuning.h"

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

Spaces::Spaces(size_t limit_in_bytes, unsigned workers, bool poisons)
    : reservation(2 * tenured_reservation_for(limit_in_bytes)),
      tenured(range_of(reservation)),
      card_memory(2 * CardTable::size_for(tenured)),
      dirty_cards(tenured, card_memory, 0),
      changed_cards(tenured, card_memory, CardTable::size_for(tenured)),
      nursery(nursery_reservation_for(limit_in_bytes), poisons),
      old({tenured.start, tenured.start + tenured.size() / 2}, poisons),
      allocators(workers, OldAllocator(old)),
      large({old.range().end, tenured.end}),
      barrier{.old_start = tenured.start,
              .old_size = tenured.size(),
              .young_start = nursery.range().start,
              .watched_size = nursery.range().size(),
              .cards = dirty_cards.bytes(),
              .young_size = nursery.range().size(),
              .changed_offset = 0},
      committed_old_top_(old.range().start),
      committed_large_top_(large.range().start) {
  if (!commit_ahead(0, 0)) throw std::bad_alloc();
}

// Promotion may waste up to half of each piece that it takes, and each worker holds two.
size_t Spaces::promotion_bound(size_t more_young_bytes) const {
  const size_t young_bytes = nursery.promised_bytes() + nursery.surviving_bytes() + more_young_bytes;
  return 2 * young_bytes + allocators.size() * 256 * kilobyte;
}

bool Spaces::commit_ahead(size_t young_bytes, size_t large_bytes) {
  const size_t promotion = promotion_bound(young_bytes);
  return commit_up_to(committed_old_top_, old.used_range().end + promotion, old.range()) &&
         commit_up_to(committed_large_top_,
                      large.used_range().end + large_bytes + (has_had_young_large ? promotion : 0), large.range());
}

bool Spaces::commit_up_to(Address& committed_top, Address needed_top, Range space) {
  if (needed_top <= committed_top) [[likely]]
    return true;
  // Each step is a few system calls, so it is generous while the system allows.
  for (const Address wanted : {needed_top + (committed_top - space.start) / 8, needed_top}) {
    const Range more{committed_top, align_up(wanted, os::huge_page_size)};
    if (more.end > space.end || !dirty_cards.commit(more) || !changed_cards.commit(more)) continue;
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

void Spaces::gather_strong_roots(Mutator& mutator, RootVisitor& roots) {
  mutator.visit_roots(roots);
  for (std::deque<Address>& queue : finalizables.ready) {
    for (Address& object : queue) roots.visit_reference(&object);
  }
}

void Spaces::gather(Handle& handle, RootVisitor& roots, std::vector<Handle*>& weak_handles) {
  switch (handle.kind) {
    case HandleKind::Strong: roots.visit_reference(&handle.target); break;
    case HandleKind::Pinned: roots.visit_pinned(&handle.target); break;
    default: weak_handles.push_back(&handle);
  }
}

std::vector<Handle*> Spaces::gather_young_roots(Mutator& mutator, RootVisitor& roots) {
  gather_strong_roots(mutator, roots);
  std::vector<Handle*> weak_handles;
  handles.for_each_remembered([&](Handle& handle) {
    const bool refers_to_young =
        nursery.is_young(address_of(handle.target)) || nursery.is_young(address_of(handle.dependent));
    if (refers_to_young) gather(handle, roots, weak_handles);
    return refers_to_young;
  });
  return weak_handles;
}

void Spaces::gather_all_but_tenured(Mutator& mutator, RootVisitor& roots,
                                    FunctionRef<bool(Address)> is_young_object_live) {
  gather_roots(mutator, roots, [&](Handle& handle) {
    if (handle.kind == HandleKind::Pinned) return true;
    roots.visit_reference(&handle.target);
    roots.visit_reference(&handle.dependent);
    return false;
  });
  for (Finalizable& entry : finalizables.old) roots.visit_reference(&entry.object);
  nursery.for_each_object([&](Address object) {
    if (is_young_object_live(object))
      for_each_slot(object, layout_of(object), [&](Address* slot) { roots.visit_reference(slot); });
  });
}

std::vector<Address> Spaces::find_owners(std::vector<RootVisitor::Root>& byrefs) {
  std::ranges::sort(byrefs, {}, &RootVisitor::Root::value);
  std::vector<Address> owners = nursery.find_owners(byrefs);
  for (size_t i = 0; i < byrefs.size(); ++i) {
    const Address byte = owning_byte(byrefs[i].value);
    if (old.range().contains(byte)) owners[i] = old.object_containing(byte);
    if (large.range().contains(byte)) owners[i] = large.object_containing(byte);
  }
  return owners;
}

void Spaces::sweep_a_little() {
  if (large.is_swept()) return old.sweep(tuning::sweep_step_size);
  large.sweep(tuning::chunks_to_sweep);
}

void Spaces::sweep_all() {
  large.sweep(SIZE_MAX);
  old.sweep(SIZE_MAX);
}

void Spaces::reset_allocators() {
  for (OldAllocator& allocator : allocators) allocator.reset();
}

}  // namespace hunch::gc
