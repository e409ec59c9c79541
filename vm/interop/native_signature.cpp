#include "vm/interop/native_signature.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/interop/native_layout.h"
#include "vm/loader/assembly.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

constexpr std::string_view interop_services = "System.Runtime.InteropServices";
constexpr uint32_t in_flag = 0x1;
constexpr uint32_t out_flag = 0x2;

[[noreturn]] void refuse(std::string reason) { fail(FailureKind::MarshalDirective, std::move(reason)); }

bool disables_marshalling(Module* module) {
  return module->is_core_library() ||
         module->assembly()->has_attribute("System.Runtime.CompilerServices", "DisableRuntimeMarshallingAttribute");
}

// Whether a struct, or one that lies in it, passes `test`.
template <typename Test>
bool contains_struct(Type* type, const Test& test) {
  if (type->underlying_element_type() != ElementType::ValueType) return false;
  return test(type) || std::ranges::any_of(type->instance_fields(),
                                           [&](Field* field) { return contains_struct(field->type(), test); });
}

// C passes these in ways that .NET does not implement.
void check_value(Type* type) {
  if (contains_struct(
          type, [](Type* part) { return part->is_named("System", "Int128") || part->is_named("System", "UInt128"); }))
    refuse("System.Int128 and System.UInt128 cannot be passed by value to unmanaged.");
  const auto is_ieee_decimal = [](Type* part) {
    return part->module()->is_core_library() && part->namespace_name() == "System.Numerics" &&
           (part->name() == "Decimal32" || part->name() == "Decimal64" || part->name() == "Decimal128");
  };
  if (contains_struct(type, is_ieee_decimal)) {
    refuse(
        "System.Numerics.Decimal32, System.Numerics.Decimal64, and System.Numerics.Decimal128 cannot be passed by "
        "value to unmanaged.");
  }
  if (type->namespace_name() == "System.Runtime.Intrinsics" && !type->instantiation().empty())
    refuse("Non-blittable generic types cannot be marshaled.");
}

NativeForm unmarshalled_form(Type* type) {
  if (type->is_byref() || type->is_reference_type() || (type->is_value_type() && type->contains_references()))
    refuse("Cannot marshal managed types when the runtime marshalling system is disabled.");
  if (contains_struct(type, [](Type* part) { return !has_native_layout(part); }))
    refuse("Structures marked with [StructLayout(LayoutKind.Auto)] cannot be marshaled.");
  return {Conversion::Copy, type, type->value_size(), type->alignment()};
}

void check_handle(const NativeParameter& parameter, bool is_result, Direction direction) {
  const char* name = parameter.form.is(Conversion::SafeHandle) ? "SafeHandle" : "CriticalHandle";
  if (direction == Direction::FromNative) {
    refuse(fmt::format("{}s cannot be {}.", name,
                       is_result ? "returned from managed to unmanaged" : "marshaled from unmanaged to managed"));
  }
  if (!is_result && !(parameter.is_byref && parameter.is_out)) return;
  Type* type = parameter.form.type;
  if (type->is_abstract()) {
    refuse(is_result ? fmt::format("Returned {}s cannot be abstract.", name)
                     : fmt::format("Ref and out {} parameters cannot be abstract.", name));
  }
  if (type->default_constructor() == nullptr) fail(FailureKind::MissingMethod, ".ctor");
}

void check_use(const NativeParameter& parameter, bool is_result, Direction direction) {
  const NativeForm& form = parameter.form;
  const bool is_plain_input = !is_result && !parameter.is_byref && direction == Direction::ToNative;
  switch (form.conversion) {
    case Conversion::SafeHandle:
    case Conversion::CriticalHandle: return check_handle(parameter, is_result, direction);
    case Conversion::HandleRef:
      if (!is_plain_input) refuse("HandleRefs cannot be marshaled ByRef or from unmanaged to managed.");
      return;
    case Conversion::ArrayWithOffset:
      if (!is_plain_input || !parameter.is_in || !parameter.is_out)
        refuse("ArrayWithOffsets can only be marshaled as inout, non-ByRef, managed-to-unmanaged parameters.");
      return;
    case Conversion::AsAny:
      if (!is_plain_input)
        refuse(
            "AsAny cannot be used on return types, ByRef parameters, ArrayWithOffset, or parameters passed from "
            "unmanaged to managed.");
      return;
    case Conversion::Currency:
      if (is_result) refuse("This type can only be marshaled in restricted ways.");
      return;
    case Conversion::Array:
      if (is_result || (!is_plain_input && !form.type->is_vector()))
        refuse("Invalid managed/unmanaged type combination.");
      return;
    case Conversion::String:
      if (is_plain_input && parameter.is_out && form.encoding == Encoding::Utf16)
        refuse("Cannot marshal a string by-value with the [Out] attribute.");
      return;
    default: return;
  }
}

class SignatureReader {
 public:
  SignatureReader(NativeSignature& native, Encoding char_set, Direction direction)
      : native_(native),
        module_(native.method->module()),
        char_set_(char_set),
        direction_(direction),
        is_disabled_(disables_marshalling(module_)) {}

  // `definition` is the MethodDef whose parameters carry attributes, or 0.
  void read(const Signature& signature, Token definition) {
    check_options(signature);
    std::vector<Token> rows(signature.parameters.size() + 1);
    if (definition != 0 && !is_disabled_) {
      for (const Token row : module_->metadata().list(column::method_def_parameters, definition)) {
        const uint32_t position = module_->metadata().get(column::param_sequence, row);
        if (position < rows.size()) rows[position] = row;
      }
    }
    for (size_t position = 1; position < rows.size(); ++position)
      native_.parameters.push_back(read_at(position, signature.parameters[position - 1], rows[position]));
    if (!signature.return_type->is_void()) native_.result = read_at(0, signature.return_type, rows[0]);
    for (const NativeParameter& parameter : native_.parameters) check_count_parameter(parameter);
  }

 private:
  void check_options(const Signature& signature) const {
    if (signature.convention == CallingConvention::VarArg)
      fail(FailureKind::InvalidProgram, "Vararg calling convention not supported.");
    if (!is_disabled_) return;
    if (native_.sets_last_error)
      refuse("Setting SetLastError to 'true' is not supported when runtime marshalling is disabled.");
    if (native_.locale_position)
      refuse("The LCIDConversionAttribute is not supported when runtime marshalling is disabled.");
    if (native_.returns_hresult)
      refuse("Setting PreserveSig to false for a P/Invoke is not supported when runtime marshalling is disabled.");
  }

  // Position 0 is the result.
  NativeParameter read_at(size_t position, Type* type, Token row) const {
    try {
      if (!type->is_byref()) check_value(type);
      if (is_disabled_) return {unmarshalled_form(type), row, false, true, false};
      NativeParameter parameter = read_parameter(type, row);
      if (position == 0 && parameter.is_byref) {
        if (!parameter.form.is(Conversion::Copy)) refuse("Invalid managed/unmanaged type combination.");
        parameter = {{Conversion::Copy, type}};
      }
      check_use(parameter, position == 0, direction_);
      return parameter;
    } catch (const Failure& failure) {
      if (failure.kind != FailureKind::MarshalDirective) throw;
      refuse(fmt::format("Cannot marshal '{}': {}",
                         position == 0 ? "return value" : fmt::format("parameter #{}", position), failure.message));
    }
  }

  NativeParameter read_parameter(Type* type, Token row) const {
    const FormSite site{FormSite::Kind::Parameter, row != 0 ? marshal_as_blob(module_, row) : Bytes(), char_set_,
                        native_.method->context()};
    const NativeForm form = native_form(type->is_byref() ? type->element() : type, site);
    uint32_t flags = row != 0 ? module_->metadata().get(column::param_flags, row) & (in_flag | out_flag) : 0;
    if (flags == 0) flags = type->is_byref() || form.is(Conversion::StringBuilder) ? in_flag | out_flag : in_flag;
    return {form, row, type->is_byref(), (flags & in_flag) != 0, (flags & out_flag) != 0};
  }

  void check_count_parameter(const NativeParameter& array) const {
    const std::optional<uint32_t> index = array.form.count_parameter;
    const bool is_needed = direction_ == Direction::FromNative || array.is_byref;
    if (!index || !is_needed) return;
    if (*index >= native_.parameters.size()) refuse("Array size control parameter index is out of range.");
    const ElementType type = native_.parameters[*index].form.type->underlying_element_type();
    const bool is_integer =
        (type >= ElementType::I1 && type <= ElementType::U8) || type == ElementType::I || type == ElementType::U;
    if (!is_integer) refuse("Array size control parameter type not supported.");
  }

  NativeSignature& native_;
  Module* const module_;
  const Encoding char_set_;
  const Direction direction_;
  const bool is_disabled_;
};

std::optional<uint32_t> read_locale_position(Method* pinvoke) {
  const std::optional<Bytes> attribute =
      pinvoke->module()->metadata().find_attribute(pinvoke->token(), {interop_services, "LCIDConversionAttribute"});
  if (!attribute) return std::nullopt;
  ByteReader reader(*attribute);
  reader.take(2);  // The prolog.
  const auto position = reader.read<uint32_t>();
  if (position > pinvoke->parameter_count())
    fail(FailureKind::IndexOutOfRange,
         "The value of the LCID conversion attribute must not exceed the number of parameters.");
  return position;
}

struct DelegateOptions {
  Encoding char_set = Encoding::Utf8;
  bool sets_last_error = false;
};

DelegateOptions read_options(Type* delegate) {
  constexpr uint8_t enum_tag = 0x55;
  constexpr int32_t unicode = 3;  // In CharSet.
  DelegateOptions options;
  const std::optional<Bytes> attribute = delegate->module()->metadata().find_attribute(
      delegate->token(), {interop_services, "UnmanagedFunctionPointerAttribute"});
  if (!attribute) return options;
  ByteReader reader(*attribute);
  reader.take(6);  // The prolog, and a calling convention, of which Linux has one.
  for (auto left = reader.read<uint16_t>(); left != 0; --left) {
    reader.byte();  // It is a field.
    const bool is_enum = reader.byte() == enum_tag;
    if (is_enum) reader.attribute_text();
    const std::optional<std::string_view> name = reader.attribute_text();
    const int32_t value = is_enum ? reader.read<int32_t>() : reader.byte();
    if (name == "CharSet" && value == unicode) options.char_set = Encoding::Utf16;
    if (name == "SetLastError") options.sets_last_error = value != 0;
  }
  return options;
}

}  // namespace

NativeSignature pinvoke_signature(Method* pinvoke) {
  const uint16_t flags = pinvoke->native_import().flags;
  NativeSignature native{
      .method = pinvoke,
      .returns_hresult = (pinvoke->implementation_attributes() & implementation_flags::preserve_signature) == 0,
      .locale_position = pinvoke->module()->is_core_library() ? std::nullopt : read_locale_position(pinvoke),
      .sets_last_error = (flags & import_flags::set_last_error) != 0,
      .suppresses_gc_transition = pinvoke->has_attribute(interop_services, "SuppressGCTransitionAttribute")};
  const bool is_unicode = (flags & import_flags::char_set_mask) == import_flags::char_set_unicode;
  SignatureReader(native, is_unicode ? Encoding::Utf16 : Encoding::Utf8, Direction::ToNative)
      .read(pinvoke->signature(), pinvoke->token());
  return native;
}

NativeSignature delegate_signature(Method* invoke, Direction direction) {
  const DelegateOptions options = read_options(invoke->owner());
  NativeSignature native{.method = invoke, .sets_last_error = options.sets_last_error};
  SignatureReader(native, options.char_set, direction).read(invoke->signature(), invoke->token());
  return native;
}

NativeSignature callers_only_signature(Method* method) {
  const auto is_plain = [](const NativeParameter& value) { return value.form.is(Conversion::Copy) && !value.is_byref; };
  try {
    NativeSignature native{.method = method};
    SignatureReader(native, Encoding::Utf8, Direction::FromNative).read(method->signature(), 0);
    if (std::ranges::all_of(native.parameters, is_plain) && (!native.result || is_plain(*native.result))) return native;
  } catch (const Failure& failure) {
    if (failure.kind != FailureKind::MarshalDirective) throw;
  }
  fail(FailureKind::InvalidProgram, "Non-blittable parameter types are invalid for UnmanagedCallersOnly methods.");
}

NativeSignature function_pointer_signature(const Signature& signature, Method* caller) {
  NativeSignature native{.method = caller, .suppresses_gc_transition = signature.suppresses_gc_transition};
  SignatureReader(native, Encoding::Utf8, Direction::ToNative).read(signature, 0);
  return native;
}

}  // namespace hunch::vm
