#include "runtime/inspection/workspace.h"

#include "gc/heap.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/boxing.h"
#include "vm/objects/fields.h"
#include "vm/objects/thread_statics.h"
#include "vm/services/class_initialization.h"
#include "vm/types/method.h"

namespace hunch::runtime::inspection {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_explicit_call = 5s;
constexpr auto longest_implicit_call = 1s;

vm::Field* span_field(vm::Type* span, bool is_start) {
  const std::span<vm::Field* const> fields = span->instance_fields();
  return fields[fields[0]->type()->is_byref() == is_start ? 0 : 1];
}

}  // namespace

Workspace::~Workspace() {
  for (gc::Handle* handle : handles_) world.heap->free_handle(handle);
}

vm::Type* Workspace::core(vm::CoreType id) const { return world.core_type(id); }

gc::Handle* Workspace::keep(vm::Object* object) {
  return handles_.emplace_back(world.heap->new_handle(gc::HandleKind::Strong, object));
}

Value Workspace::reference(vm::Type* type, vm::Object* object) {
  return {type, nullptr, reinterpret_cast<intptr_t>(&keep(object)->target)};
}

// Even a reference gets memory in the heap, where a store needs no more than the usual barrier.
Value Workspace::zero(vm::Type* type) {
  if (type->is_byref_like()) refuse("the debugger cannot hold a new {}, which is a ref struct", name_of(type));
  if (type->is_reference_type()) {
    vm::Array* cell = vm::new_vector(core(vm::CoreType::Object)->vector_type(), 1);
    return {type, &keep(cell)->target, vm::Array::vector_data_offset};
  }
  vm::Type* storage = type->is_value_type() && !type->is_void() ? type : core(vm::CoreType::IntPtr);
  return {type, &keep(vm::new_object(storage))->target, vm::Object::data_offset};
}

Value Workspace::text(std::u16string_view characters) {
  return reference(core(vm::CoreType::String), vm::new_string(characters));
}

Value Workspace::from_bytes(vm::Type* type, vm::Bytes bytes) {
  if (type->is_string()) {
    std::u16string characters(bytes.size() / sizeof(char16_t), u'\0');
    std::memcpy(characters.data(), bytes.data(), characters.size() * sizeof(char16_t));
    return text(characters);
  }
  const Value value = zero(type);
  if (type->underlying_type()->is_primitive())
    std::memcpy(value.address(), bytes.data(), std::min<size_t>(bytes.size(), type->value_size()));
  return value;
}

void Workspace::store(const Value& variable, const Value& value) {
  const uint32_t size = variable.type->value_size();
  if (variable.type->contains_references() || variable.type->is_reference_type())
    return vm::copy_with_barriers(variable.address(), value.address(), size);
  std::memmove(variable.address(), value.address(), size);
}

Value Workspace::copy(const Value& value) {
  if (value.type == nullptr || value.type->is_byref_like()) return value;
  const Value made = zero(value.type);
  store(made, value);
  return made;
}

Value Workspace::boxed(const Value& value, vm::Type* type) {
  if (value.is_null()) return reference(type, nullptr);
  if (value.type->is_byref_like() || value.type->is_type_desc()) refuse("a {} cannot be boxed", name_of(value.type));
  return reference(type, vm::box(value.type, value.address()));
}

Value Workspace::exact(const Value& value) {
  if (value.is_null()) return value;
  if (vm::Type* type = value.type; type->is_nullable()) {
    type->ensure_loaded();
    return value.part(type->instantiation()[0], type->nullable_value_offset);
  }
  if (!value.type->is_reference_type()) return value;
  vm::Type* real = value.object()->type;
  if (!real->is_value_type()) return real == value.type ? value : reference(real, value.object());
  return {real, &keep(value.object())->target, vm::Object::data_offset, true};
}

Value Workspace::contents(const Value& value) {
  if (value.type != nullptr && !value.type->is_reference_type()) return value;
  if (value.is_null()) refuse("System.NullReferenceException: the object is null");
  return {value.type, &keep(value.object())->target, vm::Object::data_offset, true};
}

Value Workspace::constant(vm::Type* type, const vm::Module& module, vm::Token owner) {
  const vm::Metadata& metadata = module.metadata();
  const vm::Token row = metadata.find(vm::column::constant_parent, owner);
  if (type->is_byref()) type = type->element();
  if (row == 0 ||
      (metadata.get(vm::column::constant_type, row) & 0xFF) == static_cast<uint32_t>(vm::ElementType::Class))
    return zero(type);
  if (!type->is_nullable()) return from_bytes(type, metadata.get(vm::column::constant_value, row));
  return in_nullable(constant(type->instantiation()[0], module, owner), type);
}

Value Workspace::in_nullable(const Value& inner, vm::Type* nullable) {
  const Value made = zero(nullable);
  *made.address() = 1;
  store(exact(made), inner);
  return made;
}

Value Workspace::field(const std::optional<Value>& owner, vm::Field* field) {
  if (field->is_literal()) return constant(field->type(), *field->owner()->module(), field->token());
  vm::Type* type = field->type();
  if (!field->is_static()) {
    if (!owner) refuse("'{}' belongs to an object, and there is none here", field->name());
    const uint32_t offset = field->offset();
    return contents(*owner).part(type, offset);
  }
  if (vm::Method* constructor = field->owner()->class_constructor())
    run(constructor, Demand::Implicit, [&] { vm::ensure_initialized(field->owner()); });
  Value value =
      Value::variable_at(type, field->is_thread_static() ? vm::thread_static_address(field) : field->static_address());
  // Optimised code knows what a readonly static holds.
  value.is_variable = !field->is_init_only() && !field->has_rva();
  return value;
}

uint32_t Workspace::length(const Value& sequence) {
  if (sequence.type->is_array()) return static_cast<vm::Array*>(sequence.object())->length;
  vm::Field* field = span_field(sequence.type, false);
  return sequence.part(field->type(), field->offset()).as<uint32_t>();
}

std::pair<int64_t, int64_t> Workspace::bounds(const Value& sequence, uint32_t dimension) {
  if (!sequence.type->is_array() || sequence.object()->type->is_vector()) return {0, length(sequence)};
  const int32_t* numbers = &sequence.object()->at<int32_t>(vm::Array::bounds_offset);
  return {numbers[sequence.type->rank() + dimension], numbers[dimension]};
}

Value Workspace::element(const Value& sequence, uint32_t index) {
  if (!sequence.type->is_array()) {
    vm::Field* field = span_field(sequence.type, true);
    Value first = sequence.part(field->type(), field->offset());
    first.is_variable = sequence.type->definition()->is(vm::CoreType::Span);
    return first.part(first.type, intptr_t{index} * first.type->value_size());
  }
  auto* array = static_cast<vm::Array*>(sequence.object());
  const intptr_t offset = array->elements() + index * array->element_size() - array->data();
  vm::Type* type = array->type->element();
  return contents(sequence).part(type, offset);
}

void Workspace::run(vm::Method* method, Demand demand, FunctionRef<void()> body) {
  const std::chrono::seconds limit = demand == Demand::Explicit ? longest_explicit_call : longest_implicit_call;
  using enum Watchdog::Outcome;
  const auto outcome = demand == Demand::Implicit && too_slow_.contains(method) ? TimedOut : watchdog_.run(limit, body);
  if (outcome == Overflowed) refuse("{} overflowed the stack", method->display_name());
  if (outcome == Finished) return;
  too_slow_.insert(method);
  refuse("evaluation timed out: {} ran for more than {} s", method->display_name(), limit.count());
}

Value Workspace::call(vm::Method* method, std::span<const Value> arguments, Demand demand) {
  std::vector<Value> passed(arguments.begin(), arguments.end());
  if (!method->is_static()) {
    const bool is_of_nullable = method->owner()->is_nullable();
    if (passed[0].is_null() && !is_of_nullable) refuse("System.NullReferenceException: the object is null");
    const Value self = is_of_nullable ? passed[0] : exact(passed[0]);
    vm::Method* target = method->is_virtual() ? vm::find_implementation(self.type, method) : method;
    if (target == nullptr) refuse("{} does not implement {}", name_of(self.type), method->display_name());
    method = target;
    passed[0] = method->owner()->is_value_type() || !self.type->is_value_type() ? self : boxed(self, method->owner());
  }
  if (method->is_abstract() || method->contains_generic_parameters()) refuse("{} has no code", method->display_name());

  vm::Type* type = method->signature().return_type;
  const Value result = zero(type->is_byref() ? type->element() : type);
  run(method, demand, [&] {
    std::vector<void*> addresses;
    addresses.reserve(passed.size());
    for (const Value& value : passed) addresses.push_back(value.address());
    if (!type->is_byref()) return vm::invoke(method, addresses, result.address());
    void* referred = nullptr;
    vm::invoke(method, addresses, static_cast<void*>(&referred));
    store(result, {result.type, &referred});
  });
  return result;
}

Value Workspace::read(const Place& place, Demand demand) {
  if (place.value) return *place.value;
  if (place.getter == nullptr) refuse("the property cannot be read");
  return call(place.getter, place.arguments, demand);
}

std::string summarize_exception(vm::Object* exception) {
  vm::Type* base = exception->type->world().core_type(vm::CoreType::Exception);
  const std::string message = vm::to_utf8(exception->at<vm::String*>(vm::field_offset(base, "_message")));
  return name_of(exception->type) + (message.empty() ? "" : ": ") + message;
}

void explaining_failures(FunctionRef<void()> body) {
  try {
    body();
  } catch (const vm::PendingException&) {
    refuse("it threw {}", summarize_exception(vm::take_pending_exception()));
  } catch (const vm::Failure& failure) {
    refuse("{}", failure.message.empty() ? "the runtime refused it" : failure.message);
  }
}

}  // namespace hunch::runtime::inspection
