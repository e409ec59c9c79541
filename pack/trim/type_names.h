#pragma once

#include <vector>

#include "vm/metadata/metadata.h"
#include "vm/types/signature.h"

namespace hunch::vm {
class Module;
}

namespace hunch::pack {

// A type as reflection spells it: "Ns.Outer+Inner`1[[Argument, Assembly]][], Assembly".
struct NamedType {
  // A module that is asked for a top-level name, and that may only forward it.
  struct Lookup {
    vm::Module* module;
    vm::QualifiedName name;
  };

  vm::Type* type = nullptr;  // Null if there is none.
  std::vector<Lookup> lookups;
};

// A name without an assembly is sought in `home`, and then in CoreLib. `!0` and `!!0` stand for `generics`.
NamedType find_named_type(std::string_view text, vm::Module& home, const vm::GenericContext& generics = {});

// The module of "Name" or "Name, Version=...", or null.
vm::Module* find_named_module(std::string_view text, vm::Module& home);

}  // namespace hunch::pack
