#include "jit/intrinsics/families.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/premises.h"

namespace hunch::jit {

// Marshal's methods for structures end here on .NET 11. The IL is right for a T whose bytes need only be copied.
Expansion expand_layout_marshaler(const IntrinsicCall& call) {
  using enum vm::StructureOperation;
  vm::note_unrepeatable();
  vm::Type* type = call.method->owner()->instantiation()[0];
  if (type->contains_generic_parameters() || !vm::has_native_layout(type)) return std::nullopt;
  const vm::NativeLayout& layout = vm::native_layout(type);
  if (layout.is_blittable) return std::nullopt;

  ValueBuilder& builder = call.builder;
  const vm::StructureOperation operation = call.name == "Free"               ? Destroy
                                           : call.name == "ConvertToManaged" ? ToManaged
                                                                             : ToNative;
  if (operation == ToNative) fill_bytes(builder, call[1], call.graph.i32(0), call.graph.i64(layout.size));
  Instruction* fields = operation == Destroy ? call.graph.i64(0) : builder.address(call[0], vm::offsets::object_data);
  const Value arguments[] = {fields, call[1], call.graph.i32(static_cast<int>(operation)), call[2]};
  return builder.call_method(vm::structure_stub(type), arguments);
}

}  // namespace hunch::jit
