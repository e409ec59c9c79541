#include "vm/execution/exception_support.h"

#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/objects/fields.h"
#include "vm/objects/frozen.h"
#include "vm/objects/string_literals.h"

namespace hunch::vm {

Object*& ExceptionSupport::stack_trace_of(Object* exception) {
  if (stack_trace_offset_ == 0)
    stack_trace_offset_ = field_offset(world_.core_type(CoreType::Exception), "_stackTrace");
  return exception->at<Object*>(stack_trace_offset_);
}

Object* ExceptionSupport::first_chance_handlers() {
  if (first_chance_field_ == nullptr) {
    Field* handlers = world_.find_core_type("System", "AppContext")->find_field("FirstChanceException");
    first_chance_field_ = static_cast<Object**>(handlers->static_address());
  }
  return *first_chance_field_;
}

Object* ExceptionSupport::make_shared_exception(std::string_view class_name, uint32_t result,
                                                std::u16string_view message) {
  Type* type = world_.find_core_type("System", class_name);
  type->ensure_loaded();
  Object* exception = make_frozen_object(arena_.allocate(type->base_size), type);
  // Unlike a frozen object it can be written to, as by Exception.Data.
  world_.default_context().add_root(exception->data(), type->references);
  field<uint32_t>(exception, "_HResult") = result;
  field<Object*>(exception, "_message") = string_literal(world_.default_context(), message).get();
  return exception;
}

Object* ExceptionSupport::last_resort_exception() {
  std::call_once(last_resort_made_, [this] {
    last_resort_ = make_shared_exception("OutOfMemoryException", 0x8007000E,
                                         u"Insufficient memory to continue the execution of the program.");
  });
  return last_resort_;
}

Object* ExceptionSupport::stack_overflow_exception() {
  if (stack_overflow_ == nullptr)
    stack_overflow_ = make_shared_exception("StackOverflowException", 0x800703E9, u"The thread's stack is full.");
  return stack_overflow_;
}

}  // namespace hunch::vm
