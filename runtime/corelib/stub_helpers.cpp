// The natives of System.StubHelpers that the marshaller reaches: custom marshalers, BSTRs, and arrays passed AsAny.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "runtime/corelib/core_natives.h"
#include "runtime/reflection/handles.h"
#include "vm/contract/values.h"
#include "vm/execution/invoke.h"
#include "vm/interop/interop_services.h"
#include "vm/interop/native_layout.h"
#include "vm/loader/load_context.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

std::string_view read_text(vm::ByteReader& reader) {
  const vm::Bytes bytes = reader.take(reader.compressed());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Method* find_factory(Type* type, std::string_view name) {
  Type* marshaler_interface = this_world().find_core_type("System.Runtime.InteropServices", "ICustomMarshaler");
  Method* factory = type->try_find_method("GetInstance", 1);
  if (factory == nullptr || !factory->is_static() || factory->signature().return_type != marshaler_interface ||
      !factory->signature().parameters[0]->is_string()) {
    vm::fail(FailureKind::Application,
             fmt::format("Custom marshaler '{}' does not implement a static GetInstance method that takes a single "
                         "string parameter and returns an ICustomMarshaler.",
                         name));
  }
  return factory;
}

Object* new_custom_marshaler(Type* type, std::string_view cookie) {
  Method* factory = find_factory(type, type->full_name());
  if (Object* marshaler = vm::call<Object*>(factory, vm::new_string(cookie))) return marshaler;
  vm::fail(FailureKind::Application,
           fmt::format("A call to GetInstance() for custom marshaler '{}' returned null, which is not allowed.",
                       type->full_name()));
}

// `owner` lives in `context`.
Object* cached_marshaler(const void* owner, vm::LoadContext& context, vm::Bytes marshal_as,
                         FunctionRef<Object*()> make) {
  vm::InteropServices& interop = *this_world().interop;
  const std::pair<const void*, std::string> key(owner, std::string(marshal_as.begin(), marshal_as.end()));
  std::unique_lock lock(interop.marshalers_mutex);
  Object**& root = interop.custom_marshalers[key];
  if (root == nullptr) {
    root = context.allocate_root();
    context.on_unload([&interop, key] {
      const std::lock_guard unloading(interop.marshalers_mutex);
      interop.custom_marshalers.erase(key);
    });
  }
  if (*root == nullptr) {
    lock.unlock();
    Object* marshaler = make();
    lock.lock();
    if (*root == nullptr) *root = marshaler;
  }
  return *root;
}

// Assemblies that name a marshaler alike share it. Each remembers it too, to spare resolving the name.
void get_custom_marshaler(Method* method, Token parameter, intptr_t /*type*/, ObjectHandleOnStack result) {
  Assembly* assembly = method->module()->assembly();
  const vm::Bytes marshal_as = vm::marshal_as_blob(method->module(), parameter);
  result.set(cached_marshaler(assembly, assembly->context(), marshal_as, [&] {
    vm::ByteReader reader(marshal_as);
    reader.byte();      // UnmanagedType.CustomMarshaler.
    read_text(reader);  // A GUID and a native type's name, both unused.
    read_text(reader);
    Type* type = resolve_type_name(read_text(reader), assembly);
    return cached_marshaler(type, type->context(), marshal_as,
                            [&] { return new_custom_marshaler(type, read_text(reader)); });
  }));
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

NativeList stub_helpers_natives() {
  static const Native natives[] = {
      leaf<elements_to_managed>("MngdNativeArrayMarshaler_ConvertContentsToManaged"),
      leaf<elements_to_native>("MngdNativeArrayMarshaler_ConvertContentsToNative"),
      native<allocate_elements>("MngdNativeArrayMarshaler_ConvertSpaceToNative"),
      native<get_custom_marshaler>("StubHelpers_CreateCustomMarshaler"),
      native<set_trail_byte>("StubHelpers_SetStringTrailByte"),
      native<find_trail_byte>("System.StubHelpers.StubHelpers::TryGetStringTrailByte"),
  };
  return natives;
}

}  // namespace hunch::runtime
