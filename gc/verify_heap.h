#pragma once

#include <string_view>

namespace hunch::gc {

class Mutator;
struct Spaces;

// Aborts, saying `when` and what is wrong, unless every root, handle and field that refers into the heap refers to an
// object, none holds poison, and every reference from old to young is on a dirty card.
// The threads are stopped and their allocation buffers are closed.
void verify_heap(Spaces& spaces, Mutator& mutator, std::string_view when);

}  // namespace hunch::gc
