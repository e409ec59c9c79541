#include "vm/unloading/work_owner.h"

#include <algorithm>

#include "vm/dispatch/delegates.h"
#include "vm/loader/class_library.h"
#include "vm/loader/load_context.h"
#include "vm/objects/object_walk.h"
#include "vm/types/method.h"
#include "vm/types/suspension_point.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// Code lies a few references away. Anything more is data, which may be the whole heap.
constexpr size_t most_objects_to_search = 4096;

bool derives_from(Type* type, std::string_view namespace_name, std::string_view name) {
  for (; type != nullptr; type = type->parent()) {
    if (type->is_named(namespace_name, name)) return true;
  }
  return false;
}

bool is_defined_by_library(Type* type) { return type->module() != nullptr && is_of_class_library(*type->module()); }

bool is_wholly_of_library(Type* type) {
  return is_defined_by_library(type) && std::ranges::all_of(type->instantiation(), is_wholly_of_library);
}

// Much unrelated work shares these, so what they lead to says nothing.
bool is_surroundings(Type* type) {
  return type->is_named("System.Threading", "ExecutionContext") || type->is_named("System.Threading", "TimerQueue") ||
         type->is(CoreType::Thread) || derives_from(type, "System.Threading", "SynchronizationContext") ||
         derives_from(type, "System.Threading.Tasks", "TaskScheduler");
}

bool is_of_cancellation(Type* type) {
  Type* outer = type->enclosing_type() != nullptr ? type->enclosing_type() : type;
  return derives_from(outer, "System.Threading", "CancellationTokenSource");
}

// Where the code lives that the object would run. Null if it is data, or if that code is the class library's.
const LoadContext* context_of_code(Object* object) {
  Type* type = object->type;
  Method* method = nullptr;
  if (const SuspensionPoint* point = type->suspension_point()) method = point->method;
  if (type->is_delegate() && static_cast<Delegate*>(object)->method_pointer != nullptr)
    method = static_cast<Delegate*>(object)->is_multicast() ? nullptr : delegate_target_method(object);
  if (method != nullptr) {
    const LoadContext& context = method->context().binder();
    if (context.lifetime() == Lifetime::OfDynamicMethod) return nullptr;
    return context.is_collectible() || !is_wholly_of_library(method->owner()) ? &context : nullptr;
  }
  // The task of an async method has its state machine for a type argument.
  const bool is_task = derives_from(type, "System.Threading.Tasks", "Task");
  return is_task && !is_wholly_of_library(type) ? &type->context().binder() : nullptr;
}

}  // namespace

const LoadContext* find_owner(std::span<Object* const> work) {
  const LoadContext* owner = nullptr;
  bool cancels = false;
  size_t budget = most_objects_to_search;
  walk_objects(work, [&](Object* object, uint32_t distance) {
    if (budget-- == 0) return WalkOn::NoFurther;
    if (const LoadContext* context = context_of_code(object)) {
      const bool is_alone = context->is_collectible() && (owner == nullptr || owner == context);
      owner = is_alone ? context : nullptr;
      return is_alone ? WalkOn::Past : WalkOn::NoFurther;
    }
    Type* type = object->type;
    // A token's registrations matter to the timer that cancels it, and not to those that it cancels.
    cancels = cancels || (distance == 1 && is_of_cancellation(type));
    const bool is_neighbour = type->is_named("System.Threading", "TimerQueueTimer");
    const bool is_unrelated =
        distance > 0 && (is_surroundings(type) || is_neighbour || (!cancels && is_of_cancellation(type)));
    return is_defined_by_library(type) && !is_unrelated ? WalkOn::Inside : WalkOn::Past;
  });
  return owner;
}

bool involves(std::span<Object* const> work, const LoadContext& context) {
  return !walk_objects(work, [&](Object* object, uint32_t) {
    Type* type = object->type;
    if (&type->context() == &context || object == context.anchor() || context_of_code(object) == &context)
      return WalkOn::NoFurther;
    return is_defined_by_library(type) && !is_surroundings(type) ? WalkOn::Inside : WalkOn::Past;
  });
}

}  // namespace hunch::vm
