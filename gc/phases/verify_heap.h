#pragma once

#include <string_view>

namespace hunch::gc {

class Defragmenter;
class Marker;
class Mutator;
struct Spaces;

// The work that goes on between pauses, if any.
struct WorkInProgress {
  const Marker* marker;
  const Defragmenter* defragmenter;
};

// Aborts, saying `when` and what is wrong, unless:
// - Every root, handle and field that refers into the heap refers to an object, and none holds poison.
// - Every reference from old to young is on a dirty card.
// - Every reference from a scanned object to an unmarked one is on a changed card.
// - Every reference to an object that is to be moved is on a card that will be updated.
//
// The threads are stopped and their allocation buffers are closed.
void verify_heap(Spaces& spaces, Mutator& mutator, WorkInProgress work, std::string_view when);

}  // namespace hunch::gc
