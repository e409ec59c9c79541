#pragma once

#include <cstdint>
#include <vector>

namespace hunch::vm {

class Field;
class Type;

// Where a type's instance fields go. Offsets count from the first field byte.
struct FieldLayout {
  std::vector<Field*> fields;  // Those that the type declares.
  std::vector<uint32_t> offsets;
  std::vector<uint32_t> references;  // Sorted, with the inherited ones.
  std::vector<uint32_t> byrefs;
  uint32_t size = 0;
  uint32_t room = 0;  // If more than `size`, the bytes that an object takes: C may write them while it is pinned.
  uint32_t alignment = 1;
  bool is_in_order = false;  // Whether it and its bases are sequential and hold no references.
};

// Lays out a class or a value type, giving the sizes that CoreCLR gives, since programs can see them. It loads the
// parent and the types of the fields that are structs, and leaves the types of reference fields unresolved.
FieldLayout lay_out_fields(Type* type);

// Whether it is a struct or a union of C, by its ExtendedLayoutAttribute. It counts as having an explicit layout too.
bool has_extended_layout(const Type* type);

}  // namespace hunch::vm
