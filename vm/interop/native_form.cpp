#include "vm/interop/native_form.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/interop/native_layout.h"
#include "vm/loader/load_context.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// UnmanagedType.
// clang-format off
enum class As : uint8_t {
  Bool = 2, I1, U1, I2, U2, I4, U4, I8, U8, R4, R8, Currency = 15, BStr = 19, LPStr, LPWStr, LPTStr, ByValTStr,
  Struct = 27, ByValArray = 30, SysInt, SysUInt, AnsiBStr = 35, TBStr, FunctionPtr = 38, AsAny = 40, LPArray = 42,
  LPStruct, CustomMarshaler, Error, LPUTF8Str = 48, Default = 80,
};
// clang-format on

constexpr std::string_view interop_services = "System.Runtime.InteropServices";

[[noreturn]] void refuse(std::string_view reason) { fail(FailureKind::MarshalDirective, std::string(reason)); }

[[noreturn]] void refuse_pair(std::string_view rule) {
  refuse(fmt::format("Invalid managed/unmanaged type combination ({}).", rule));
}

[[noreturn]] void refuse_generic() { refuse("Non-blittable generic types cannot be marshaled."); }

bool derives_from(Type* type, std::string_view interop_class) {
  for (; type != nullptr; type = type->parent()) {
    if (type->is_named(interop_services, interop_class)) return true;
  }
  return false;
}

// Their fields are blittable, but they are not what they seem to be.
bool is_special_generic(Type* type) {
  return type->is_nullable() || type->definition()->is(CoreType::Span) ||
         type->definition()->is(CoreType::ReadOnlySpan) || type->is_named("System.Numerics", "Vector`1");
}

class Classifier {
 public:
  Classifier(Type* type, const FormSite& site)
      : type_(type), site_(site), arguments_(site.marshal_as), as_(arguments_.at_end() ? As::Default : read_as()) {}

  NativeForm classify() {
    if (as_ == As::CustomMarshaler) return custom();
    if (type_->is_array()) return array();
    if (type_->is_reference_type()) return object();
    return type_->underlying_element_type() == ElementType::ValueType ? structure() : primitive();
  }

 private:
  using enum Conversion;

  As read_as() { return static_cast<As>(arguments_.compressed()); }
  std::optional<uint32_t> read_number() {
    return arguments_.at_end() ? std::nullopt : std::optional(arguments_.compressed());
  }

  bool is_parameter() const { return site_.kind == FormSite::Kind::Parameter; }
  bool is_field() const { return site_.kind == FormSite::Kind::Field; }
  bool is_as(std::initializer_list<As> choices) const { return std::ranges::count(choices, as_) != 0; }

  void require(std::initializer_list<As> choices, std::string_view rule) const {
    if (as_ != As::Default && !is_as(choices)) refuse_pair(rule);
  }

  NativeForm scalar(Conversion conversion, uint32_t size = sizeof(void*)) const {
    return {conversion, type_, size, size};
  }

  NativeForm text(Conversion conversion, Encoding encoding) const {
    return {.conversion = conversion, .type = type_, .encoding = encoding};
  }

  NativeForm number(std::initializer_list<As> choices, std::string_view rule) const {
    if (site_.kind != FormSite::Kind::Element) require(choices, rule);
    return scalar(Copy, type_->value_size());
  }

  NativeForm primitive() const {
    switch (type_->underlying_element_type()) {
      case ElementType::Boolean:
        if (is_as({As::I1, As::U1})) return scalar(Boolean, 1);
        if (site_.kind != FormSite::Kind::Element) require({As::Bool}, "booleans must be paired with I1, U1, or Bool");
        return scalar(Boolean, 4);
      case ElementType::Char:
        require({As::I1, As::U1, As::I2, As::U2}, "chars must be paired with I1, I2, U1, or U2");
        if (as_ == As::Default ? site_.char_set == Encoding::Utf16 : is_as({As::I2, As::U2})) return scalar(Copy, 2);
        return scalar(AnsiChar, 1);
      case ElementType::I1:
      case ElementType::U1: return number({As::I1, As::U1}, "Byte/SByte must be paired with I1 or U1");
      case ElementType::I2:
      case ElementType::U2: return number({As::I2, As::U2}, "Int16/UInt16 must be paired with I2 or U2");
      case ElementType::I4:
      case ElementType::U4: return number({As::I4, As::U4, As::Error}, "Int32/UInt32 must be paired with I4 or U4");
      case ElementType::I8:
      case ElementType::U8: return number({As::I8, As::U8}, "Int64/UInt64 must be paired with I8 or U8");
      case ElementType::I:
      case ElementType::U: return number({As::SysInt, As::SysUInt}, "Int/UInt must be paired with SysInt or SysUInt");
      case ElementType::R4: return number({As::R4}, "Single must be paired with R4");
      case ElementType::R8: return number({As::R8}, "Double must be paired with R8");
      case ElementType::Pointer: return number({}, "pointers must not have a MarshalAs attribute set");
      case ElementType::FunctionPointer:
        return number({As::FunctionPtr}, "function pointers must be paired with FunctionPtr");
      default: refuse("There is no marshaling support for this type.");
    }
  }

  NativeForm structure() const {
    const bool is_decimal = type_->is_named("System", "Decimal");
    if (is_decimal && as_ == As::Currency) return scalar(Currency);
    if (type_->is_named("System", "DateTime")) {
      require({As::Struct}, "the DateTime class must be paired with Struct");
      return scalar(Date);
    }
    if (is_parameter()) {
      if (as_ == As::LPStruct && (is_decimal || type_->is_named("System", "Guid"))) return scalar(StructPointer);
      if (as_ == As::Default && type_->is_named(interop_services, "HandleRef")) return scalar(HandleRef);
      if (type_->is_named(interop_services, "ArrayWithOffset")) return scalar(ArrayWithOffset);
      if (is_special_generic(type_)) refuse_generic();
    }
    require({As::Struct}, "this value type must be paired with Struct");
    if (!has_native_layout(type_))
      refuse("Structures marked with [StructLayout(LayoutKind.Auto)] cannot be marshaled.");
    const NativeLayout& layout = native_layout(type_, site_.depth);
    if (is_parameter() && !layout.is_blittable && !type_->instantiation().empty()) refuse_generic();
    return {layout.is_blittable ? Copy : Struct, type_, layout.size, layout.alignment};
  }

  std::optional<Encoding> pointer_encoding() const {
    if (as_ == As::Default) return site_.char_set;
    if (is_as({As::LPStr, As::LPUTF8Str})) return Encoding::Utf8;
    if (is_as({As::LPWStr, As::LPTStr})) return Encoding::Utf16;
    return std::nullopt;
  }

  NativeForm string() {
    if (const std::optional<Encoding> encoding = pointer_encoding()) return text(String, *encoding);
    if (is_as({As::BStr, As::TBStr})) return text(String, Encoding::Bstr);
    if (as_ == As::AnsiBStr) return text(String, Encoding::AnsiBstr);
    if (is_parameter()) refuse_pair("String parameters and return types must be paired with LPStr, LPWStr, or LPTStr");
    if (!is_field()) refuse_pair("String[] must be paired with an ArraySubType of LPStr, LPWStr, or LPTStr");
    if (as_ != As::ByValTStr) refuse_pair("String fields must be paired with LPStr, LPWStr, LPTStr, or ByValTStr");
    NativeForm form = text(InlineString, site_.char_set);
    form.count = read_number().value_or(0);
    return inline_run(form, site_.char_set == Encoding::Utf16 ? scalar(Copy, 2) : scalar(Copy, 1));
  }

  static NativeForm inline_run(NativeForm form, const NativeForm& item) {
    const uint64_t size = uint64_t{form.count} * item.size;
    if (size == 0 || size > NativeLayout::max_size) refuse("This type can only be marshaled in restricted ways.");
    form.size = static_cast<uint32_t>(size);
    form.alignment = item.alignment;
    return form;
  }

  const NativeForm* element_form(std::optional<uint32_t> as) const {
    Type* element = type_->element();
    if (element->is_array()) refuse("There is no marshaling support for nested arrays.");
    if (derives_from(element, "SafeHandle")) refuse_pair("Arrays of SafeHandles are not supported");
    if (element->is_reference_type() && !element->is_string()) refuse("Signature is not Interop compatible.");
    const auto code = static_cast<uint8_t>(as.value_or(0));
    const Bytes blob(&code, code == 0 ? 0 : 1);
    return site_.context.make<NativeForm>(
        native_form(element, {FormSite::Kind::Element, blob, site_.char_set, site_.context, site_.depth}));
  }

  NativeForm array() {
    if (is_field()) {
      if (as_ != As::ByValArray) refuse_pair("Array fields must be paired with ByValArray");
      NativeForm form = scalar(InlineArray);
      form.count = read_number().value_or(0);
      form.element = element_form(read_number());
      return inline_run(form, *form.element);
    }
    require({As::LPArray}, "Arrays can only be marshaled as LPArray or ByValArray");
    NativeForm form = scalar(Array);
    form.element = element_form(read_number());
    form.count_parameter = read_number();
    const std::optional<uint32_t> count = read_number();
    // A SizeConst must follow an index, so a last number says whether that index was meant.
    if (read_number() == 0U) form.count_parameter.reset();
    form.count = count.value_or(form.count_parameter ? 0 : 1);
    return form;
  }

  NativeForm custom() const {
    if (!is_parameter()) refuse("Custom marshalers cannot be used on fields of structures.");
    if (!type_->is_reference_type())
      refuse("Custom marshalers are only allowed on classes, strings, arrays, and boxed value types.");
    return scalar(Custom);
  }

  NativeForm object() {
    if (type_->is_string()) return string();
    if (!type_->instantiation().empty()) refuse_generic();
    if (type_->is_delegate() || type_->is(CoreType::Delegate) || type_->is(CoreType::MulticastDelegate)) {
      require({As::FunctionPtr}, "Delegates must be paired with FunctionPtr or IDispatch");
      return scalar(Delegate);
    }
    for (const auto& [name, conversion] : {std::pair("SafeHandle", SafeHandle), {"CriticalHandle", CriticalHandle}}) {
      if (!derives_from(type_, name)) continue;
      require({}, fmt::format("{}s must not have a MarshalAs attribute set and cannot be used in arrays", name));
      return scalar(conversion);
    }
    if (is_parameter() && type_->is_named("System.Text", "StringBuilder")) {
      const std::optional<Encoding> encoding = pointer_encoding();
      if (!encoding) refuse_pair("StringBuilders must be paired with LPStr, LPWStr, or LPTStr");
      return text(StringBuilder, *encoding);
    }
    if (type_->is(CoreType::Object)) {
      if (is_parameter() && as_ == As::AsAny) return text(AsAny, site_.char_set);
      if (is_as({As::Default, As::Struct})) refuse_pair("Marshaling to and from COM VARIANTs isn't supported");
    }
    if (!has_native_layout(type_)) refuse_pair("Marshaling to and from COM interface pointers isn't supported");
    const NativeLayout& layout = native_layout(type_, site_.depth);
    if (is_field()) {
      require({As::Struct}, "Classes with layout fields must be paired with Struct or Interface");
      return {InlineClass, type_, layout.size, layout.alignment};
    }
    require({As::LPStruct}, "this type must be paired with LPStruct or Interface");
    return text(ClassPointer, site_.char_set);
  }

  Type* const type_;
  const FormSite& site_;
  ByteReader arguments_;
  const As as_;
};

}  // namespace

NativeForm native_form(Type* type, const FormSite& site) { return Classifier(type, site).classify(); }

}  // namespace hunch::vm
