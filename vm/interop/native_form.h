#pragma once

#include <cstdint>
#include <optional>

#include "vm/metadata/byte_reader.h"

// The marshaller's rules: what a managed type, with its [MarshalAs], becomes in C. The JIT turns a form into code.
namespace hunch::vm {

class LoadContext;
class Type;

enum class Conversion : uint8_t {
  Copy,  // It is blittable: the managed bytes are the native ones.
  Boolean,
  AnsiChar,
  Date,      // A DateTime, as a double.
  Currency,  // A decimal, as ten-thousandths.
  Struct,    // Field by field: see NativeLayout.

  // Objects that lie inside a native struct.
  InlineString,
  InlineArray,
  InlineClass,

  // Pointers to memory from malloc, which whoever receives them frees.
  String,
  StructPointer,
  // The same, but native code can change these objects in place.
  StringBuilder,
  Array,
  ClassPointer,

  Delegate,
  SafeHandle,
  CriticalHandle,
  Custom,  // Through an ICustomMarshaler.

  // Only as parameters by value, from managed code.
  HandleRef,
  ArrayWithOffset,
  AsAny,
};

// On Linux, "ANSI" means UTF-8.
enum class Encoding : uint8_t { Utf8, Utf16, Bstr, AnsiBstr };

struct NativeForm {
  Conversion conversion;
  Type* type;
  uint32_t size = sizeof(void*);
  uint32_t alignment = sizeof(void*);
  Encoding encoding = Encoding::Utf8;
  const NativeForm* element = nullptr;
  uint32_t count = 0;                       // SizeConst.
  std::optional<uint32_t> count_parameter;  // SizeParamIndex. Its value is added to `count`.

  bool is(Conversion other) const { return conversion == other; }
  bool has_contents() const {
    return conversion >= Conversion::StringBuilder && conversion <= Conversion::ClassPointer;
  }
};

// Where a value appears.
struct FormSite {
  enum class Kind : uint8_t { Parameter, Field, Element };

  Kind kind;
  Bytes marshal_as;  // The FieldMarshal blob, if there is one.
  Encoding char_set;
  LoadContext& context;  // For the forms of elements.
  int depth = 0;         // How many layouts are waiting for this form.
};

// Fails with MarshalDirective, whose message gives only the reason, or as `native_layout` does.
NativeForm native_form(Type* type, const FormSite& site);

}  // namespace hunch::vm
