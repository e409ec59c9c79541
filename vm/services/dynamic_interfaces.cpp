#include "vm/services/dynamic_interfaces.h"

#include "vm/execution/invoke.h"
#include "vm/loader/world.h"
#include "vm/objects/object.h"
#include "vm/objects/reflection_objects.h"
#include "vm/objects/root.h"
#include "vm/types/casting.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

Method* find_helper(World& world, std::string_view name) {
  return world.find_core_type("System.Runtime.InteropServices", "DynamicInterfaceCastableHelpers")->find_method(name);
}

}  // namespace

bool passes_cast(Object* object, Type* target, bool must_pass) {
  Type* type = object->type;
  const Root<Object> rooted(object);
  if (is_instance_of(type, target)) return true;
  if (!is_decided_by_object(type, target)) return false;
  Method* ask = find_helper(type->world(), "IsInterfaceImplemented");
  Object* interface = runtime_type_object(target);
  return call<uint8_t>(ask, rooted.get(), interface, must_pass) != 0;
}

Method* dynamic_implementation_finder(World& world) { return find_helper(world, "GetInterfaceImplementation"); }

}  // namespace hunch::vm
