// GCHandle and DependentHandle. Managed code holds the address of a gc::Handle, and reads its target directly.

#include <atomic>

#include "gc/heap.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/failure.h"
#include "vm/objects/barriers.h"

namespace hunch::runtime {
namespace {

gc::Heap& heap() { return *this_world().heap; }

bool is_supported(int32_t kind) { return kind >= 0 && kind <= static_cast<int32_t>(gc::HandleKind::Pinned); }

// Null sends the caller to `allocate_or_fail`.
gc::Handle* allocate(vm::Object* target, int32_t kind) {
  return is_supported(kind) ? heap().new_handle(static_cast<gc::HandleKind>(kind), target) : nullptr;
}

gc::Handle* allocate_or_fail(ObjectHandleOnStack target, int32_t kind) {
  if (!is_supported(kind))
    vm::fail(vm::FailureKind::PlatformNotSupported, "Handles for COM wrappers are not supported.");
  return allocate(target.get(), kind);
}

gc::Handle* allocate_dependent(vm::Object* target, vm::Object* dependent) {
  return heap().new_handle(gc::HandleKind::Dependent, target, dependent);
}

bool release(gc::Handle* handle) {
  heap().free_handle(handle);
  return true;
}

void set_target(gc::Handle* handle, vm::Object* target) { handle->set_target(target); }

void clear_target(gc::Handle* handle) { set_target(handle, nullptr); }

void* compare_exchange_target(gc::Handle* handle, vm::Object* target, void* expected) {
  std::atomic_ref(handle->target).compare_exchange_strong(expected, target);
  handle->record_store();
  return expected;
}

vm::Object* get_dependent(const gc::Handle* handle) {
  return handle->target != nullptr ? static_cast<vm::Object*>(handle->dependent) : nullptr;
}

void* get_target_and_dependent(const gc::Handle* handle, vm::Object** dependent) {
  void* target = handle->target;
  vm::store_reference(dependent, target != nullptr ? static_cast<vm::Object*>(handle->dependent) : nullptr);
  return target;
}

void set_dependent(gc::Handle* handle, vm::Object* dependent) {
  std::atomic_ref(handle->dependent).store(dependent, std::memory_order_release);
  handle->record_store();
}

}  // namespace

NativeList gc_handle_natives() {
  static const Native natives[] = {
      native<allocate_or_fail>("GCHandle_InternalAllocWithGCTransition"),
      leaf<allocate_dependent>("System.Runtime.DependentHandle::InternalAlloc"),
      leaf<release>("System.Runtime.DependentHandle::InternalFree"),
      leaf<get_dependent>("System.Runtime.DependentHandle::InternalGetDependent"),
      leaf<get_target_and_dependent>("System.Runtime.DependentHandle::InternalGetTargetAndDependent"),
      leaf<set_dependent>("System.Runtime.DependentHandle::InternalSetDependent"),
      leaf<clear_target>("System.Runtime.DependentHandle::InternalSetTargetToNull"),
      leaf<allocate>("System.Runtime.InteropServices.GCHandle::_InternalAlloc"),
      leaf<release>("System.Runtime.InteropServices.GCHandle::_InternalFree"),
      leaf<compare_exchange_target>("System.Runtime.InteropServices.GCHandle::InternalCompareExchange"),
      leaf<set_target>("System.Runtime.InteropServices.GCHandle::InternalSet"),
  };
  return natives;
}

}  // namespace hunch::runtime
