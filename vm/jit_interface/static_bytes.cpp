#include "vm/jit_interface/static_bytes.h"

#include "vm/code/value_layout.h"
#include "vm/types/field.h"

namespace hunch::vm {

std::span<const uint8_t> readonly_static_bytes(Assumptions& assumptions, Field* field) {
  if (!field->is_init_only() || field->has_rva() || field->is_thread_static() ||
      !is_initialized(assumptions, field->owner())) {
    return {};
  }
  // Whoever took the field's address has loaded its type.
  const ValueLayout& layout = layout_of(field->type());
  if (!layout.traced.empty()) return {};
  assumptions.add({Assumption::Kind::StaticKeepsValue, field});
  return {static_cast<const uint8_t*>(field->static_address()), layout.size};
}

}  // namespace hunch::vm
