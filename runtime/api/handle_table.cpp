#include "runtime/api/handle_table.h"

#include "runtime/api/refusal.h"

namespace hunch::runtime::api {
namespace {

constexpr unsigned kind_bits = 4;
constexpr unsigned index_bits = 26;

size_t index_of(Handle handle) { return handle >> kind_bits & ((size_t{1} << index_bits) - 1); }

}  // namespace

const char* name_of(HandleKind kind) {
  switch (kind) {
    case HandleKind::Runtime: return "a runtime";
    case HandleKind::Context: return "a context";
    case HandleKind::Assembly: return "an assembly";
    case HandleKind::Type: return "a type";
    case HandleKind::Method: return "a method";
    case HandleKind::Field: return "a field";
    case HandleKind::Property: return "a property";
    case HandleKind::Object: return "an object";
    case HandleKind::Pin: return "a pin";
    case HandleKind::Weak: return "a weak handle";
  }
  return "no handle";
}

Handle new_stamp(HandleKind kind) {
  static std::atomic<Handle> count = 1;
  return count.fetch_add(1, std::memory_order_relaxed) << (index_bits + kind_bits) | static_cast<Handle>(kind);
}

HandleTable::~HandleTable() {
  for (size_t chunk = 0; chunk * slots_per_chunk < slot_count_; chunk++) delete[] chunks_[chunk];
}

HandleTable::Slot* HandleTable::slot_of(Handle handle) const {
  const size_t index = index_of(handle);
  if (handle == 0 || index >= slot_count_.load(std::memory_order_acquire)) return nullptr;
  Slot& slot = chunks_[index / slots_per_chunk][index % slots_per_chunk];
  return slot.handle.load(std::memory_order_acquire) == handle ? &slot : nullptr;
}

size_t HandleTable::take_index() {
  static_assert(slots_per_chunk * max_chunks == size_t{1} << index_bits);
  if (!spare_indexes_.empty()) {
    const size_t index = spare_indexes_.back();
    spare_indexes_.pop_back();
    return index;
  }
  const size_t index = slot_count_;
  if (index == slots_per_chunk * max_chunks) throw std::bad_alloc();
  if (index % slots_per_chunk == 0) chunks_[index / slots_per_chunk] = new Slot[slots_per_chunk];
  chunks_[index / slots_per_chunk][index % slots_per_chunk].root = heap_.new_handle(gc::HandleKind::Weak, nullptr);
  slot_count_.store(index + 1, std::memory_order_release);
  return index;
}

Handle HandleTable::add(HandleKind kind, Entry entry, gc::HandleKind strength) {
  const std::lock_guard lock(mutex_);
  const size_t index = take_index();
  const Handle handle = new_stamp(kind) | index << kind_bits;
  Slot& slot = chunks_[index / slots_per_chunk][index % slots_per_chunk];
  slot.root->kind = strength;
  slot.root->set_target(entry.object);
  slot.record.store(entry.record, std::memory_order_release);
  slot.handle.store(handle, std::memory_order_release);
  return handle;
}

bool HandleTable::remove(Handle handle) {
  const std::lock_guard lock(mutex_);
  Slot* slot = slot_of(handle);
  if (slot == nullptr) return false;
  spare_indexes_.push_back(index_of(handle));
  slot->handle.store(0, std::memory_order_relaxed);
  std::atomic_ref(slot->root->target).store(nullptr, std::memory_order_release);
  slot->description.reset();
  return true;
}

bool HandleTable::find(Handle handle, Entry& entry) const {
  const Slot* slot = slot_of(handle);
  if (slot == nullptr) return false;
  entry.object = static_cast<vm::Object*>(std::atomic_ref(slot->root->target).load(std::memory_order_acquire));
  entry.record = slot->record.load(std::memory_order_acquire);
  // Another thread may have released it meanwhile.
  return slot->handle.load(std::memory_order_relaxed) == handle;
}

const void* HandleTable::description(Handle handle, FunctionRef<std::shared_ptr<const void>()> make) {
  const auto settle = [&](std::shared_ptr<const void> offer) {
    const std::lock_guard lock(mutex_);
    Slot* slot = slot_of(handle);
    if (slot == nullptr) refuse(HUNCH_STALE_HANDLE, "another thread released the handle during the call");
    if (!slot->description) slot->description = std::move(offer);
    return slot->description.get();
  };
  const void* known = settle(nullptr);
  return known != nullptr ? known : settle(make());
}

}  // namespace hunch::runtime::api
