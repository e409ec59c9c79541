#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "base/arena.h"
#include "gc/contract.h"
#include "vm/objects/object.h"

namespace hunch::vm {

class LoadContext;
class World;

// Where the one string with a given text is. Exactly one member is set.
struct StringLiteral {
  Object* frozen;
  Object** cell;  // A root at a fixed address, when String.Intern saw a heap string with the text first.

  // Managed mode only.
  String* get() const { return static_cast<String*>(frozen != nullptr ? frozen : *cell); }
};

// The string lasts at least as long as `user`. Any thread, in any mode.
StringLiteral string_literal(LoadContext& user, std::u16string_view text);

// The table behind `ldstr` and String.Intern.
class InternedStrings {
 public:
  explicit InternedStrings(World& world) : world_(world) {}

  StringLiteral literal(std::u16string_view text, LoadContext& user);

  // These two need managed mode, and may collect. What they return stays interned for good.
  String* intern(String* string);
  String* find(String* string);  // Null if its text is not interned.

  // The world is stopped.
  void free_unreached();

 private:
  // A literal that only collectible contexts use is an annex of its own, which each of them holds. So it can outlive
  // them without keeping them loaded.
  struct MortalLiteral : gc::Annex {
    std::vector<uint64_t> memory;
    std::unordered_set<const LoadContext*> users;
  };

  // These hash, compare and copy in native mode, so that no collection waits for a long text.
  std::optional<StringLiteral> look_up(std::u16string_view text);
  StringLiteral add(std::u16string_view text, Object** cell);

  void* allocate_mortal(size_t size_in_bytes);
  void hold(const Object* string, LoadContext& user);

  World& world_;
  std::mutex mutex_;
  Arena arena_{Arena::Placement::PreferLow};
  std::unordered_map<std::u16string_view, StringLiteral> table_;
  std::unordered_map<const Object*, std::unique_ptr<MortalLiteral>> mortals_;
};

}  // namespace hunch::vm
