#pragma once

#include <optional>
#include <vector>

#include "vm/metadata/metadata_root.h"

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

struct RewrittenModule {
  std::vector<uint8_t> assembly;
  std::vector<uint8_t> symbols;  // To lie beside it, under the same name with .pdb. Empty if it had none.
};

// An assembly that has only those rows, numbered afresh, and no native code. `symbols` is its portable PDB, or empty.
RewrittenModule rewrite_module(vm::Module& module, const Selection& selection, vm::Bytes symbols,
                               std::span<const vm::MetadataRoot::Stream> further_streams);

}  // namespace hunch::pack
