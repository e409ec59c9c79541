#pragma once

#include <mutex>
#include <string_view>
#include <unordered_map>

#include "base/arena.h"
#include "vm/objects/object.h"

namespace hunch::vm {

class World;

// Where the one string with a given text is. Exactly one member is set.
struct StringLiteral {
  Object* frozen;
  Object** cell;  // A root at a fixed address, when String.Intern saw a heap string with the text first.

  // Managed mode only.
  String* get() const { return static_cast<String*>(frozen != nullptr ? frozen : *cell); }
};

// Any thread, in any mode.
StringLiteral string_literal(World& world, std::u16string_view text);

// The table behind `ldstr` and String.Intern.
class InternedStrings {
 public:
  explicit InternedStrings(World& world) : world_(world) {}

  StringLiteral literal(std::u16string_view text);

  // These two need managed mode, and do not collect.
  String* intern(String* string);
  String* find(String* string);  // Null if its text is not interned.

 private:
  World& world_;
  std::mutex mutex_;
  Arena arena_{Arena::Placement::PreferLow};
  std::unordered_map<std::u16string_view, StringLiteral> table_;
};

}  // namespace hunch::vm
