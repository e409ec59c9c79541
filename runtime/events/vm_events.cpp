// The events of allocation, exceptions, locks and loading.

#include "gc/heap.h"
#include "runtime/events/tracing.h"
#include "vm/loader/world.h"
#include "vm/objects/fields.h"
#include "vm/objects/identity_hash.h"
#include "vm/objects/root.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"

namespace hunch::runtime {
namespace {

constexpr uint64_t bytes_per_allocation_tick = 100 << 10;
constexpr uint8_t managed_contention = 0;

}  // namespace

vm::Object* Tracing::allocated(vm::Object* object, size_t size_in_bytes) noexcept {
  const EventType* type = pipe.wanted(KnownEvent::AllocationTick);
  if (type == nullptr) return object;
  vm::Thread& thread = vm::Thread::current();
  vm::ThreadDetails::AllocationTick& last = thread.details().last_allocation_tick;
  const uint64_t total = thread.allocation.allocated_bytes();
  // What the thread allocated before a session began is no part of its first tick.
  if (last.session_count != pipe.opened_count()) last = {pipe.opened_count(), total - size_in_bytes};
  const uint64_t amount = total - last.allocated_bytes;
  if (amount < bytes_per_allocation_tick) return object;
  last.allocated_bytes = total;

  const vm::Root<> root(object);
  write(*type, [&] {
    const uint32_t is_large = size_in_bytes >= gc::large_object_size ? 1 : 0;
    const std::string name = root->type->full_name();
    return Payload::of(static_cast<uint32_t>(std::min<uint64_t>(amount, UINT32_MAX)), is_large, runtime_instance,
                       amount, id_of(root->type), name, uint32_t{0}, id_of(root.get()), uint64_t{size_in_bytes});
  });
  return root;
}

void Tracing::exception_thrown(vm::Object* exception, bool is_rethrow) noexcept {
  constexpr uint16_t has_inner = 0x1;
  constexpr uint16_t rethrown = 0x4;
  constexpr uint16_t compliant = 0x10;
  const vm::Root<> root(exception);
  emit(KnownEvent::ExceptionThrown, [&] {
    vm::Type* base = world.core_type(vm::CoreType::Exception);
    const size_t message_offset = vm::field_offset(base, "_message");
    const size_t inner_offset = vm::field_offset(base, "_innerException");
    const size_t code_offset = vm::field_offset(base, "_HResult");
    Payload payload = Payload::of(root->type->full_name());
    auto* message = root->at<vm::String*>(message_offset);
    const uint16_t flags =
        compliant | (is_rethrow ? rethrown : 0) | (root->at<vm::Object*>(inner_offset) != nullptr ? has_inner : 0);
    payload.add(message != nullptr ? message->view() : u"", uint64_t{vm::Thread::current().stack.exit.return_address},
                root->at<uint32_t>(code_offset), flags, runtime_instance);
    return payload;
  });
}

// An object may move, so its lock is known by its hash.
void Tracing::contention_began(vm::Object* object, uint32_t owner_id) noexcept {
  emit(KnownEvent::ContentionStart, [&] {
    uint64_t owner = 0;
    world.suspension->for_each_running_thread([&](const vm::Thread& thread) {
      if (thread.id == owner_id) owner = thread.details().native_id;
    });
    return Payload::of(managed_contention, runtime_instance, static_cast<uint64_t>(vm::identity_hash(object)),
                       id_of(object), owner);
  });
}

void Tracing::contention_ended(std::chrono::nanoseconds duration) noexcept {
  emit(KnownEvent::ContentionStop,
       [&] { return Payload::of(managed_contention, runtime_instance, static_cast<double>(duration.count())); });
}

void Tracing::assembly_loaded(vm::Assembly& assembly) noexcept {
  emit(KnownEvent::ModuleLoad, [&] { return ModuleName::of(assembly).load_event(); });
  emit(KnownEvent::AssemblyLoad, [&] { return assembly_load_event(assembly); });
}

}  // namespace hunch::runtime
