#include "pack/trim/attributes.h"

#include "pack/trim/type_names.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;
using ArgumentKind = AttributeArgument::Kind;

constexpr uint8_t code_type = 0x50;
constexpr uint8_t code_boxed = 0x51;
constexpr uint8_t code_enum = 0x55;

struct ArgumentReader {
  void read_all(TypeList parameters) {
    reader.read<uint16_t>();  // The prolog.
    for (; position < parameters.size(); ++position) read_value(parameters[position]);
    for (auto count = reader.read<uint16_t>(); count > 0; --count) {
      reader.byte();  // Whether it is a field or a property.
      Type* type = read_type();
      member = result.members.emplace_back(reader.attribute_text().value_or(""));
      read_value(type);
    }
  }

  Type* read_type() {
    const RecursionGuard guard;
    if (guard.is_too_deep()) fail_bad_image("an attribute's argument is nested too deeply");
    World& world = module.world();
    const uint8_t code = reader.byte();
    const auto element = static_cast<ElementType>(code);
    if (code == code_type) return world.core_type(CoreType::Type);
    if (code == code_boxed) return world.core_type(CoreType::Object);
    if (element == ElementType::Vector) return read_type()->vector_type();
    if (is_primitive(element) || element == ElementType::String) return world.primitive_type(element);
    if (code != code_enum) fail_bad_image("an attribute's argument has an unknown type");
    const std::string_view name = result.enum_names.emplace_back(reader.attribute_text().value_or(""));
    Type* type = find_named_type(name, module).type;
    if (type == nullptr) fail(FailureKind::TypeLoad, "Could not load type '" + std::string(name) + "'.");
    return type;
  }

  void read_value(Type* type) {
    const RecursionGuard guard;
    if (guard.is_too_deep()) fail_bad_image("an attribute's argument is nested too deeply");
    if (type->is(CoreType::Object)) return read_value(read_type());
    if (type->is_vector()) {
      for (auto count = reader.read<int32_t>(); count > 0; --count) read_value(type->element());
      return;
    }
    AttributeArgument value{.kind = ArgumentKind::Number, .position = position, .member = member};
    if (type->underlying_type()->is_primitive()) {
      const Bytes bytes = reader.take(type->value_size());
      std::memcpy(&value.number, bytes.data(), bytes.size());
    } else {
      const std::optional<std::string_view> text = reader.attribute_text();
      value.kind = !text ? ArgumentKind::Null : type->is_string() ? ArgumentKind::Text : ArgumentKind::TypeName;
      value.text = text.value_or("");
    }
    result.values.push_back(value);
  }

  Module& module;
  ByteReader reader;
  AttributeArguments result;
  uint32_t position = 0;
  std::string_view member;
};

}  // namespace

QualifiedName class_of_attribute(Row attribute) {
  const Metadata& metadata = attribute.metadata();
  const Row constructor = attribute.follow(column::custom_attribute_constructor);
  const Token type = constructor.table() == Table::MethodDef
                         ? metadata.list_owner(column::type_def_methods, constructor.token)
                         : constructor.get(column::member_ref_parent);
  return table_of(type) == Table::TypeSpec ? QualifiedName{} : metadata.type_name(type);
}

AttributeArguments read_arguments(Row attribute) {
  const Bytes blob = attribute.get(column::custom_attribute_value);
  if (blob.empty()) return {};
  ArgumentReader reader{*attribute.module, ByteReader(blob)};
  reader.read_all(attribute.follow(column::custom_attribute_constructor).as_method()->signature().parameters);
  return std::move(reader.result);
}

std::vector<Row> attributes_of(Row parent, QualifiedName attribute_class) {
  std::vector<Row> found;
  for (const Token row : parent.metadata().find_all(column::custom_attribute_parent, parent.token)) {
    if (class_of_attribute(parent.beside(row)) == attribute_class) found.push_back(parent.beside(row));
  }
  return found;
}

std::optional<AttributeArgument> first_argument(Row parent, QualifiedName attribute_class) {
  for (const Row attribute : attributes_of(parent, attribute_class)) {
    const AttributeArguments arguments = read_arguments(attribute);
    if (!arguments.values.empty()) return arguments.values[0];
  }
  return std::nullopt;
}

}  // namespace hunch::pack
