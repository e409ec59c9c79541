#pragma once

#include <span>
#include <string_view>

#include "vm/metadata/token.h"

namespace hunch::vm {

class Type;

// How a definition numbers its virtual instance methods; all its instantiations agree. A method that overrides
// another by name and signature shares its slot, and any other takes a new one, after the parent's.
struct SlotMap {
  struct Entry {
    std::string_view name;
    Token method;
    uint32_t slot;
  };

  std::span<const Entry> declared;  // In the order of their tokens.
  uint32_t slot_count;
  bool has_finalizer;  // Whether it or a base class overrides Object.Finalize.

  uint32_t slot_of(Token method) const;
};

const SlotMap& slot_map(Type* definition);

}  // namespace hunch::vm
