#include "vm/metadata/metadata.h"

#include <fmt/core.h>

#include "vm/metadata/custom_attributes.h"

namespace hunch::vm {

void fail_invalid_token(Token token) { fail_bad_image(fmt::format("the metadata token {:#010x} is invalid", token)); }

QualifiedName split_type_name(std::string_view name) {
  size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return {{}, name};
  if (name[dot - 1] == '.') --dot;  // The second of two dots begins the name, as in "A..ctor".
  return {name.substr(0, dot), name.substr(dot + 1)};
}

QualifiedName Metadata::type_name(Token token) const {
  if (table_of(token) == Table::TypeDef)
    return {get(column::type_def_namespace, token), get(column::type_def_name, token)};
  if (table_of(token) == Table::ExportedType) {
    return {get(column::exported_type_namespace, token), get(column::exported_type_name, token)};
  }
  return {get(column::type_ref_namespace, token), get(column::type_ref_name, token)};
}

Token Metadata::enclosing_type(Token definition) const {
  const Token row = find(column::nested_class_nested, definition);
  return row == 0 ? 0 : get(column::nested_class_enclosing, row);
}

std::optional<Bytes> Metadata::find_attribute(Token parent, QualifiedName attribute_class) const {
  for (const Token attribute : find_all(column::custom_attribute_parent, parent)) {
    if (is_attribute_of_class(*this, attribute, attribute_class)) return get(column::custom_attribute_value, attribute);
  }
  return std::nullopt;
}

}  // namespace hunch::vm
