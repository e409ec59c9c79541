#pragma once

#include <optional>
#include <vector>

#include "pack/trim/row.h"

namespace hunch::pack {

// A custom attribute's arguments (ECMA-335 II.23.3). The elements of an array are arguments of their own.
struct AttributeArgument {
  enum class Kind : uint8_t { Number, Text, TypeName, Null };

  Kind kind;
  int64_t number = 0;
  std::string_view text;
  uint32_t position = 0;    // Among the constructor's parameters, unless it has a `member`.
  std::string_view member;  // The field or property that it sets.
};

struct AttributeArguments {
  std::vector<AttributeArgument> values;
  std::vector<std::string_view> enum_names;  // The types that named and boxed arguments spell out.
  std::vector<std::string_view> members;
};

// Each takes a CustomAttribute row.
vm::QualifiedName class_of_attribute(Row attribute);
AttributeArguments read_arguments(Row attribute);

// Annotations go by name, since older libraries declare their own copies.
inline constexpr std::string_view code_analysis = "System.Diagnostics.CodeAnalysis";

std::vector<Row> attributes_of(Row parent, vm::QualifiedName attribute_class);

// The first argument of the first such attribute.
std::optional<AttributeArgument> first_argument(Row parent, vm::QualifiedName attribute_class);

}  // namespace hunch::pack
