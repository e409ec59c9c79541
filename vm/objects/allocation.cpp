#include "vm/objects/allocation.h"

#include <algorithm>
#include <limits>

#include "base/bits.h"
#include "base/text.h"
#include "gc/heap.h"
#include "vm/failure.h"
#include "vm/loader/world.h"
#include "vm/objects/barriers.h"
#include "vm/objects/observer.h"
#include "vm/objects/root.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

[[noreturn]] void fail_dimensions() { fail(FailureKind::OutOfMemory, "Array dimensions exceeded supported range."); }

[[gnu::always_inline]] inline Object* initialize(void* memory, Type* type, size_t component_count) {
  auto* object = static_cast<Object*>(memory);
  object->type = type;
  if (component_count != 0) static_cast<Array*>(object)->length = static_cast<uint32_t>(component_count);
  return object;
}

[[gnu::noinline]] Object* allocate_from_heap(Type* type, size_t component_count, size_t size, gc::Placement placement,
                                             gc::Contents contents) {
  Thread& thread = Thread::current();
  void* memory = thread.world().heap->allocate(thread.allocation, size, placement, contents);
  if (memory == nullptr) fail(FailureKind::OutOfMemory);
  Object* object = initialize(memory, type, component_count);
  Observer* observer = listening_observer(thread.world());
  return observer != nullptr ? observer->allocated(object, size) : object;
}

// The type is loaded.
[[gnu::always_inline]] inline Object* allocate(Type* type, size_t component_count,
                                               gc::Placement placement = gc::Placement::Movable,
                                               gc::Contents contents = gc::Contents::Zeroed) {
  Thread& thread = Thread::current();
  const size_t size = align_up(type->base_size + component_count * type->component_size(), 8);
  void* memory = placement == gc::Placement::Movable ? thread.allocation.try_allocate(size) : nullptr;
  return memory != nullptr ? initialize(memory, type, component_count)
                           : allocate_from_heap(type, component_count, size, placement, contents);
}

size_t count_elements(std::span<const int32_t> lengths, std::span<const int32_t> lower_bounds) {
  uint64_t count = 1;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0) fail(FailureKind::Overflow);
    if (!lower_bounds.empty() && lengths[i] > 0 && !fits_int32(int64_t{lower_bounds[i]} + lengths[i] - 1)) {
      fail(FailureKind::ArgumentOutOfRange,
           "Higher indices will exceed Int32.MaxValue because of large lower bound and/or length.");
    }
    count *= lengths[i];
    if (lengths[i] > Array::max_length || count > std::numeric_limits<uint32_t>::max()) fail_dimensions();
  }
  return count;
}

gc::Finalization finalization_of(Type* type, World& world) {
  // All that their finalizers do is free a handle.
  if (type == world.core_type(CoreType::WeakReference) ||
      type->definition() == world.core_type(CoreType::GenericWeakReference))
    return gc::Finalization::FreeHandle;
  const bool is_critical = type->find_ancestor(world.core_type(CoreType::CriticalFinalizerObject)) != nullptr;
  return is_critical ? gc::Finalization::Critical : gc::Finalization::Ordinary;
}

}  // namespace

void register_for_finalization(Object* object) {
  World& world = Thread::current().world();
  world.heap->register_finalizer(object, finalization_of(object->type, world));
}

Object* new_object(Type* type) {
  const bool has_finalizer = type->has_finalizer();
  Object* object = allocate(type, 0);
  if (has_finalizer) register_for_finalization(object);
  return object;
}

Object* try_new_object(Type* type) {
  if (type->flags & method_table::has_finalizer) return nullptr;
  auto* object = static_cast<Object*>(Thread::current().allocation.try_allocate(align_up(type->base_size, 8)));
  if (object != nullptr) object->type = type;
  return object;
}

Array* new_vector(Type* array_type, intptr_t length) {
  return new_special_vector(array_type, length, gc::Placement::Movable, gc::Contents::Zeroed);
}

Array* new_special_vector(Type* array_type, intptr_t length, gc::Placement placement, gc::Contents contents) {
  if (length < 0 || length > std::numeric_limits<int32_t>::max()) fail(FailureKind::Overflow);
  if (length > Array::max_length) fail_dimensions();
  array_type->ensure_loaded();
  if (!array_type->references.empty()) contents = gc::Contents::Zeroed;
  return static_cast<Array*>(allocate(array_type, length, placement, contents));
}

Array* new_array(Type* array_type, std::span<const int32_t> lengths, std::span<const int32_t> lower_bounds) {
  // One dimension counted from zero makes a vector, even when T[*] was asked for.
  if (lengths.size() == 1 && (lower_bounds.empty() || lower_bounds[0] == 0)) {
    return new_vector(array_type->element()->vector_type(), lengths[0]);
  }
  array_type->ensure_loaded();
  auto* array = static_cast<Array*>(allocate(array_type, count_elements(lengths, lower_bounds)));
  int32_t* bounds = &array->at<int32_t>(Array::bounds_offset);
  std::copy(lower_bounds.begin(), lower_bounds.end(), std::copy(lengths.begin(), lengths.end(), bounds));
  return array;
}

String* new_string_of_length(intptr_t length) {
  if (length < 0 || length > String::max_length) fail(FailureKind::OutOfMemory);
  return static_cast<String*>(allocate(Thread::current().world().core_type(CoreType::String), length));
}

String* new_string(std::u16string_view text) {
  String* string = new_string_of_length(std::ssize(text));
  std::copy(text.begin(), text.end(), string->chars());
  return string;
}

String* new_string(std::string_view utf8) { return new_string(to_utf16(utf8)); }

std::string to_utf8(String* string) { return string != nullptr ? hunch::to_utf8(string->view()) : std::string(); }

Object* new_object_like(Object* original) {
  Type* type = original->type;
  return type->component_size() != 0 ? allocate(type, static_cast<Array*>(original)->length) : new_object(type);
}

Object* clone(Object* original) {
  const Root<> source(original);
  Object* copy = new_object_like(original);
  const Type* type = copy->type;
  size_t size = type->base_size - gc::header_size - Object::data_offset;
  if (type->component_size() != 0) size += size_t{static_cast<Array*>(copy)->length} * type->component_size();
  copy_with_barriers(copy->data(), source->data(), size);
  return copy;
}

}  // namespace hunch::vm
