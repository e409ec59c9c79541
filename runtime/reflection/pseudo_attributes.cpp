#include "runtime/reflection/pseudo_attributes.h"

#include <fmt/core.h>

#include <map>

#include "runtime/reflection/handles.h"
#include "runtime/reflection/module_builder.h"
#include "vm/loader/library_version.h"

namespace hunch::runtime {
namespace {

using vm::MetadataBuilder;
using Text = std::string_view;

constexpr Text interop = "System.Runtime.InteropServices";
constexpr Text compiler = "System.Runtime.CompilerServices";

// Every argument of these attributes is a number or a text.
struct Argument {
  uint32_t number = 0;
  Text text;
};

class Arguments {
 public:
  Arguments(Method* constructor, vm::Bytes value) : reader_(value) {
    if (!reader_.at_end()) reader_.read<uint16_t>();  // The prolog.
    for (Type* type : constructor->signature().parameters)
      first = read(type->is_string() ? ElementType::String : type->underlying_element_type());
    for (int left = reader_.at_end() ? 0 : reader_.read<uint16_t>(); left > 0; --left) {
      reader_.byte();  // It is a field.
      const ElementType type = read_type();
      const Text name = reader_.attribute_text().value_or("");
      named_[name] = read(type);
    }
  }

  bool has(Text name) const { return named_.contains(name); }
  uint32_t number(Text name, uint32_t otherwise = 0) const { return has(name) ? named_.at(name).number : otherwise; }
  Text text(Text name, Text otherwise = {}) const { return has(name) ? named_.at(name).text : otherwise; }

  Argument first;

 private:
  ElementType read_type() {
    constexpr uint8_t code_type = 0x50;
    constexpr uint8_t code_enum = 0x55;
    const uint8_t code = reader_.byte();
    if (code != code_enum) return code == code_type ? ElementType::String : static_cast<ElementType>(code);
    reader_.attribute_text();
    return ElementType::I4;
  }

  Argument read(ElementType type) {
    switch (type) {
      case ElementType::Boolean: return {reader_.byte()};
      case ElementType::I2: return {reader_.read<uint16_t>()};
      case ElementType::I4: return {reader_.read<uint32_t>()};
      case ElementType::String: return {0, reader_.attribute_text().value_or("")};
      default: vm::fail(FailureKind::Argument, "An argument of the attribute has the wrong type.");
    }
  }

  vm::ByteReader reader_;
  std::map<Text, Argument> named_;
};

void set_layout(MetadataBuilder& builder, Token type, const Arguments& arguments) {
  constexpr uint32_t layout_and_format = 0x30018;
  using vm::type_flags::explicit_layout, vm::type_flags::sequential_layout;
  const uint32_t extended =
      vm::behavior_of(current_world()).has_extended_layouts ? sequential_layout | explicit_layout : 0;
  const uint32_t by_kind[] = {sequential_layout, extended, explicit_layout, 0};
  constexpr uint32_t ansi = 2;  // In CharSet. Unicode and Auto follow, as they do in the flags.
  const uint32_t format = (std::max(arguments.number("CharSet"), ansi) - ansi) * vm::type_flags::unicode_class;
  if (arguments.first.number >= std::size(by_kind) || format > layout_and_format)
    vm::fail(FailureKind::Argument, "The layout is invalid.");
  const uint32_t others = builder.get(column::type_def_flags, type) & ~layout_and_format;
  builder.set(column::type_def_flags, type, others | by_kind[arguments.first.number] | format);
  if (!arguments.has("Pack") && !arguments.has("Size")) return;
  Token layout = builder.find(column::class_layout_parent, type);  // DefineType may have made one.
  if (layout == 0) layout = builder.add(Table::ClassLayout, {0, 0, type});
  if (arguments.has("Pack")) builder.set(column::class_layout_packing, layout, arguments.number("Pack"));
  if (arguments.has("Size")) builder.set(column::class_layout_size, layout, arguments.number("Size"));
}

void set_offset(MetadataBuilder& builder, Token field, const Arguments& arguments) {
  builder.add(Table::FieldLayout, {arguments.first.number, field});
}

void set_implementation(MetadataBuilder& builder, Token method, const Arguments& arguments) {
  add_flags(builder, column::method_def_implementation_flags, method,
            arguments.first.number | arguments.number("MethodCodeType"));
}

// The flags are those of ECMA-335 II.23.1.8.
void set_import(MetadataBuilder& builder, Token method, const Arguments& arguments) {
  const auto choice = [&](Text name, uint32_t on, uint32_t off) {
    return arguments.has(name) ? (arguments.number(name) != 0 ? on : off) : 0;
  };
  const uint32_t flags = choice("ExactSpelling", vm::import_flags::exact_spelling, 0) |
                         choice("SetLastError", vm::import_flags::set_last_error, 0) |
                         choice("BestFitMapping", 0x10, 0x20) | choice("ThrowOnUnmappableChar", 0x1000, 0x2000) |
                         (std::max(arguments.number("CharSet"), 1U) - 1) << 1 |
                         arguments.number("CallingConvention", 1) << 8;
  const Text entry_point = arguments.text("EntryPoint", builder.get(column::method_def_name, method));
  builder.add(Table::ImplMap, {flags, method, entry_point, builder.intern(Table::ModuleRef, {arguments.first.text})});
  add_flags(builder, column::method_def_flags, method, vm::method_flags::pinvoke);
  if (arguments.number("PreserveSig", 1) != 0)
    add_flags(builder, column::method_def_implementation_flags, method, vm::implementation_flags::preserve_signature);
}

// A MarshalAs descriptor (ECMA-335 II.23.4).
std::vector<uint8_t> encode_marshal_as(const Arguments& arguments) {
  enum NativeType : uint8_t {
    ByValueText = 0x17,
    ByValueArray = 0x1E,
    ArrayPointer = 0x2A,
    CustomMarshaler = 0x2C,
    Unspecified = 0x50
  };
  std::vector<uint8_t> blob;
  const auto put = [&](size_t number) { append_compressed(blob, static_cast<uint32_t>(number)); };
  put(arguments.first.number);
  switch (arguments.first.number) {
    case ByValueText:
    case ByValueArray:
      put(arguments.number("SizeConst", 1));
      if (arguments.has("ArraySubType")) put(arguments.number("ArraySubType"));
      break;
    case ArrayPointer:
      put(arguments.number("ArraySubType", Unspecified));
      if (arguments.has("SizeParamIndex") || arguments.has("SizeConst")) put(arguments.number("SizeParamIndex"));
      if (!arguments.has("SizeConst")) break;
      put(arguments.number("SizeConst"));
      put(arguments.has("SizeParamIndex") ? 1 : 0);
      break;
    case CustomMarshaler:
      for (const Text text : {Text(), Text(), arguments.text("MarshalType", arguments.text("MarshalTypeRef")),
                              arguments.text("MarshalCookie")}) {
        put(text.size());
        blob.insert(blob.end(), text.begin(), text.end());
      }
      break;
    default: break;
  }
  return blob;
}

void set_marshal_as(MetadataBuilder& builder, Token parent, const Arguments& arguments) {
  builder.add(Table::FieldMarshal, {parent, vm::Bytes(encode_marshal_as(arguments))});
}

struct Rule {
  vm::QualifiedName attribute;
  vm::NumberColumn flags;  // Its table is the kind of row that the rule is for.
  uint32_t added_flags;
  void (*apply)(MetadataBuilder&, Token, const Arguments&) = nullptr;
};

constexpr Rule rules[] = {
    {{"System", "SerializableAttribute"}, column::type_def_flags, vm::type_flags::is_serializable},
    {{"System", "NonSerializedAttribute"}, column::field_flags, 0x80},
    {{compiler, "MethodImplAttribute"}, column::method_def_flags, 0, set_implementation},
    {{compiler, "SpecialNameAttribute"}, column::type_def_flags, 0x400},
    {{compiler, "SpecialNameAttribute"}, column::method_def_flags, 0x800},
    {{compiler, "SpecialNameAttribute"}, column::field_flags, 0x200},
    {{compiler, "SpecialNameAttribute"}, column::property_flags, 0x200},
    {{compiler, "SpecialNameAttribute"}, column::event_flags, 0x200},
    {{interop, "ComImportAttribute"}, column::type_def_flags, 0x1000},
    {{interop, "DllImportAttribute"}, column::method_def_flags, 0, set_import},
    {{interop, "FieldOffsetAttribute"}, column::field_flags, 0, set_offset},
    {{interop, "InAttribute"}, column::param_flags, 0x1},
    {{interop, "OutAttribute"}, column::param_flags, 0x2},
    {{interop, "OptionalAttribute"}, column::param_flags, 0x10},
    {{interop, "MarshalAsAttribute"}, column::field_flags, 0x1000, set_marshal_as},
    {{interop, "MarshalAsAttribute"}, column::param_flags, 0x2000, set_marshal_as},
    {{interop, "PreserveSigAttribute"},
     column::method_def_implementation_flags,
     vm::implementation_flags::preserve_signature},
    {{interop, "StructLayoutAttribute"}, column::type_def_flags, 0, set_layout},
};

}  // namespace

bool apply_pseudo_attribute(Module& module, Token parent, Token constructor, vm::Bytes value) {
  MetadataBuilder& builder = *module.builder();
  if (vm::table_of(constructor) != Table::MemberRef) return false;
  const Token owner = builder.get(column::member_ref_parent, constructor);
  if (vm::table_of(owner) != Table::TypeRef) return false;
  const vm::QualifiedName name = builder.type_name(owner);
  if (std::ranges::find(rules, name, &Rule::attribute) == std::end(rules)) return false;
  for (const Rule& rule : rules) {
    if (rule.attribute != name || rule.flags.table != vm::table_of(parent)) continue;
    if (rule.apply != nullptr) rule.apply(builder, parent, Arguments(module.resolve_method(constructor), value));
    add_flags(builder, rule.flags, parent, rule.added_flags);
    return true;
  }
  vm::fail(FailureKind::Argument, fmt::format("{} is not valid on this kind of declaration.", name.name));
}

}  // namespace hunch::runtime
