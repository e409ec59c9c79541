#include <fmt/core.h>

#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/failure.h"
#include "vm/objects/allocation.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

constexpr int32_t max_rank = 32;

void require_element_type(vm::Type* element) {
  const auto refuse = [](const char* reason) { vm::fail(vm::FailureKind::NotSupported, reason); };
  if (element->is_byref()) refuse("Cannot create arrays of ByRef values.");
  if (element->is_byref_like()) refuse("Cannot create arrays of ByRef-like values.");
  if (element->contains_generic_parameters()) refuse("Cannot create arrays of open type.");
  if (element->is_void()) refuse("Arrays of System.Void are not supported.");
}

void create_instance(QCallTypeHandle handle, int32_t rank, const int32_t* lengths, const int32_t* lower_bounds,
                     Bool32 is_array_type, ObjectHandleOnStack result) {
  vm::Type* element = is_array_type != 0 ? handle.type()->element() : handle.type();
  require_element_type(element);
  if (rank > max_rank) {
    vm::fail(vm::FailureKind::TypeLoad, fmt::format("An array cannot have more than {} dimensions.", max_rank));
  }
  const size_t count = rank;
  result.set(
      vm::new_array(element->array_type(rank), {lengths, count}, {lower_bounds, lower_bounds != nullptr ? count : 0}));
}

vm::Method* element_constructor(QCallTypeHandle array_type) {
  return array_type.type()->element()->default_constructor();
}

uint32_t element_type_code(vm::Array* array) {
  return static_cast<uint32_t>(array->type->element()->underlying_element_type());
}

}  // namespace

NativeList array_natives() {
  static const Native natives[] = {
      native<create_instance>("Array_CreateInstance"),
      native<element_constructor>("Array_GetElementConstructorEntrypoint"),
      native<element_type_code>("System.Array::GetCorElementTypeOfElementType"),
  };
  return natives;
}

}  // namespace hunch::runtime
