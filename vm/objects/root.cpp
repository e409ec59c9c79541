#include "vm/objects/root.h"

#include "vm/types/type.h"

namespace hunch::vm {

void RootLink::visit_chain(gc::RootVisitor& visitor) const {
  for (const RootLink* link = this; link != nullptr; link = link->previous_) {
    if (link->kind_ == Kind::Value) {
      visit_value(reinterpret_cast<Type*>(link->extent_), link->start_, visitor);
      continue;
    }
    for (void*& slot : std::span(static_cast<void**>(link->start_), link->extent_)) {
      switch (link->kind_) {
        case Kind::Interiors: visitor.visit_interior(&slot); break;
        case Kind::Pins: visitor.visit_pinned(&slot); break;
        default: visitor.visit_reference(&slot); break;
      }
    }
  }
}

void visit_value(Type* type, void* value, gc::RootVisitor& visitor) {
  if (type->is_reference_type()) return visitor.visit_reference(value);
  if (type->is_byref()) return visitor.visit_interior(value);
  if (!type->is_value_type()) return;
  auto* bytes = static_cast<uint8_t*>(value);
  for (const uint32_t offset : type->gc_map().references) visitor.visit_reference(bytes + offset);
  for (const uint32_t offset : type->gc_map().byrefs) visitor.visit_interior(bytes + offset);
}

}  // namespace hunch::vm
