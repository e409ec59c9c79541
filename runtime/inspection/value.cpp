#include "runtime/inspection/value.h"

#include "vm/types/type.h"

namespace hunch::runtime::inspection {

Value Value::variable_at(vm::Type* type, void* fixed_address) {
  if (type->is_byref()) return {type->element(), static_cast<void* const*>(fixed_address), 0, true};
  return {type, nullptr, reinterpret_cast<intptr_t>(fixed_address), true};
}

uint8_t* Value::address() const {
  if (base == nullptr) return reinterpret_cast<uint8_t*>(offset);
  if (*base == nullptr) refuse("the ref refers to nothing");
  return static_cast<uint8_t*>(*base) + offset;
}

bool Value::is_null() const {
  if (type == nullptr) return true;
  return type->is_nullable() ? !as<bool>() : type->is_reference_type() && object() == nullptr;
}

// Only a ref struct has a byref in it, and that lies in a frame.
Value Value::part(vm::Type* part_type, intptr_t part_offset) const {
  if (part_type->is_byref()) return variable_at(part_type, address() + part_offset);
  return {part_type, base, offset + part_offset, is_variable};
}

bool is_decimal(const vm::Type* type) { return type != nullptr && type->is_named("System", "Decimal"); }

bool is_span(const vm::Type* type) {
  return type->definition()->is(vm::CoreType::Span) || type->definition()->is(vm::CoreType::ReadOnlySpan);
}

std::string name_of(vm::Type* type) {
  if (type == nullptr) return "<null>";
  if (is_decimal(type)) return "decimal";
  if (type->is_nullable()) return name_of(type->instantiation()[0]) + '?';
  if (type->is_array()) return fmt::format("{}[{}]", name_of(type->element()), std::string(type->rank() - 1, ','));
  const bool has_keyword =
      type->is_primitive() || type->is_void() || type->is_string() || type->is(vm::CoreType::Object);
  if (has_keyword || type->is_type_desc()) return type->display_name();
  vm::Type* outermost = type->definition();
  while (vm::Type* enclosing = outermost->enclosing_type()) outermost = enclosing;
  const std::string_view space = outermost->namespace_name();
  return fmt::format("{}{}{}", space, space.empty() ? "" : ".", type->display_name());
}

}  // namespace hunch::runtime::inspection
