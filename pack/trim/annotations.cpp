#include "pack/trim/annotations.h"

#include "pack/trim/attributes.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::pack {
namespace {

using namespace vm;

constexpr QualifiedName unsafe_attribute{code_analysis, "RequiresUnreferencedCodeAttribute"};
constexpr QualifiedName suppression_attribute{code_analysis, "UnconditionalSuppressMessageAttribute"};

// The C# compiler calls what it makes for `M` by names such as <M>b__0 and <<M>g__Local|0>d.
std::string_view origin_of(std::string_view generated_name) {
  if (!generated_name.starts_with('<')) return {};
  generated_name.remove_prefix(std::min(generated_name.find_first_not_of('<'), generated_name.size()));
  return generated_name.substr(0, generated_name.find('>'));
}

bool is_silenced(Row row, WarningNumbers numbers) {
  for (const Row attribute : attributes_of(row, suppression_attribute)) {
    const AttributeArguments arguments = read_arguments(attribute);
    const bool is_for_one_target = std::ranges::count(arguments.members, "Target") != 0;
    if (arguments.values.size() >= 2 && (numbers_in(arguments.values[1].text) & numbers).any() && !is_for_one_target)
      return true;
  }
  return !attributes_of(row, unsafe_attribute).empty();
}

TokenRange listed_through(Row type, NumberColumn parent, NumberColumn list) {
  const Token map = type.metadata().find(parent, type.token);
  return map != 0 ? type.metadata().list(list, map) : TokenRange();
}

}  // namespace

Members Annotations::of(Row row) {
  const auto value = first_argument(row, {code_analysis, "DynamicallyAccessedMembersAttribute"});
  return value ? static_cast<Members>(value->number) : 0;
}

const Annotations::OfMethod& Annotations::of(Method* method) {
  const Row row = definition_of(method);
  const auto known = methods_.find(row);
  return known != methods_.end() ? known->second : methods_.emplace(row, read(method)).first->second;
}

Annotations::OfMethod Annotations::read(Method* method) {
  const Row row = definition_of(method);
  const uint32_t first_parameter = method->is_static() ? 0 : 1;
  OfMethod found{std::vector<Members>(first_parameter + method->parameter_count())};
  if (!method->is_static()) found.arguments[0] = of(row);
  for (const Token parameter : row.metadata().list(column::method_def_parameters, row.token)) {
    const uint32_t position = row.beside(parameter).get(column::param_sequence);
    if (position > method->parameter_count()) continue;
    (position == 0 ? found.result : found.arguments[first_parameter + position - 1]) = of(row.beside(parameter));
  }
  if (const Row property = owner_of_accessor(row); property.table() == Table::Property) {
    const bool is_setter = method->name().find("set_") != std::string_view::npos && method->parameter_count() != 0;
    (is_setter ? found.arguments.back() : found.result) |= of(property);
  }
  auto message = first_argument(row, unsafe_attribute);
  if (!message && (method->is_static() || method->is_constructor()))
    message = first_argument(definition_of(method->owner()), unsafe_attribute);
  if (message) found.why_unsafe = message->text;
  return found;
}

Members Annotations::of(Field* field) {
  if (!field->name().ends_with(">k__BackingField")) return of(definition_of(field));
  const Row owner = definition_of(field->owner());
  for (const Token property : properties_of(owner)) {
    if (owner.beside(property).get(column::property_name) == origin_of(field->name()))
      return of(owner.beside(property));
  }
  return 0;
}

bool Annotations::agree(Method* implementation, Method* declaration) {
  const OfMethod& given = of(implementation);
  const OfMethod& declared = of(declaration);
  const auto is_within = [](Members part, Members whole) { return (part & ~whole) == 0; };
  return is_within(declared.result, given.result) && std::ranges::equal(given.arguments, declared.arguments, is_within);
}

bool Annotations::silences(Method* method, WarningNumbers numbers) {
  const auto is_silenced_method = [&](Row row) {
    const Row owner = owner_of_accessor(row);
    return is_silenced(row, numbers) || (owner.token != 0 && is_silenced(owner, numbers));
  };
  if (is_silenced_method(definition_of(method))) return true;
  std::string_view origin = origin_of(method->name());
  for (Type* type = method->owner()->definition(); type != nullptr; type = type->enclosing_type()) {
    if (is_silenced(definition_of(type), numbers)) return true;
    for (const Token token : origin.empty() ? TokenRange() : type->shared()->methods) {
      const Row other{type->module(), token};
      if (other.get(column::method_def_name) == origin && is_silenced_method(other)) return true;
    }
    if (origin.empty()) origin = origin_of(type->name());
  }
  return false;
}

Row Annotations::owner_of_accessor(Row method) {
  const auto [owners, is_new] = accessors_.try_emplace(method.module);
  if (is_new) {
    for (const Token token : method.metadata().rows(Table::MethodSemantics)) {
      const Row row = method.beside(token);
      owners->second[row.get(column::method_semantics_method)] = row.get(column::method_semantics_association);
    }
  }
  const auto found = owners->second.find(method.token);
  return method.beside(found != owners->second.end() ? found->second : 0);
}

TokenRange properties_of(Row type) {
  return listed_through(type, column::property_map_parent, column::property_map_properties);
}

TokenRange events_of(Row type) { return listed_through(type, column::event_map_parent, column::event_map_events); }

std::vector<Row> accessors_of(Row property_or_event) {
  std::vector<Row> accessors;
  for (const Token row :
       property_or_event.metadata().find_all(column::method_semantics_association, property_or_event.token))
    accessors.push_back(property_or_event.beside(row).follow(column::method_semantics_method));
  return accessors;
}

}  // namespace hunch::pack
