#include "vm/types/suspension_point.h"

#include <algorithm>
#include <vector>

#include "base/bits.h"
#include "vm/contract/values.h"
#include "vm/loader/load_context.h"
#include "vm/types/async_methods.h"
#include "vm/types/slot_map.h"
#include "vm/types/type_factory.h"

namespace hunch::vm {

static_assert(offsetof(SuspensionPoint, resumer) == contract::net11::resume_function &&
              offsetof(SuspensionPoint, self) == contract::net11::resume_address);

const SuspensionPoint& suspension_point(Method* method, uint32_t il_offset, TypeList fields) {
  return *TypeFactory::continuation_class(method, il_offset, fields)->suspension_point();
}

// The class is made loaded. To all but the collector it is a second Continuation, which extends the first.
Type* TypeFactory::continuation_class(Method* method, uint32_t il_offset, TypeList fields) {
  constexpr uint32_t word = sizeof(void*);
  Type* base = continuation_type(method->world());
  uint32_t size = base->field_bytes();
  std::vector<uint32_t> references(base->gc_map().references.begin(), base->gc_map().references.end());
  std::vector<uint32_t> offsets;
  for (Type* field : fields) {
    size = offsets.emplace_back(align_up(size, std::min(field->alignment(), word)));
    if (field->is_reference_type()) references.push_back(size);
    if (field->is_value_type()) {
      for (const uint32_t offset : field->gc_map().references) references.push_back(size + offset);
    }
    size += field->value_size();
  }
  Method* resumer = method->stub(StubKind::Resumed);
  const uint32_t slot_count = base->vtable_size();

  LoadContext& context = owning_context(method->context(), fields);
  const auto matches = [&](const Type* type) {
    const SuspensionPoint* point = type->suspension_point_;
    return point != nullptr && point->method == method && point->il_offset == il_offset &&
           std::ranges::equal(point->fields, fields);
  };
  return context.constructed_types->intern(hash_construction(method, il_offset, fields), matches, [&] {
    Type* type = make(context, base->module_, ElementType::Class);
    auto* point = context.make<SuspensionPoint>(resumer, nullptr, method, il_offset, type, context.copy(fields),
                                                context.copy(offsets));
    type->suspension_point_ = point->self = point;
    type->token_ = base->token_;
    type->attributes_ = base->attributes_ | type_flags::is_sealed;
    type->shared_ = base->shared_;
    type->loaded_parent = base;
    type->vtable = make_vtable(context, slot_count);
    type->gc_map_.references = context.copy(references);
    type->references = context.make_reference_map(references);
    type->field_bytes_ = size;
    type->base_size = base->base_size - base->field_bytes_ + align_up(size, word);
    set_category_flags(type);
    type->flags |= method_table::contains_references;
    type->is_loaded_ = true;
    return type;
  });
}

}  // namespace hunch::vm
