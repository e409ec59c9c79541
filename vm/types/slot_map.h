#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "base/function_ref.h"
#include "vm/metadata/token.h"

namespace hunch::vm {

class LoadContext;
class Type;
struct SignatureView;

// How a definition numbers its virtual instance methods; all its instantiations agree. A method that overrides
// another by name and signature shares its slot, and any other takes a new one, after the parent's.
struct SlotMap {
  struct Entry {
    std::string_view name;
    Token method;
    uint32_t slot;
  };

  std::span<const Entry> declared;  // In the order of their tokens.
  TokenRange explicit_overrides;    // Its MethodImpl rows.
  uint32_t slot_count;
  bool has_finalizer;  // Whether it or a base class overrides Object.Finalize.

  uint32_t slot_of(Token method) const;
  Token method_in(uint32_t slot) const;  // 0 if the definition declares none there.
};

const SlotMap& slot_map(Type* definition);

// Every slot leads to the stub that fills it.
std::atomic<const void*>* make_vtable(LoadContext& context, uint32_t slot_count);

struct SlotDeclaration {
  Type* owner = nullptr;  // Null if there is none.
  const SlotMap::Entry* entry = nullptr;
};

// The virtual method of `type` or of a base class that has that name and signature and that `accepts` takes. Generic
// arguments can make several match, and then it is the one in the last slot.
SlotDeclaration find_last_slot(Type* type, std::string_view name, const SignatureView& signature,
                               FunctionRef<bool(Type*, Token)> accepts);

}  // namespace hunch::vm
