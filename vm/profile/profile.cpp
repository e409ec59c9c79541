#include "vm/profile/profile.h"

#include <algorithm>

#include "vm/dispatch/delegates.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/type.h"
#include "vm/unloading/unloader.h"

namespace hunch::vm {
namespace {

void bump(std::atomic<uint32_t>& count) {
  count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

[[gnu::noinline]] void clear_on_unload(TargetHistogram::Entry& entry) {
  const Unloader& unloader = *Thread::current().world().unloader;
  LoadContext* context = unloader.context_at(entry.target);
  if (context == nullptr) return;
  const auto clear = [&entry] {
    entry.count = 0;
    entry.target = nullptr;
  };
  context->on_unload(clear, unloader.context_at(&entry));
}

}  // namespace

void record_target(TargetHistogram* histogram, const void* target) {
  const CalledByManagedCode called;
  for (TargetHistogram::Entry& entry : histogram->entries) {
    const void* seen = entry.target.load(std::memory_order_relaxed);
    if (!seen && entry.target.compare_exchange_strong(seen, target, std::memory_order_release)) {
      clear_on_unload(entry);
      seen = target;
    }
    if (seen == target) return bump(entry.count);
  }
  bump(histogram->overflow_count);
}

void record_object(TargetHistogram* histogram, const Object* object) {
  come_from_managed_code();
  // Programs pun types, so what is passed as a delegate need not be one.
  if (!object || (histogram->holds_methods && !object->type->is_delegate())) return;
  record_target(histogram, histogram->holds_methods
                               ? static_cast<const void*>(static_cast<const Delegate*>(object)->method_pointer)
                               : object->type);
}

const Probe* MethodProfile::find(ProbePlace place) const {
  const auto found = std::ranges::lower_bound(probes, place, {}, &Probe::place);
  return found != probes.end() && found->place == place ? &*found : nullptr;
}

}  // namespace hunch::vm
