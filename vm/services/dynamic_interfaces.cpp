#include "vm/services/dynamic_interfaces.h"

#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/object.h"
#include "vm/objects/reflection_objects.h"
#include "vm/objects/root.h"
#include "vm/types/casting.h"
#include "vm/types/literal_names.h"
#include "vm/types/lookup_table.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

Method* find_helper(World& world, LiteralName name) {
  return named_method(world.find_core_type("System.Runtime.InteropServices", "DynamicInterfaceCastableHelpers"), name);
}

template <typename Result, typename... Args>
Result call_helper(Method* helper, Args... args) {
  try {
    return call<Result>(helper, args...);
  } catch (const PendingException&) {
    note_exception_reached_runtime();
    throw;
  }
}

}  // namespace

bool passes_cast(Object* object, Type* target, bool must_pass, Remember remember) {
  Type* type = object->type;
  const Root<Object> rooted(object);
  if (is_instance_of(type, target, remember)) return true;
  if (!is_decided_by_object(type, target)) return false;
  Method* ask = find_helper(type->world(), "IsInterfaceImplemented");
  Object* interface = runtime_type_object(target);
  return call_helper<uint8_t>(ask, rooted.get(), interface, must_pass) != 0;
}

Method* find_dynamic_target(Object* object, Method* declaration) {
  Type* type = object->type;
  const Method* key = declaration->stub(StubKind::DynamicInterface);  // The declaration itself leads to this.
  if (const auto known = find_in_lookup_table(type, key)) return reinterpret_cast<Method*>(*known);
  const Root<Object> rooted(object);
  Method* ask = find_helper(declaration->world(), "GetInterfaceImplementation");
  Object* interface = runtime_type_object(declaration->owner());
  Method* target =
      resolve_virtual(type_of_runtime_type(call_helper<Object*>(ask, rooted.get(), interface)), declaration);
  if (!target->context().is_collectible())
    add_to_lookup_table(type, key, declaration->context(), reinterpret_cast<uintptr_t>(target));
  return target;
}

}  // namespace hunch::vm
