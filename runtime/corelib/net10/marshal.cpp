// What the marshaller needs of the runtime for structures, BSTRs, and arrays passed AsAny.

#include <algorithm>
#include <cstdlib>

#include "runtime/corelib/net10/natives.h"
#include "runtime/reflection/handles.h"
#include "vm/contract/values.h"
#include "vm/interop/interop_services.h"
#include "vm/interop/native_layout.h"

namespace hunch::runtime::net10 {
namespace {

namespace contract = vm::contract::net10;

// With no stub, CoreLib copies the bytes.
Bool32 find_structure_stub(intptr_t handle, Method** stub, size_t* size) {
  Type* type = Type::from_handle(handle);
  if (!vm::has_native_layout(type)) return 0;
  const vm::NativeLayout& layout = vm::native_layout(type);
  *stub = layout.is_blittable ? nullptr : vm::structure_stub(type);
  *size = layout.size;
  return 1;
}

void set_trail_byte(StringHandleOnStack string, uint8_t byte) {
  this_world().interop->trail_bytes.add(string.get(), byte);
}

bool find_trail_byte(Object* string, uint8_t* byte) {
  const std::optional<uint8_t> found = this_world().interop->trail_bytes.find(string);
  *byte = found.value_or(0);
  return found.has_value();
}

// CoreLib's MngdNativeArrayMarshaler.MarshalerState. AsAny takes only arrays of primitives.
struct ArrayState {
  uint8_t unused[36];
  int16_t element_kind;
};
static_assert(offsetof(ArrayState, element_kind) == contract::array_state_element_kind);

void allocate_elements(const ArrayState* state, HandleOnStack<Array> array, void** native) {
  const size_t size = state->element_kind == contract::boolean_element ? sizeof(Bool32) : array.get()->element_size();
  *native = std::calloc(size_t{array.get()->length} + 1, size);
  if (*native == nullptr) vm::fail(FailureKind::OutOfMemory);
}

void elements_to_native(const ArrayState* state, HandleOnStack<Array> handle, void** native) {
  Array* array = handle.get();
  if (state->element_kind == contract::boolean_element) {
    std::ranges::transform(array->span<uint8_t>(), static_cast<Bool32*>(*native), [](uint8_t b) { return b != 0; });
  } else if (state->element_kind == contract::ansi_char_element) {
    std::ranges::transform(array->span<char16_t>(), static_cast<char*>(*native),
                           [](char16_t c) { return c < 0x80 ? static_cast<char>(c) : '?'; });
  } else {
    std::memcpy(*native, array->elements(), array->length * array->element_size());
  }
}

void elements_to_managed(const ArrayState* state, HandleOnStack<Array> handle, void** native) {
  Array* array = handle.get();
  if (state->element_kind == contract::boolean_element) {
    std::ranges::transform(std::span(static_cast<Bool32*>(*native), array->length), array->elements(),
                           [](Bool32 b) { return b != 0; });
  } else if (state->element_kind == contract::ansi_char_element) {
    std::ranges::transform(std::span(static_cast<uint8_t*>(*native), array->length), array->elements<char16_t>(),
                           [](uint8_t c) { return c < 0x80 ? char16_t{c} : u'\uFFFD'; });
  } else {
    std::memcpy(array->elements(), *native, array->length * array->element_size());
  }
}

}  // namespace

NativeList marshal_natives() {
  static const Native natives[] = {
      native<find_structure_stub>("MarshalNative_TryGetStructMarshalStub"),
      leaf<elements_to_managed>("MngdNativeArrayMarshaler_ConvertContentsToManaged"),
      leaf<elements_to_native>("MngdNativeArrayMarshaler_ConvertContentsToNative"),
      native<allocate_elements>("MngdNativeArrayMarshaler_ConvertSpaceToNative"),
      native<set_trail_byte>("StubHelpers_SetStringTrailByte"),
      native<find_trail_byte>("System.StubHelpers.StubHelpers::TryGetStringTrailByte"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
