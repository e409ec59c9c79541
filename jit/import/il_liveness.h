#pragma once

#include <vector>

#include "base/bit_set.h"
#include "jit/import/il_summary.h"

namespace hunch::jit {

// Which of a method's arguments and locals its IL may yet read, after each call. It folds nothing, so that every
// compilation of the method gets the same answer. To take an address is to read, and no address outlives the call.
class IlLiveness {
 public:
  IlLiveness(vm::Method* method, const IlSummary& summary, Arena& arena);

  // `offset` is where a call ends, or a block starts. The variables are numbered as in the summary.
  const BitSet& live_at(uint32_t offset) const { return nodes_[node_at_[offset]].live; }

 private:
  // A run of instructions, or a try block, which leads to its handler and to the try block around it.
  struct Node {
    BitSet live;  // At its start.
    std::vector<uint32_t> successors;
    std::vector<uint32_t> stored;
    uint32_t protector;  // A node, or 0.
  };

  void find_runs();
  void scan_runs();
  void note_access(Node& node, const vm::IlInstruction& instruction);
  uint32_t node_of_try(const ClauseRange* range) const;
  void solve();

  const vm::MethodBody& body_;
  const IlSummary& summary_;
  const uint32_t argument_count_;
  Arena& arena_;
  std::vector<uint32_t> node_at_;           // By offset. 0 where no run starts.
  std::vector<Node> nodes_;                 // An unused one, one for each clause range, and then the runs.
  std::vector<const Node*> last_to_store_;  // By variable.
};

}  // namespace hunch::jit
