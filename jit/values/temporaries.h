#pragma once

#include "base/function_ref.h"
#include "jit/ir/graph.h"

namespace hunch::jit {

// The slots in which tier 0 holds the large structs that are on the evaluation stack. They are used again, so that a
// frame grows with the depth of that stack and not with the method's length.
class Temporaries {
 public:
  // Returns the address of a slot that is not in use.
  Instruction* take(Graph& graph, const vm::ValueLayout& layout);

  bool is_any_in_use() const { return in_use_ != 0; }
  void free_unless(FunctionRef<bool(const Instruction* address)> is_still_needed);

  // Those in use are never given out again, as when they go on to a block that will be imported later.
  void retire();

 private:
  static constexpr size_t capacity = 32;

  Instruction* addresses_[capacity];  // Those in use come first.
  size_t in_use_ = 0;
  size_t count_ = 0;
};

}  // namespace hunch::jit
