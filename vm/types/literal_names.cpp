#include "vm/types/literal_names.h"

namespace hunch::vm {
namespace {

template <typename Member>
Member* remember(Type* type, LiteralName name, Member* member) {
  add_to_lookup_table(type, name.text, type->context(), reinterpret_cast<uintptr_t>(member));
  return member;
}

}  // namespace

Field* remember_field(Type* type, LiteralName name) { return remember(type, name, type->find_field(name.text)); }
Method* remember_method(Type* type, LiteralName name) { return remember(type, name, type->find_method(name.text)); }

}  // namespace hunch::vm
