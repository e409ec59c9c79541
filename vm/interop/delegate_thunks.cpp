#include "vm/interop/delegate_thunks.h"

#include "gc/heap.h"
#include "vm/code/code_services.h"
#include "vm/dispatch/delegates.h"
#include "vm/failure.h"
#include "vm/interop/native_signature.h"
#include "vm/loader/library_version.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/identity_hash.h"
#include "vm/objects/root.h"
#include "vm/tuning.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {

const void* DelegateThunks::pointer_for(Object* object) {
  const Root<Delegate> delegate(static_cast<Delegate*>(object));
  if (delegate->wraps_native_function()) return delegate->open_target;
  if (!delegate->type->instantiation().empty())
    fail(FailureKind::Argument, "The specified Type must not be a generic type.", "delegate");
  Method* stub = delegate_invoke_method(delegate->type)->stub(StubKind::Callback);
  const int32_t hash = identity_hash(delegate);

  const std::lock_guard lock(mutex_);
  for (auto [entry, last] = by_delegate_hash_.equal_range(hash); entry != last; ++entry) {
    if (entry->second->callback.delegate->target == delegate.get()) return entry->second->code;
  }
  Thunk& thunk = take_thunk();
  thunk.callback.stub = stub;
  thunk.callback.delegate->set_target(delegate.get());
  by_delegate_hash_.emplace(hash, &thunk);
  return thunk.code;
}

DelegateThunks::Thunk& DelegateThunks::take_thunk() {
  if (free_.empty() && by_delegate_hash_.size() >= next_sweep_) sweep();
  if (!free_.empty()) {
    Thunk* thunk = free_.front();
    free_.pop_front();
    return *thunk;
  }
  Thunk& thunk = thunks_.emplace_back(
      Thunk{.callback = {world_, nullptr, world_.heap->new_handle(gc::HandleKind::WeakTracking, nullptr)}});
  thunk.code = make_thunk(thunk.callback);
  by_code_.emplace(thunk.code, &thunk);
  return thunk;
}

void DelegateThunks::sweep() {
  std::erase_if(by_delegate_hash_, [&](const auto& entry) {
    const bool is_dead = entry.second->callback.delegate->target == nullptr;
    if (is_dead) free_.push_back(entry.second);
    return is_dead;
  });
  next_sweep_ = tuning::first_thunk_sweep + by_delegate_hash_.size() * 3 / 2;
}

Object* DelegateThunks::find_delegate(const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto entry = by_code_.find(pointer);
  return entry != by_code_.end() ? static_cast<Object*>(entry->second->callback.delegate->target) : nullptr;
}

Object* DelegateThunks::delegate_for(const void* pointer, Type* delegate_type) {
  if (Object* original = find_delegate(pointer)) return original;
  if (delegate_type->is_abstract()) fail(FailureKind::Argument, "Type must derive from Delegate.", "t");
  Method* invoke = delegate_invoke_method(delegate_type);
  Method* stub = invoke->stub(StubKind::NativeFunction);
  // A signature that cannot cross is refused now. One that has been called has been through this.
  if (stub->entry.load(std::memory_order_relaxed) == world_.code->stubs.compile)
    delegate_signature(invoke, Direction::ToNative);
  auto* delegate = static_cast<Delegate*>(new_object(delegate_type));
  bind_delegate(delegate, nullptr, {stub, static_cast<Method*>(const_cast<void*>(pointer)), false});
  delegate->invocation_count() = dialect_of(world_).wraps_native_function;
  return delegate;
}

}  // namespace hunch::vm
