// ComWrappers, on which source-generated COM rests: the IUnknown of a managed object that native code holds.
//
// CoreLib builds the wrapper. Its handle must be strong exactly while native code has references, so every change of
// the count comes through here.

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <thread>

#include "gc/heap.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/corelib/qcall.h"

namespace hunch::runtime {
namespace {

using Guid = std::array<uint32_t, 4>;

constexpr Guid unknown_id{0, 0, 0x000000C0, 0x46000000};
constexpr Guid tagged_id{0x5C13E51C, 0x47264F32, 0xEDF3FDA3, 0xA0A33DD6};  // Asks "is this wrapper the runtime's?"

constexpr uint32_t no_interface = 0x80004002;
constexpr uint32_t bad_pointer = 0x80004003;
constexpr uint32_t failed = 0x80004005;

struct Wrapper;

// An interface pointer is the address of one of these vtable pointers.
struct alignas(64) DispatchGroup {
  static constexpr size_t capacity = 7;

  Wrapper* wrapper;
  const void* vtables[capacity];
};

struct InterfaceEntry {
  Guid id;
  const void* vtable;
};

// CoreLib's ManagedObjectWrapper.
struct Wrapper {
  static constexpr uint64_t count_mask = 0x7FFFFFFF;
  static constexpr uint64_t busy = uint64_t{1} << 63;  // A lock, among the bits that count a tracker's references.
  static constexpr uint32_t caller_defines_unknown = 1;
  static constexpr uint32_t supports_tracker = 2;

  gc::Handle* handle;
  std::atomic<uint64_t> references;
  uint32_t flags;
  uint32_t entry_count;
  const InterfaceEntry* entries;
  DispatchGroup* groups;
};

Wrapper* wrapper_of(void* self) {
  return reinterpret_cast<DispatchGroup*>(reinterpret_cast<uintptr_t>(self) & -alignof(DispatchGroup))->wrapper;
}

// Native code may call this during a collection. The handle then only turns weak, which is safe at any moment.
uint32_t change_count(Wrapper* wrapper, int64_t step) {
  while ((wrapper->references.fetch_or(Wrapper::busy) & Wrapper::busy) != 0) std::this_thread::yield();
  const uint32_t count = (wrapper->references += step) & Wrapper::count_mask;
  std::atomic_ref(wrapper->handle->kind).store(count != 0 ? gc::HandleKind::Strong : gc::HandleKind::WeakTracking);
  wrapper->references &= ~Wrapper::busy;
  return count;
}

uint32_t add_managed_reference(Wrapper* wrapper) { return change_count(wrapper, 1); }
uint32_t add_reference(void* self) { return change_count(wrapper_of(self), 1); }
uint32_t release(void* self) { return change_count(wrapper_of(self), -1); }

// The program's interfaces come first, then IUnknown, a tracker's, and the tag.
void* find_interface(const Wrapper& wrapper, const Guid& id) {
  const auto at = [&](size_t index) {
    return &wrapper.groups[index / DispatchGroup::capacity].vtables[index % DispatchGroup::capacity];
  };
  const bool has_unknown = (wrapper.flags & Wrapper::caller_defines_unknown) == 0;
  const bool has_tracker = (wrapper.flags & Wrapper::supports_tracker) != 0;
  if (id == unknown_id && has_unknown) return at(wrapper.entry_count);
  if (id == tagged_id) return at(wrapper.entry_count + (has_unknown ? 1 : 0) + (has_tracker ? 1 : 0));
  const std::span entries(wrapper.entries, wrapper.entry_count);
  const auto entry = std::ranges::find(entries, id, &InterfaceEntry::id);
  return entry != entries.end() ? at(entry - entries.begin()) : nullptr;
}

uint32_t query_interface(void* self, const Guid* id, void** result) {
  if (result == nullptr) return bad_pointer;
  *result = find_interface(*wrapper_of(self), *id);
  if (*result == nullptr) return no_interface;
  add_reference(self);
  return 0;
}

uint32_t is_current_version(void* /*self*/, const void* version) {
  return version == reinterpret_cast<const void*>(is_current_version) ? 0 : failed;
}

uint32_t ignore_reference(void* /*self*/) { return 1; }

template <auto function>
const void* address_of() {
  return reinterpret_cast<const void*>(function);
}

void get_unknown(const void** query, const void** add, const void** remove) {
  *query = address_of<query_interface>();
  *add = address_of<add_reference>();
  *remove = address_of<release>();
}

// CoreLib wants one, but `find_interface` never hands it out.
const void* tracker_target_vtable() {
  static const void* const vtable[] = {address_of<query_interface>(), address_of<add_reference>(),
                                       address_of<release>()};
  return vtable;
}

gc::Handle* new_wrapper_handle(ObjectHandleOnStack holder) {
  return this_world().heap->new_handle(gc::HandleKind::WeakTracking, holder.get());
}

// The handle's kind tells the collector all that it needs.
void register_is_rooted_callback() {}

}  // namespace

NativeList com_wrappers_natives() {
  static const Native natives[] = {
      native<new_wrapper_handle>("ComWrappers_AllocateRefCountedHandle"),
      leaf<tracker_target_vtable>("ComWrappers_GetIReferenceTrackerTargetVftbl"),
      leaf<get_unknown>("ComWrappers_GetIUnknownImpl"),
      leaf<address_of<is_current_version>>("ComWrappers_GetTaggedImpl"),
      leaf<address_of<ignore_reference>>("ComWrappers_GetUntrackedAddRefRelease"),
      leaf<register_is_rooted_callback>("ComWrappers_RegisterIsRootedCallback"),
      leaf<add_managed_reference>("System.Runtime.InteropServices.ComWrappers+ManagedObjectWrapper::AddRef"),
  };
  return natives;
}

}  // namespace hunch::runtime
