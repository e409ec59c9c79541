#pragma once

#include <memory>
#include <string_view>

#include "base/function_ref.h"
#include "base/result.h"
#include "jit/ir/graph.h"

namespace hunch::jit {

// Returns the class, method or field of a name, or null.
using RecordFinder = FunctionRef<void*(Symbol symbol, std::string_view name)>;

// Reads the text that `print` writes, with any names for values, blocks and slots, and `;` for comments. Nothing is
// folded. Strings, `typeof` and runtime data have no text to read.
Result<std::unique_ptr<Graph>> parse(std::string_view text, RecordFinder find);

}  // namespace hunch::jit
