// ComWrappers, on which source-generated COM rests: the IUnknown of a managed object that native code holds.
//
// CoreLib builds the wrapper. Its handle must be strong exactly while native code has references, so every change of
// the count comes through here.

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <thread>
#include <unordered_map>

#include "gc/heap.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/objects/fields.h"
#include "vm/types/casting.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

constexpr std::string_view interop_services = "System.Runtime.InteropServices";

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
static_assert(offsetof(DispatchGroup, wrapper) == contract::dispatch_wrapper);
static_assert(offsetof(DispatchGroup, vtables) == contract::dispatch_vtables);

struct InterfaceEntry {
  Guid id;
  const void* vtable;
};

// CoreLib's ManagedObjectWrapper.
struct Wrapper {
  static constexpr uint64_t count_mask = 0x7FFFFFFF;
  static constexpr uint64_t busy = uint64_t{1} << 63;  // A lock, among the bits that count a tracker's references.

  gc::Handle* handle;
  std::atomic<uint64_t> references;
  std::atomic<uint32_t> flags;
  uint32_t entry_count;
  const InterfaceEntry* entries;
  DispatchGroup* groups;
};
static_assert(offsetof(Wrapper, handle) == contract::wrapper_handle);
static_assert(offsetof(Wrapper, references) == contract::wrapper_references);
static_assert(offsetof(Wrapper, flags) == contract::wrapper_flags);
static_assert(offsetof(Wrapper, entry_count) == contract::wrapper_entry_count);
static_assert(offsetof(Wrapper, entries) == contract::wrapper_entries);
static_assert(offsetof(Wrapper, groups) == contract::wrapper_groups);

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

// The world of each wrapper whose object is an ICustomQueryInterface. Never destroyed, like those that may call it.
struct CustomWrappers {
  std::mutex mutex;
  std::unordered_map<const Wrapper*, vm::World*> worlds;
};

CustomWrappers& custom_wrappers() {
  static CustomWrappers& wrappers = *new CustomWrappers;
  return wrappers;
}

vm::World& world_of(const Wrapper& wrapper) {
  const std::lock_guard lock(custom_wrappers().mutex);
  return *custom_wrappers().worlds.at(&wrapper);
}

// CustomQueryInterfaceResult.
enum class Answer : uint8_t { Handled, NotHandled, Failed };

// Any thread. As on .NET, an object that throws is not asked again.
Answer ask_object(Wrapper& wrapper, const Guid& id, void** result) {
  if ((wrapper.flags & contract::wrapper_lacks_custom_query) != 0) return Answer::NotHandled;
  try {
    vm::World& world = world_of(wrapper);
    world.threads->attach();
    const vm::ManagedScope managed;
    vm::Method* ask =
        world.find_core_type(interop_services, "ComWrappers")->find_method("CallICustomQueryInterface", 3);
    auto* holder = static_cast<vm::Object*>(wrapper.handle->target);
    try {
      if (holder != nullptr) return static_cast<Answer>(vm::call<int32_t>(ask, holder, &id, result));
    } catch (const vm::PendingException&) {
      vm::take_pending_exception();
    }
  } catch (const vm::Failure&) {
    return Answer::Failed;
  }
  wrapper.flags |= contract::wrapper_lacks_custom_query;
  return Answer::NotHandled;
}

void* interface_at(const Wrapper& wrapper, size_t index) {
  return &wrapper.groups[index / DispatchGroup::capacity].vtables[index % DispatchGroup::capacity];
}

// The program's interfaces come first, then IUnknown, a tracker's, and the tag.
void* find_own_interface(const Wrapper& wrapper, const Guid& id) {
  const bool has_unknown = (wrapper.flags & contract::wrapper_caller_defines_unknown) == 0;
  const bool has_tracker = (wrapper.flags & contract::wrapper_supports_tracker) != 0;
  if (id == unknown_id && has_unknown) return interface_at(wrapper, wrapper.entry_count);
  if (id != tagged_id) return nullptr;
  return interface_at(wrapper, wrapper.entry_count + (has_unknown ? 1 : 0) + (has_tracker ? 1 : 0));
}

void* find_listed_interface(const Wrapper& wrapper, const Guid& id) {
  const std::span entries(wrapper.entries, wrapper.entry_count);
  const auto entry = std::ranges::find(entries, id, &InterfaceEntry::id);
  return entry != entries.end() ? interface_at(wrapper, entry - entries.begin()) : nullptr;
}

uint32_t query_interface(void* self, const Guid* id, void** result) {
  if (result == nullptr) return bad_pointer;
  Wrapper& wrapper = *wrapper_of(self);
  *result = find_own_interface(wrapper, *id);
  if (*result == nullptr) {
    const Answer answer = ask_object(wrapper, *id, result);
    if (answer == Answer::Handled) return 0;
    *result = answer != Answer::Failed ? find_listed_interface(wrapper, *id) : nullptr;
  }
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

// CoreLib wants one, but `query_interface` never hands it out.
const void* tracker_target_vtable() {
  static const void* const vtable[] = {address_of<query_interface>(), address_of<add_reference>(),
                                       address_of<release>()};
  return vtable;
}

gc::Handle* new_wrapper_handle(ObjectHandleOnStack holder) {
  vm::Type* custom = this_world().find_core_type(interop_services, "ICustomQueryInterface");
  auto* wrapper = vm::field<Wrapper*>(holder.get(), "_wrapper");
  if (vm::is_instance_of(vm::field<vm::Object*>(holder.get(), "_wrappedObject")->type, custom)) {
    const std::lock_guard lock(custom_wrappers().mutex);
    custom_wrappers().worlds[wrapper] = &this_world();
  } else {
    wrapper->flags |= contract::wrapper_lacks_custom_query;
  }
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
