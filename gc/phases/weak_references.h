#pragma once

#include <concepts>
#include <span>
#include <utility>
#include <vector>

#include "gc/spaces/spaces.h"

// The end of a trace, which is the same for both kinds of collection: what the roots did not reach is resurrected for
// its finalizer or forgotten by the handles that watch it.
namespace hunch::gc {

template <typename T>
concept Tracer = requires(T tracer, Address object, Address* slot) {
  { tracer.is_live(object) } -> std::same_as<bool>;  // True of whatever is not being collected.
  tracer.keep(slot);                                 // Traces all that the slot reaches, and updates it.
};

// Keeps the dependent of each live target. That may bring more targets to life, so it repeats.
void trace_dependents(Tracer auto& tracer, std::vector<Handle*>& waiting) {
  const auto try_keep = [&](Handle* handle) {
    if (handle->target == nullptr || !tracer.is_live(address_of(handle->target))) return false;
    tracer.keep(as_slot(&handle->dependent));
    return true;
  };
  // Alternating the direction settles a chain in two passes, whichever end it was built from.
  while (std::erase_if(waiting, try_keep) != 0) std::reverse(waiting.begin(), waiting.end());
}

// Returns the handles that dead objects held, for the caller to free.
std::vector<Handle*> queue_dead_finalizables(Tracer auto& tracer, std::vector<Finalizable>& finalizables,
                                             Spaces& spaces) {
  std::vector<Handle*> orphans;
  // All are judged before any is resurrected: one that only the dead can reach is dead too.
  std::vector<Finalizable> dead;
  std::erase_if(finalizables, [&](const Finalizable& entry) {
    if (tracer.is_live(entry.object)) return false;
    uint32_t& flags = header_flags(entry.object);
    if (std::exchange(flags, flags & ~finalizer_suppressed_bit) & finalizer_suppressed_bit) return true;
    if (entry.finalization == Finalization::FreeHandle) {
      Address& field = *as_slot(entry.object + sizeof(Address));
      if (const Address handle = field & ~Address{3}) orphans.push_back(static_cast<Handle*>(as_pointer(handle)));
      field &= 1;
    } else {
      dead.push_back(entry);
    }
    return true;
  });
  for (Finalizable& entry : finalizables) tracer.keep(&entry.object);
  for (Finalizable& entry : dead) {
    tracer.keep(&entry.object);
    spaces.finalizables.ready[entry.finalization == Finalization::Critical].push_back(entry.object);
  }
  return orphans;
}

// Call once all that the roots reach has been traced.
void settle_weak_references(Tracer auto& tracer, std::span<Handle* const> handles,
                            std::vector<Finalizable>& finalizables, Spaces& spaces) {
  std::vector<Handle*> dependents;
  for (Handle* handle : handles) {
    if (handle->kind == HandleKind::Dependent) dependents.push_back(handle);
  }
  trace_dependents(tracer, dependents);

  for (Handle* handle : handles) {
    if (handle->kind == HandleKind::Weak && !tracer.is_live(address_of(handle->target))) handle->target = nullptr;
  }

  const std::vector<Handle*> orphans = queue_dead_finalizables(tracer, finalizables, spaces);
  trace_dependents(tracer, dependents);

  for (Handle* handle : handles) {
    if (handle->target != nullptr && tracer.is_live(address_of(handle->target))) {
      tracer.keep(as_slot(&handle->target));
    } else {
      handle->target = handle->dependent = nullptr;
    }
  }
  for (Handle* handle : orphans) HandleTable::remove_locked(handle);
}

}  // namespace hunch::gc
