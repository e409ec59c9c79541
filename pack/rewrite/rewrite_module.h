#pragma once

#include <optional>
#include <vector>

#include "vm/metadata/token.h"

namespace hunch::vm {
class Module;
struct IlBody;
}  // namespace hunch::vm

namespace hunch::pack {

// What is to remain of a module. A row that is kept refers only to rows that are kept, lists aside.
class Selection {
 public:
  virtual ~Selection() = default;

  virtual bool keeps(vm::Token row) const = 0;

  // With the module's own tokens. Nothing for a method that is to have none. `storage` may hold its IL.
  virtual std::optional<vm::IlBody> body_of(vm::Token method, std::vector<uint8_t>& storage) const = 0;
};

// The file of an assembly that has only those rows, numbered afresh, and no native code.
std::vector<uint8_t> rewrite_module(vm::Module& module, const Selection& selection);

}  // namespace hunch::pack
