#pragma once

#include "jit/ir/parse.h"

namespace hunch::jit {

// A class of sample_classes.cs, `int` or `object`, or a vector of one. Null if there is none.
vm::Type* sample_class(std::string_view name);

// Parses IR that may name those classes. Throws if the text is wrong.
std::unique_ptr<Graph> parse_sample(std::string_view text);

}  // namespace hunch::jit
