#pragma once

#include <memory>
#include <string_view>

#include "base/function_ref.h"
#include "base/result.h"
#include "jit/ir/graph.h"

namespace hunch::jit {

// Reads the text that `print` writes, with any names for values, blocks and slots, and `;` for comments. Nothing is
// folded. `find_type` returns the class of a name, or null. Strings, `typeof` and runtime data have no text to read.
Result<std::unique_ptr<Graph>> parse(std::string_view text, FunctionRef<vm::Type*(std::string_view)> find_type);

}  // namespace hunch::jit
