#include "vm/objects/object_services.h"

#include "vm/exceptions/exception_support.h"
#include "vm/loader/unloader.h"
#include "vm/objects/class_initialization.h"
#include "vm/objects/root.h"
#include "vm/threads/finalizer.h"
#include "vm/threads/monitor.h"
#include "vm/threads/thread_details.h"
#include "vm/threads/thread_registry.h"
#include "vm/threads/waitable.h"
#include "vm/types/field.h"
#include "vm/types/type.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

void visit_registered_frame(const RootFrame& frame, gc::RootVisitor& visitor) {
  for (void*& slot : std::span(frame.slots, frame.count)) {
    if (frame.holds_byrefs != 0) {
      visitor.visit_interior(&slot);
    } else {
      visitor.visit_reference(&slot);
    }
  }
}

}  // namespace

void visit_thread_roots(Thread& thread, gc::RootVisitor& visitor) {
  visit_stack_roots(thread, visitor);
  visitor.visit_reference(&thread.pending_exception);
  if (thread.roots != nullptr) thread.roots->visit_chain(visitor);
  for (const RootFrame* frame = thread.root_frames; frame != nullptr; frame = frame->previous) {
    visit_registered_frame(*frame, visitor);
  }
  thread.details().statics.visit(visitor);
}

ObjectServices::ObjectServices(World& world, const gc::HeapOptions& options)
    : world_(world),
      heap_(*this, options),
      unloader_(std::make_unique<Unloader>(world)),
      interned_strings_(world),
      exception_support_(std::make_unique<ExceptionSupport>(world)),
      class_initializer_(std::make_unique<ClassInitializer>()),
      finalizer_(std::make_unique<Finalizer>(world)),
      monitors_(std::make_unique<MonitorTable>()),
      waitables_(std::make_unique<WaitableTable>()) {}

ObjectServices::~ObjectServices() {
  heap_.stop_background_work();
  finalizer_->stop();
}

void ObjectServices::start() {
  Field* empty = world_.core_type(CoreType::String)->find_field("Empty");
  *static_cast<Object**>(empty->static_address()) = interned_strings_.literal(u"", world_.default_context()).frozen;
  if (world_.containment != nullptr) exception_support_->stack_overflow_exception();
}

void ObjectServices::stop_threads() { world_.threads->stop_others(); }

void ObjectServices::resume_threads() {
  world_.threads->resume_others();
  unloader_->free_dead();
}

void ObjectServices::visit_roots(gc::RootVisitor& visitor) {
  world_.default_context().visit_roots(visitor);
  unloader_->visit_roots(visitor);
  world_.threads->for_each_thread([&](Thread& thread) { visit_thread_roots(thread, visitor); });
}

void ObjectServices::barrier_changed(const gc::Barrier& barrier) {
  world_.threads->for_each_thread([&](Thread& thread) {
    thread.barrier.watched_start = barrier.watched_start;
    thread.barrier.watched_size = barrier.watched_size;
  });
}

void ObjectServices::collection_became_due() {
  finalizer_->post([this] {
    const ManagedScope managed;
    heap_.collect_if_due();
  });
}

void ObjectServices::annexes_were_traced() {
  unloader_->bury_unreached();
  interned_strings_.free_unreached();
}

void ObjectServices::finalizers_became_ready() { finalizer_->wake(); }

}  // namespace hunch::vm
