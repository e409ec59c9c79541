#include "runtime/inspection/conversions.h"

#include <algorithm>

#include "runtime/inspection/members.h"
#include "runtime/inspection/number.h"
#include "vm/loader/module.h"
#include "vm/types/casting.h"
#include "vm/types/constraints.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::inspection {
namespace {

// Lower is better.
namespace cost {
constexpr int identity = 0;
constexpr int widening = 1;  // And more for a wider type.
constexpr int narrowing_constant = 30;
constexpr int reference = 40;
constexpr int to_object = 50;
constexpr int user_defined = 60;
constexpr int default_argument = 1;
constexpr int impossible = 1 << 20;
}  // namespace cost

constexpr uint32_t is_optional_parameter = 0x10;

bool is_number(const vm::Type* type) { return type->is_primitive() && !type->is(vm::CoreType::Boolean); }

int numeric_cost(const Value& value, vm::Type* target) {
  const std::optional<Number> number = Number::of(value);
  const vm::ElementType to = target->element_type();
  if (!number) return cost::impossible;
  if (widens(number->type, to)) return cost::widening + static_cast<int>(to);
  const bool fits =
      number->type == vm::ElementType::I4 && to != vm::ElementType::Char && number->as(to).whole == number->whole;
  return fits ? cost::narrowing_constant : cost::impossible;
}

int standard_cost(const Value& value, vm::Type* target) {
  vm::Type* source = value.type;
  if (source == target) return cost::identity;
  if (target->is_byref()) return source == target->element() ? cost::identity : cost::impossible;
  if (source == nullptr)
    return target->is_reference_type() || target->is_nullable() ? cost::reference : cost::impossible;
  if (target->is_nullable()) return standard_cost(value, target->instantiation()[0]) + cost::widening;
  if (is_number(source) && is_number(target)) return numeric_cost(value, target);
  if (!target->is_reference_type() || source->is_byref_like() || source->is_type_desc() || source->is_void())
    return cost::impossible;
  if (target->is(vm::CoreType::Object)) return cost::to_object;
  return vm::is_assignable(source, target) ? cost::reference : cost::impossible;
}

// Null if neither type declares one.
vm::Method* find_conversion(const Value& value, vm::Type* target, std::string_view name) {
  if (value.type == nullptr || target->is_byref_like()) return nullptr;
  vm::Method* best = nullptr;
  int least = cost::impossible;
  for (vm::Type* owner : {value.type, target}) {
    for (vm::Method* method : methods_named(owner, name)) {
      const vm::Signature& signature = method->signature();
      if (signature.return_type != target || signature.parameters.size() != 1 || method->is_abstract()) continue;
      const int price = standard_cost(value, signature.parameters[0]);
      if (price < least) std::tie(best, least) = std::pair(method, price);
    }
  }
  return best;
}

int cost_of(const Value& value, vm::Type* target) {
  const int standard = standard_cost(value, target);
  if (standard < cost::impossible) return standard;
  return find_conversion(value, target, "op_Implicit") != nullptr ? cost::user_defined : cost::impossible;
}

Value apply_conversion(Workspace& workspace, vm::Method* conversion, const Value& value) {
  const Value argument = convert(workspace, value, conversion->signature().parameters[0]);
  return workspace.call(conversion, {&argument, 1}, Workspace::Demand::Explicit);
}

// Fills in the type arguments that make `declared` match.
void infer(vm::Type* declared, vm::Type* given, std::span<vm::Type*> found) {
  if (given == nullptr || !declared->contains_generic_parameters()) return;
  if (declared->is_byref()) return infer(declared->element(), given, found);
  if (declared->element_type() == vm::ElementType::MethodVariable) {
    vm::Type*& argument = found[declared->generic_parameter_index()];
    if (argument == nullptr) argument = given;
    return;
  }
  if (declared->is_array()) return infer(declared->element(), given->element(), found);
  for (vm::Type* candidate : lineage_of(given, true)) {
    if (candidate->definition() != declared->definition()) continue;
    for (size_t i = 0; i < declared->instantiation().size(); i++)
      infer(declared->instantiation()[i], candidate->instantiation()[i], found);
    return;
  }
}

// Null if the arguments do not settle them.
vm::Method* with_type_arguments(vm::Method* method, std::span<const Value> arguments) {
  if (!method->is_generic_definition()) return method;
  std::vector<vm::Type*> found(method->instantiation().size());
  for (size_t i = 0; i < arguments.size(); i++) infer(method->signature().parameters[i], arguments[i].type, found);
  if (std::ranges::any_of(found, [](const vm::Type* type) { return type == nullptr || type->is_type_desc(); }))
    return nullptr;
  if (vm::find_violated_constraint(method->instantiation(), {method->owner()->instantiation(), found})) return nullptr;
  return method->instantiate(found);
}

// Its Param row, or 0 unless it is optional.
vm::Token optional_parameter(vm::Method* method, size_t index) {
  if (method->token() == 0) return 0;
  const vm::Metadata& metadata = method->module()->metadata();
  for (const vm::Token row : metadata.list(vm::column::method_def_parameters, method->token())) {
    if (metadata.get(vm::column::param_sequence, row) == index + 1)
      return (metadata.get(vm::column::param_flags, row) & is_optional_parameter) != 0 ? row : 0;
  }
  return 0;
}

Value default_argument(Workspace& workspace, vm::Method* method, size_t index) {
  return workspace.constant(method->signature().parameters[index], *method->module(),
                            optional_parameter(method, index));
}

int cost_of_call(vm::Method* method, std::span<const Value> arguments) {
  const vm::TypeList parameters = method->signature().parameters;
  int total = 0;
  for (size_t i = 0; i < parameters.size() && total < cost::impossible; i++) {
    total += i < arguments.size()                 ? cost_of(arguments[i], parameters[i])
             : optional_parameter(method, i) != 0 ? cost::default_argument
                                                  : cost::impossible;
  }
  return total;
}

}  // namespace

Value convert(Workspace& workspace, const Value& value, vm::Type* target) {
  if (standard_cost(value, target) >= cost::impossible) {
    if (vm::Method* conversion = find_conversion(value, target, "op_Implicit"))
      return apply_conversion(workspace, conversion, value);
    refuse("a {} cannot be converted to {} without a cast", name_of(value.type), name_of(target));
  }
  if (value.type == target || target->is_byref()) return value;
  if (value.type == nullptr) return workspace.zero(target);
  if (target->is_reference_type()) return workspace.boxed(value, target);
  if (target->is_nullable())
    return workspace.in_nullable(convert(workspace, value, target->instantiation()[0]), target);
  return cast(workspace, value, target);
}

Value cast(Workspace& workspace, const Value& value, vm::Type* target) {
  if (value.type == target) return value;
  if (value.is_null()) return convert(workspace, {}, target);
  const Value real = workspace.exact(value);
  if (target->is_nullable()) return workspace.in_nullable(cast(workspace, real, target->instantiation()[0]), target);
  if (const std::optional<Number> number = Number::of(real); number && is_number(target->underlying_type()))
    return number->as(target->underlying_element_type()).to_value(workspace, target);
  if (real.type == target) return real;
  if (target->is_reference_type() && standard_cost(real, target) < cost::impossible)
    return workspace.boxed(value, target);
  if (cost_of(real, target) < cost::impossible) return convert(workspace, real, target);
  if (vm::Method* conversion = find_conversion(real, target, "op_Explicit"))
    return apply_conversion(workspace, conversion, real);
  refuse("System.InvalidCastException: a {} is not a {}", name_of(real.type), name_of(target));
}

void assign(Workspace& workspace, const Place& place, const Value& value) {
  // One who types 1.5 for a float or a decimal means no more than that.
  const auto converted = [&](vm::Type* target) {
    const bool is_meant = value.type != nullptr && value.type->is(vm::CoreType::Double) &&
                          (target->is(vm::CoreType::Single) || is_decimal(target));
    return is_meant ? cast(workspace, value, target) : convert(workspace, value, target);
  };
  if (place.value && place.value->is_variable) {
    // A span of one frame must not outlive it in another.
    if (place.value->type->is_byref_like()) refuse("a ref struct cannot be assigned to");
    return Workspace::store(*place.value, converted(place.value->type));
  }
  if (place.setter == nullptr) refuse("it is read-only");
  std::vector<Value> arguments = place.arguments;
  if (!place.setter->is_static() && arguments[0].type->is_value_type() && !arguments[0].is_variable)
    refuse("it belongs to a copy of a struct");
  arguments.push_back(converted(place.setter->signature().parameters.back()));
  workspace.call(place.setter, arguments, Workspace::Demand::Explicit);
}

std::optional<Overload> choose_overload(Workspace& workspace, std::span<vm::Method* const> candidates,
                                        std::span<const Value> arguments) {
  vm::Method* best = nullptr;
  int least = cost::impossible;
  for (vm::Method* candidate : candidates) {
    if (candidate->parameter_count() < arguments.size()) continue;
    vm::Method* method = with_type_arguments(candidate, arguments);
    const int price = method != nullptr ? cost_of_call(method, arguments) + (method->is_generic() ? 1 : 0) : least;
    if (price < least) std::tie(best, least) = std::pair(method, price);
  }
  if (best == nullptr) return std::nullopt;
  Overload chosen{best};
  const vm::TypeList parameters = best->signature().parameters;
  for (size_t i = 0; i < parameters.size(); i++) {
    chosen.arguments.push_back(i < arguments.size() ? convert(workspace, arguments[i], parameters[i])
                                                    : default_argument(workspace, best, i));
  }
  return chosen;
}

}  // namespace hunch::runtime::inspection
