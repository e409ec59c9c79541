#include "jit/passes/control_flow.h"

#include "jit/passes/editing.h"

namespace hunch::jit {

bool ControlFlow::order_blocks() { return !std::exchange(is_ordered_, true) && remove_unreachable_blocks(graph_); }

const Dominators& ControlFlow::dominators() {
  if (dominators_) return *dominators_;
  return is_ordered_ ? dominators_.emplace(graph_, graph_.blocks) : dominators_.emplace(graph_);
}

const Loops& ControlFlow::loops() { return loops_ ? *loops_ : loops_.emplace(graph_, dominators()); }

void ControlFlow::note_change() {
  note_change_in_order();
  is_ordered_ = false;
}

void ControlFlow::note_change_in_order() {
  dominators_.reset();
  loops_.reset();
}

bool ControlFlow::is_current() const {
  if (!is_ordered_ && !dominators_) return true;
  const Dominators fresh(graph_);
  const auto agrees = [&](const Dominators& kept) {
    return kept.order().size() == fresh.order().size() && std::ranges::all_of(fresh.order(), [&](const Block* block) {
             return kept.is_reachable(block) && kept.parent(block) == fresh.parent(block) &&
                    kept.throwers(block).size() == fresh.throwers(block).size();
           });
  };
  return (!is_ordered_ || agrees(Dominators(graph_, graph_.blocks))) && (!dominators_ || agrees(*dominators_));
}

}  // namespace hunch::jit
