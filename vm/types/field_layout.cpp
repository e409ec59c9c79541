#include "vm/types/field_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "base/bits.h"
#include "base/os_processor.h"
#include "vm/limits.h"
#include "vm/loader/module.h"
#include "vm/types/field.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

constexpr uint32_t word_size = sizeof(void*);
constexpr uint32_t max_packing = 128;
constexpr uint32_t first_word[] = {0};

// What layout needs to know of a field.
struct Item {
  uint32_t size = word_size;
  uint32_t alignment = word_size;
  GcMap pointers;
  bool is_struct = false;
  uint32_t offset = 0;
};

Item item_of(Type* owner, Field& field) {
  const ElementType code = peek_field_type(field.signature_blob());
  if (code == ElementType::Class) return {.pointers = {.references = first_word}};
  if (code == ElementType::Pointer) return {};

  Type* type = code == ElementType::ByRef ? nullptr : field.type()->underlying_type();
  if ((type == nullptr || type->is_byref_like()) && !owner->is_byref_like()) {
    fail_type_load(owner, "it is not byref-like, but has a field that is a byref or is byref-like");
  }
  if (type == nullptr) return {.pointers = {.byrefs = first_word}};
  if (type->is_reference_type()) return {.pointers = {.references = first_word}};
  if (type->is_generic_parameter()) return {};
  if (type->is_void()) fail_type_load(owner, "it has a field of type void");
  if (const PrimitiveType* primitive = find_primitive(type->element_type())) return {primitive->size, primitive->size};
  type->ensure_loaded();
  return {type->value_size(), type->alignment(), type->gc_map(), true};
}

// The alignment that the platform's ABI gives the types that mirror its own, or 0.
uint32_t abi_alignment(Type* type) {
  if (!type->module()->is_core_library()) return 0;
  if (type->is_named("System", "Int128") || type->is_named("System", "UInt128")) return 16;
  if (type->is_named("System.Numerics", "Decimal128")) return 16;
  if (type->namespace_name() != "System.Runtime.Intrinsics") return 0;
  if (type->name() == "Vector128`1") return 16;
  if (type->name() == "Vector256`1") return std::min(32U, os::widest_alignment);
  return type->name() == "Vector512`1" ? os::widest_alignment : 0;
}

bool has_declared_layout(const Type* type) {
  return (type->attributes() & (type_flags::sequential_layout | type_flags::explicit_layout)) != 0;
}

bool has_automatic_layout(Field* field) {
  Type* type = field->type();
  if (type->underlying_element_type() != ElementType::ValueType) return false;
  return !has_declared_layout(type) || std::ranges::any_of(type->instance_fields(), has_automatic_layout);
}

enum class ExtendedKind : uint8_t { Struct, Union };

ExtendedKind extended_kind(Type* type) {
  const auto value = type->module()->metadata().find_attribute(
      type->token(), {"System.Runtime.InteropServices", "ExtendedLayoutAttribute"});
  if (!value) fail_type_load(type, "its layout is extended, but no ExtendedLayoutAttribute says how");
  ByteReader reader(*value);
  reader.read<uint16_t>();  // The prolog.
  const auto kind = reader.read<uint32_t>();
  if (kind > static_cast<uint32_t>(ExtendedKind::Union)) fail_type_load(type, "its kind of extended layout is unknown");
  return static_cast<ExtendedKind>(kind);
}

uint32_t class_layout_cell(const Type* type, NumberColumn column) {
  if (type->shared() == nullptr || !has_declared_layout(type)) return 0;
  const Metadata& metadata = type->module()->metadata();
  const Token row = metadata.find(column::class_layout_parent, type->token());
  return row == 0 ? 0 : metadata.get(column, row);
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(Type* type) : type_(type) {}

  FieldLayout build() {
    inherit();
    size_t pointer_count = layout_.references.size();
    for (Field& field : type_->fields()) {
      if (field.is_static()) continue;
      layout_.fields.push_back(&field);
      items_.push_back(item_of(type_, field));
      pointer_count += items_.back().pointers.references.size() + items_.back().pointers.byrefs.size();
    }
    check_pointer_count(pointer_count);
    if (type_->is_interface() && !items_.empty()) fail_type_load(type_, "it is an interface with an instance field");

    // Nothing outside the runtime can depend on the order of fields among which are references.
    if (has_extended_layout(type_)) {
      place_as_in_c();
    } else if (type_->has_explicit_layout()) {
      place_explicitly();
    } else if ((type_->attributes() & type_flags::sequential_layout) != 0 && !has_references() && base_.is_in_order) {
      place_in_order();
    } else {
      place_by_size();
    }
    if (const uint32_t alignment = abi_alignment(type_)) layout_.alignment = alignment;
    // Its IL works at any size.
    if (type_->module()->is_core_library() && type_->is_named("System.Numerics", "Vector`1"))
      grow_to(os::variable_vector_in_bytes());
    collect_pointers();
    if (const uint32_t length = type_->inline_array_length()) repeat(length);
    return std::move(layout_);
  }

 private:
  void inherit() {
    Type* parent = type_->parent();
    if (parent == nullptr || type_->is_value_type()) return;
    layout_.size = inherited_size_ = parent->field_bytes();
    layout_.references.assign(parent->gc_map().references.begin(), parent->gc_map().references.end());
    if (parent->parent() != nullptr && has_declared_layout(type_)) base_ = lay_out_fields(parent);
  }

  bool declares_references() const {
    return std::ranges::any_of(items_, [](const Item& item) { return !item.pointers.references.empty(); });
  }

  bool has_references() const { return !layout_.references.empty() || declares_references(); }

  void grow_to(uint64_t size) {
    if (size > limits::type_size_in_bytes)
      fail_type_load(type_, fmt::format("it is larger than {} bytes", limits::type_size_in_bytes));
    layout_.size = std::max(layout_.size, static_cast<uint32_t>(size));
  }

  void check_pointer_count(size_t count) const {
    if (count > limits::references_in_type)
      fail_type_load(type_, fmt::format("it holds more than {} references", limits::references_in_type));
  }

  void place(Item& item, uint64_t offset, uint32_t alignment) {
    grow_to(offset + item.size);
    item.offset = static_cast<uint32_t>(offset);
    layout_.alignment = std::max(layout_.alignment, alignment);
  }

  void append(Item& item, uint32_t alignment) { place(item, align_up(layout_.size, alignment), alignment); }

  uint32_t packed_alignment(const Item& item) const {
    const uint32_t packing = class_layout_cell(type_, column::class_layout_packing);
    if (packing > max_packing || std::popcount(packing) > 1) fail_type_load(type_, "its packing size is invalid");
    const bool has_pointers = !item.pointers.references.empty() || !item.pointers.byrefs.empty();
    return packing == 0 || has_pointers ? item.alignment : std::min(item.alignment, packing);
  }

  // A declared size is taken as it is, even if it is not a multiple of the alignment.
  void finish_declared_layout() {
    const uint32_t declared = class_layout_cell(type_, column::class_layout_size);
    grow_to(declared != 0 ? uint64_t{inherited_size_} + declared : align_up(layout_.size, layout_.alignment));
    if (type_->is_value_type()) grow_to(1);
  }

  void place_in_order() {
    layout_.is_in_order = true;
    layout_.alignment = packed_alignment({.alignment = base_.alignment});
    for (Item& item : items_) append(item, packed_alignment(item));
    finish_declared_layout();
  }

  void place_as_in_c() {
    if (!type_->is_value_type() || type_->is_byref_like() || items_.empty() || declares_references() ||
        std::ranges::any_of(layout_.fields, has_automatic_layout))
      fail_type_load(type_, "an extended layout is for a struct with fields, none a reference or of automatic layout");
    const bool is_union = extended_kind(type_) == ExtendedKind::Union;
    layout_.is_in_order = true;
    for (Item& item : items_) place(item, is_union ? 0 : align_up(layout_.size, item.alignment), item.alignment);
    grow_to(align_up(layout_.size, layout_.alignment));
  }

  // In a derived class, .NET counts the size of the base twice. An empty sequential base counts as one byte.
  uint64_t explicit_origin() const {
    const bool has_base = !type_->is_value_type() && type_->parent() != nullptr && type_->parent()->parent() != nullptr;
    const uint32_t again = std::max(inherited_size_, has_base && base_.is_in_order ? 1U : 0U);
    return uint64_t{inherited_size_} + align_up(again, declares_references() ? word_size : 1);
  }

  void place_explicitly() {
    if (!type_->instantiation().empty()) fail_type_load(type_, "generic types cannot have explicit layout");
    const Metadata& metadata = type_->module()->metadata();
    const uint64_t origin = explicit_origin();
    for (size_t i = 0; i < items_.size(); ++i) {
      const Token row = metadata.find(column::field_layout_field, layout_.fields[i]->token());
      if (row == 0) fail_type_load(type_, fmt::format("field '{}' has no explicit offset", layout_.fields[i]->name()));
      const uint64_t offset = origin + metadata.get(column::field_layout_offset, row);
      place(items_[i], offset, packed_alignment(items_[i]));
    }
    check_pointers(&GcMap::references);
    check_pointers(&GcMap::byrefs);
    const uint32_t end = align_up(layout_.size, declares_references() ? word_size : 1);
    finish_declared_layout();
    // The fields of a further class follow the last of these, whatever size this one declares.
    if (!type_->is_value_type()) layout_.room = std::exchange(layout_.size, end);
  }

  // Every field that covers another's pointer must have a pointer of the same kind there.
  void check_pointers(std::span<const uint32_t> GcMap::* kind) const {
    std::set<uint32_t> all;
    for (const Item& item : items_) {
      for (const uint32_t offset : item.pointers.*kind) all.insert(item.offset + offset);
    }
    for (const Item& item : items_) {
      const uint32_t earliest = item.offset - std::min(item.offset, word_size - 1);
      for (auto next = all.lower_bound(earliest); next != all.end() && *next < item.offset + item.size; ++next) {
        if (*next % word_size == 0 && std::ranges::binary_search(item.pointers.*kind, *next - item.offset)) continue;
        fail_type_load(type_, fmt::format("it contains an object field at offset {} that is incorrectly aligned or "
                                          "overlapped by a non-object field",
                                          *next));
      }
    }
  }

  // References, then primitives from the largest down, then structs. Small fields first fill the parent's last word.
  void place_by_size() {
    std::vector<Item*> pending;
    for (Item& item : items_) pending.push_back(&item);
    const auto rank = [](const Item* item) {
      return item->is_struct ? 0 : item->size + (item->pointers.references.empty() ? 0 : 1);
    };
    std::ranges::sort(pending,
                      [&](const Item* a, const Item* b) { return rank(a) != rank(b) ? rank(a) > rank(b) : a < b; });
    if (type_->module()->is_core_library() && type_->is_named("System", "Delegate")) put_target_first(pending);
    while (layout_.size % word_size != 0) {
      const auto filler = std::ranges::find_if(
          pending, [&](const Item* item) { return !item->is_struct && layout_.size % item->size == 0; });
      if (filler == pending.end()) break;
      append(**filler, (*filler)->alignment);
      pending.erase(filler);
    }
    for (Item* item : pending) append(*item, item->alignment);

    if (!type_->is_value_type()) return;
    grow_to(1);
    if (layout_.size <= word_size) {
      layout_.alignment = std::bit_ceil(layout_.size);
    } else if (has_references()) {
      layout_.alignment = word_size;
    } else if (!std::ranges::all_of(items_, &Item::is_struct)) {
      layout_.alignment = std::max(layout_.alignment, word_size);
    }
    grow_to(align_up(layout_.size, layout_.alignment));
  }

  // So that a call of a delegate is the same code, whichever order its class library declares the fields in.
  void put_target_first(std::vector<Item*>& order) {
    const auto is_target = [&](const Item* item) { return layout_.fields[item - items_.data()]->name() == "_target"; };
    if (const auto target = std::ranges::find_if(order, is_target); target != order.end())
      std::rotate(order.begin(), target, target + 1);
  }

  void collect_pointers() {
    for (const Item& item : items_) {
      layout_.offsets.push_back(item.offset);
      for (const uint32_t offset : item.pointers.references) layout_.references.push_back(item.offset + offset);
      for (const uint32_t offset : item.pointers.byrefs) layout_.byrefs.push_back(item.offset + offset);
    }
    for (std::vector<uint32_t>* offsets : {&layout_.references, &layout_.byrefs}) {
      std::ranges::sort(*offsets);
      offsets->erase(std::unique(offsets->begin(), offsets->end()), offsets->end());
      if (!offsets->empty()) grow_to(align_up(layout_.size, type_->is_value_type() ? word_size : 1));
    }
  }

  void repeat(uint32_t length) {
    if (items_.size() != 1 || type_->has_explicit_layout()) {
      fail_type_load(type_, "an inline array must have exactly one field and no explicit layout");
    }
    const uint32_t stride = layout_.size;
    grow_to(uint64_t{stride} * length);
    check_pointer_count((layout_.references.size() + layout_.byrefs.size()) * length);
    for (std::vector<uint32_t>* offsets : {&layout_.references, &layout_.byrefs}) {
      const size_t per_element = offsets->size();
      for (size_t i = per_element; i < per_element * length; ++i)
        offsets->push_back((*offsets)[i - per_element] + stride);
    }
  }

  Type* type_;
  FieldLayout layout_;
  FieldLayout base_{.is_in_order = true};  // Where it matters: under a declared layout, and unless it is Object.
  std::vector<Item> items_;
  uint32_t inherited_size_ = 0;
};

}  // namespace

bool has_extended_layout(const Type* type) {
  constexpr uint32_t extended_layout = type_flags::sequential_layout | type_flags::explicit_layout;
  return (type->attributes() & extended_layout) == extended_layout;
}

FieldLayout lay_out_fields(Type* type) { return LayoutBuilder(type).build(); }

bool Type::has_declared_size() const { return class_layout_cell(this, column::class_layout_size) != 0; }

uint32_t Type::inline_array_length() const {
  if (element_type_ != ElementType::ValueType) return 0;
  const auto value =
      module_->metadata().find_attribute(token_, {"System.Runtime.CompilerServices", "InlineArrayAttribute"});
  if (!value) return 0;
  ByteReader reader(*value);
  reader.read<uint16_t>();  // The prolog.
  const auto length = reader.read<int32_t>();
  if (length <= 0) fail_type_load(definition_, "the length of an inline array must be greater than 0");
  return length;
}

}  // namespace hunch::vm
