#include "vm/objects/object_walk.h"

#include <unordered_set>
#include <utility>
#include <vector>

#include "vm/objects/object.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

void for_each_referent(Object* object, FunctionRef<void(Object*)> visit) {
  const gc::ReferenceMap map = object->type->references;
  const auto visit_block = [&](uint8_t* block) {
    map.for_each_offset([&](size_t offset) {
      visit(std::atomic_ref(*reinterpret_cast<Object**>(block + offset)).load(std::memory_order_acquire));
    });
  };
  if (map.empty()) return;
  if (!object->type->is_array()) return visit_block(object->data());
  auto* array = static_cast<Array*>(object);
  for (size_t index = 0; index < array->length; index++) visit_block(array->elements() + index * array->element_size());
}

}  // namespace

bool walk_objects(std::span<Object* const> starts, FunctionRef<WalkOn(Object*, uint32_t)> visit) {
  std::unordered_set<Object*> seen;
  std::vector<Object*> next;
  uint32_t distance = 0;
  bool is_over = false;
  const auto meet = [&](Object* object) {
    if (is_over || object == nullptr || !seen.insert(object).second) return;
    const WalkOn way = visit(object, distance);
    if (way == WalkOn::Inside) next.push_back(object);
    is_over = way == WalkOn::NoFurther;
  };
  for (Object* start : starts) meet(start);
  while (!is_over && !next.empty()) {
    distance++;
    for (Object* object : std::exchange(next, {})) for_each_referent(object, meet);
  }
  return !is_over;
}

}  // namespace hunch::vm
