#include "vm/exceptions/wrapped_objects.h"

#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/invoke.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/objects/root.h"
#include "vm/types/method.h"

namespace hunch::vm {
namespace {

constexpr std::string_view compiler_services = "System.Runtime.CompilerServices";
constexpr std::string_view wrapper_name = "RuntimeWrappedException";

// The attribute has one property, WrapNonExceptionThrows, so its value is the last byte if it is given at all.
bool wants_wrappers(const Module& module) {
  constexpr size_t size_with_no_arguments = 4;
  const std::optional<Bytes> value = module.metadata().find_attribute(
      make_token(Table::Assembly, 1), {compiler_services, "RuntimeCompatibilityAttribute"});
  return value && value->size() > size_with_no_arguments && value->back() != 0;
}

}  // namespace

Object* wrap_unless_exception(Object* thrown) {
  World& world = thrown->type->world();
  if (thrown->type->find_ancestor(world.core_type(CoreType::Exception)) != nullptr) return thrown;
  const Root<> inner(thrown);
  try {
    Type* type = world.find_core_type(compiler_services, wrapper_name);
    const Root<> wrapper(new_object(type));
    call(type->find_method(".ctor", 1), wrapper.get(), inner.get());
    return wrapper;
  } catch (...) {
    set_pending_from_caught_exception();
    return take_pending_exception();
  }
}

bool is_wrapper(const Object* exception) {
  return exception->type->name() == wrapper_name && exception->type->module()->is_core_library();
}

Object* unwrap_for(const Method* method, Object* wrapper) {
  Object* inner = field<Object*>(wrapper, "_wrappedException");
  return inner == nullptr || wants_wrappers(*method->module()) ? wrapper : inner;
}

}  // namespace hunch::vm
