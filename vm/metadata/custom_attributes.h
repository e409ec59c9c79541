#pragma once

#include "vm/metadata/metadata.h"

namespace hunch::vm {

// Whether a CustomAttribute row's constructor belongs to a class of that name.
inline bool is_attribute_of_class(const Metadata& metadata, Token row, QualifiedName name) {
  const Token constructor = metadata.get(column::custom_attribute_constructor, row);
  const Token type = table_of(constructor) == Table::MethodDef
                         ? metadata.list_owner(column::type_def_methods, constructor)
                         : metadata.get(column::member_ref_parent, constructor);
  return table_of(type) != Table::TypeSpec && metadata.type_name(type) == name;
}

}  // namespace hunch::vm
