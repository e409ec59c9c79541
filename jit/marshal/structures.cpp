// What Marshal.StructureToPtr, PtrToStructure and DestroyStructure call for a type that is not blittable.

#include "jit/marshal/converter.h"
#include "jit/marshal/marshal.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

void convert_structure(ValueBuilder& builder, vm::Type* type, std::span<const Value> arguments) {
  using Operation = vm::StructureOperation;
  Instruction* managed = arguments[0].scalar();
  Instruction* native = arguments[1].scalar();
  Converter converter(builder, builder.origin.frame->method);
  converter.cleanup_list = arguments[3].scalar();
  const auto on = [&](Operation operation, StubBuilder::Statement statement) {
    converter.when(Condition::Equal, arguments[2].scalar(), builder.graph.i32(static_cast<int>(operation)), statement);
  };

  // A bool or a char on its own is converted as a field would be.
  const vm::NativeForm form =
      vm::native_form(type, {vm::FormSite::Kind::Field, {}, vm::Encoding::Utf8, type->context()});
  const Place whole{&form, managed, native};
  const auto destroy = [&] {
    converter.clear_fields(type, native);
    converter.zero_bytes(native, form.size);
  };
  on(Operation::ToNative, [&] {
    if (type->is_primitive()) return converter.to_native(whole);
    converter.on_exception([&] { converter.fields_to_native(type, managed, native); }, destroy);
  });
  on(Operation::ToManaged, [&] {
    if (type->is_primitive()) return converter.to_managed(whole);
    converter.fields_to_managed(type, managed, native);
  });
  on(Operation::Destroy, destroy);
}

}  // namespace hunch::jit
