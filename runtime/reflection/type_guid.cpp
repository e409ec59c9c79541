// Type.GUID. Programs store it and use it as a key, so a type without [Guid] must get the one that .NET gives it.
//
// That is a name-based UUID (RFC 4122, version 3) of a description: for an interface, its name and the signatures of
// the members that COM could see; for any other type, its name and its assembly's identity.

#include <fmt/core.h>
#include <md5.h>

#include <algorithm>

#include "base/text.h"
#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/execution/invoke.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/signature_decoder.h"

namespace hunch::runtime {
namespace {

constexpr std::string_view interop_namespace = "System.Runtime.InteropServices";

template <typename Range>
std::string bytes_of(const Range& items) {
  return {reinterpret_cast<const char*>(std::data(items)), std::span(items).size_bytes()};
}

std::string dotted(vm::QualifiedName name) {
  return fmt::format("{}{}{}", name.namespace_name, name.namespace_name.empty() ? "" : ".", name.name);
}

// Spells a signature in the old dialect of IL that the description uses.
class SignatureSpeller {
 public:
  SignatureSpeller(const vm::Metadata& metadata, vm::Bytes signature) : metadata_(metadata), reader_(signature) {}

  std::string member() {
    if (reader_.peek() == vm::signature_flags::field) {
      reader_.byte();
      type();
      text_.pop_back();  // The description of a field is one letter short.
    } else {
      method();
    }
    return std::move(text_);
  }

 private:
  void method() {
    constexpr std::string_view conventions[] = {
        "", "unmanaged cdecl ", "unmanaged stdcall ", "unmanaged thiscall ", "unmanaged fastcall ", "vararg "};
    const vm::MethodHeader header = vm::read_method_header(reader_);
    const size_t convention = header.flags & vm::signature_flags::kind_mask;
    if ((header.flags & vm::signature_flags::has_this) != 0) text_ += "instance ";
    if (convention < std::size(conventions)) text_ += conventions[convention];
    type();
    list("(", header.parameter_count, ")");
  }

  void list(std::string_view open, uint32_t count, std::string_view close) {
    text_ += open;
    for (uint32_t i = 0; i < count; ++i) {
      if (i != 0) text_ += ',';
      type();
    }
    text_ += close;
  }

  void named(std::string_view prefix) {
    text_ += prefix;
    const Token token = reader_.type_token();
    if (vm::table_of(token) != Table::TypeSpec) {
      text_ += dotted(metadata_.type_name(token));
      return;
    }
    const vm::ByteReader rest =
        std::exchange(reader_, vm::ByteReader(metadata_.get(column::type_spec_signature, token)));
    type();
    reader_ = rest;
  }

  void type() {
    using enum ElementType;
    const vm::RecursionGuard guard;
    if (guard.is_too_deep()) vm::fail_deep_signature();
    switch (const auto code = static_cast<ElementType>(reader_.byte())) {
      case Class: return named("class ");
      case ValueType: return named("value class ");
      case RequiredModifier:
      case OptionalModifier:
        named(code == RequiredModifier ? "required_modifier " : "optional_modifier ");
        text_ += ' ';
        return type();
      case Vector:
      case Pointer:
      case ByRef:
        type();
        text_ += code == Vector ? "[]" : code == Pointer ? "*" : "&";
        return;
      case Array:
        type();
        text_ += fmt::format("[{}]", std::string(std::max(vm::read_array_shape(reader_), 1U) - 1, ','));
        return;
      case GenericInstance: type(); return list("<", reader_.count(), ">");
      case TypeVariable: text_ += fmt::format("!{}", reader_.compressed()); return;
      case FunctionPointer: text_ += "fnptr "; return method();
      default: text_ += keyword(code);
    }
  }

  static std::string_view keyword(ElementType code) {
    using enum ElementType;
    switch (code) {
      case Void: return "void";
      case Boolean: return "bool";
      case Char: return "wchar";
      case I1: return "int8";
      case U1: return "unsigned int8";
      case I2: return "int16";
      case U2: return "unsigned int16";
      case I4: return "int32";
      case U4: return "unsigned int32";
      case I8: return "int64";
      case U8: return "unsigned int64";
      case R4: return "float32";
      case R8: return "float64";
      case I: return "int";
      case U: return "unsigned int";
      case String: return "class System.String";
      case Object: return "class System.Object";
      case TypedByRef: return "refany";
      default: vm::fail_bad_image("a signature has a type that does not belong there");
    }
  }

  const vm::Metadata& metadata_;
  vm::ByteReader reader_;
  std::string text_;
};

// The arguments of one of the interop attributes, past the prolog.
std::optional<vm::ByteReader> find_arguments(const vm::Metadata& metadata, Token parent, std::string_view attribute) {
  const std::optional<vm::Bytes> blob = metadata.find_attribute(parent, {interop_namespace, attribute});
  if (!blob) return std::nullopt;
  vm::ByteReader reader(*blob);
  reader.read<uint16_t>();
  return reader;
}

bool is_hidden_from_com(const vm::Metadata& metadata, Token member) {
  std::optional<vm::ByteReader> arguments = find_arguments(metadata, member, "ComVisibleAttribute");
  return arguments && arguments->byte() == 0;
}

std::string describe_members(Type* interface) {
  const vm::Metadata& metadata = interface->module()->metadata();
  const auto is_visible = [&](const auto& member) {
    return (member.attributes() & vm::member_flags::access_mask) == vm::member_flags::is_public &&
           !is_hidden_from_com(metadata, member.token());
  };
  std::string text;
  for (uint32_t i = 0; i < interface->method_count(); ++i) {
    const Method* method = interface->method_at(i);
    if (method->is_generic() || !is_visible(*method)) continue;
    text += SignatureSpeller(metadata, method->signature_blob()).member();
    for (const Token parameter : metadata.list(column::method_def_parameters, method->token())) {
      if (metadata.get(column::param_sequence, parameter) != 0)
        text += static_cast<char>(metadata.get(column::param_flags, parameter));
    }
  }
  for (const Field& field : interface->fields()) {
    if (is_visible(field)) text += SignatureSpeller(metadata, field.signature_blob()).member();
  }
  return text;
}

std::string describe_assembly(const vm::AssemblyName& identity) {
  std::u16string name = to_utf16(identity.name);
  for (char16_t& letter : name) {
    if (letter >= u'A' && letter <= u'Z') letter += u'a' - u'A';
    if (letter == u'.' || letter == u' ') letter = u'_';
  }
  const auto [major, minor, build, revision] = identity.version;
  std::vector<uint16_t> version{major, major, build, revision};
  if (minor != 0) version.push_back(minor);
  return bytes_of(name) + "TypeLib" + bytes_of(version) + bytes_of(identity.public_key);
}

std::string nested_name(Type* type) {
  const std::string own = dotted({type->namespace_name(), type->name()});
  return type->enclosing_type() != nullptr ? nested_name(type->enclosing_type()) + '+' + own : own;
}

std::array<uint8_t, 16> generate_guid(Type* type) {
  constexpr uint8_t name_space[] = {0x69, 0xF9, 0xCB, 0xC9, 0xDA, 0x05, 0x11, 0xD1,
                                    0x94, 0x08, 0x00, 0x00, 0xF8, 0x08, 0x34, 0x60};
  std::string description = bytes_of(to_utf16(nested_name(type)));
  description +=
      type->is_interface() ? describe_members(type) : describe_assembly(type->module()->assembly()->identity());
  if (description.size() % sizeof(char16_t) != 0) description += '\0';

  std::array<uint8_t, MD5_DIGEST_LENGTH> guid{};
  MD5_CTX hash;
  MD5Init(&hash);
  MD5Update(&hash, name_space, sizeof name_space);
  MD5Update(&hash, reinterpret_cast<const uint8_t*>(description.data()), description.size());
  MD5Final(guid.data(), &hash);
  guid[6] = (guid[6] & 0x0F) | 0x30;  // The version.
  guid[8] = (guid[8] & 0x3F) | 0x80;  // The variant.
  // A Guid's first three numbers are little-endian.
  std::reverse(&guid[0], &guid[4]);
  std::swap(guid[4], guid[5]);
  std::swap(guid[6], guid[7]);
  return guid;
}

// CoreLib answers for arrays and pointers itself.
void get_guid(Type* type, uint8_t* result) {
  std::optional<vm::ByteReader> arguments = find_arguments(type->module()->metadata(), type->token(), "GuidAttribute");
  if (!arguments) {
    std::ranges::copy(generate_guid(type), result);
    return;
  }
  Type* const parameters[] = {current_world().core_type(CoreType::String)};
  Method* constructor = current_world().find_core_type("System", "Guid")->find_method(".ctor", parameters);
  vm::call(constructor, result, vm::new_string(arguments->attribute_text().value_or("")));
}

}  // namespace

NativeList type_guid_natives() {
  static const Native natives[] = {
      native<&get_guid>("ReflectionInvocation_GetGuid"),
  };
  return natives;
}

}  // namespace hunch::runtime
