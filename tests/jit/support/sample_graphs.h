#pragma once

#include "jit/ir/parse.h"
#include "tests/jit/support/fake_vm.h"

namespace hunch::jit {

// Parses IR that may name the classes of the fake VM. Throws if the text is wrong.
std::unique_ptr<Graph> parse_sample(std::string_view text);

}  // namespace hunch::jit
