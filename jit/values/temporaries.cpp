#include "jit/values/temporaries.h"

#include <algorithm>

namespace hunch::jit {
namespace {

// Not by address, so that a frame is the same for all reference instantiations.
bool takes_same_room(const vm::ValueLayout& a, const vm::ValueLayout& b) {
  return a.size == b.size && a.alignment == b.alignment &&
         std::ranges::equal(a.traced, b.traced,
                            [](vm::Piece x, vm::Piece y) { return x.offset == y.offset && x.scalar == y.scalar; });
}

}  // namespace

Instruction* Temporaries::take(Graph& graph, const vm::ValueLayout& layout) {
  Instruction** found = std::find_if(addresses_ + in_use_, addresses_ + count_, [&](const Instruction* address) {
    return takes_same_room(*address->slot->layout, layout);
  });
  if (found == addresses_ + count_) {
    if (in_use_ == capacity) return graph.add_slot(layout);
    if (count_ < capacity) count_++;
    *(found = addresses_ + count_ - 1) = graph.add_slot(layout);
  }
  std::swap(*found, addresses_[in_use_]);
  return addresses_[in_use_++];
}

void Temporaries::free_unless(FunctionRef<bool(const Instruction*)> is_still_needed) {
  in_use_ = std::partition(addresses_, addresses_ + in_use_, is_still_needed) - addresses_;
}

void Temporaries::retire() {
  count_ = std::shift_left(addresses_, addresses_ + count_, static_cast<ptrdiff_t>(in_use_)) - addresses_;
  in_use_ = 0;
}

}  // namespace hunch::jit
