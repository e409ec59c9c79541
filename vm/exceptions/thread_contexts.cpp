#include "vm/exceptions/thread_contexts.h"

#include "vm/execution/invoke.h"
#include "vm/loader/world.h"
#include "vm/objects/fields.h"
#include "vm/objects/thread_statics.h"
#include "vm/types/async_methods.h"

namespace hunch::vm {
namespace {

Object* thread_object() {
  World& world = Thread::current().world();
  if (!has_runtime_async(world)) return nullptr;
  Field* current = named_field(world.core_type(CoreType::Thread), "t_currentThread");
  return *static_cast<Object**>(thread_static_address(current));
}

Object* context_of(Object* thread, LiteralName name) {
  return thread != nullptr ? field<Object*>(thread, name) : nullptr;
}

}  // namespace

ContextsAtThrow::ContextsAtThrow()
    : thread_(thread_object()),
      execution_(context_of(thread_, "_executionContext")),
      synchronization_(context_of(thread_, "_synchronizationContext")) {}

void ContextsAtThrow::restore() const try {
  const ContextsAtThrow now;
  if (now.execution_.get() == execution_.get() && now.synchronization_.get() == synchronization_.get()) return;
  call(context_restorer(Thread::current().world()), false, thread_.get(), execution_.get(), synchronization_.get());
} catch (...) {
  take_pending_exception();  // The stack or the heap is full. The exception in flight matters more.
}

}  // namespace hunch::vm
