#pragma once

#include <string_view>

#include "jit/ir/graph.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

struct InlineVerdict {
  bool inlines;
  std::string_view reason;
  bool never_returns = false;
  bool is_trivial = false;  // The body is about as small as the call, so hotness does not matter.
  bool waits = false;       // The verdict may change once a hotter call has been inlined.
};

// Weighs direct calls: a callee's size against how often the call runs and how large the graph has grown.
class InlinePolicy {
 public:
  // Needs weights.
  explicit InlinePolicy(Graph& graph, bool saves_room = false);

  InlineVerdict judge(const Instruction* call, float weight) const;
  bool can_afford_guess(float weight) const;
  float instructions_run() const { return instructions_run_; }
  void count_added(std::span<Block* const> blocks);

 private:
  InlineVerdict judge_size(const Instruction* call, uint32_t size, float weight) const;
  const tuning::Room& room_for(float weight) const;
  bool can_afford(uint32_t size, float weight) const;
  bool frees_hot_value(const Instruction* call, uint32_t size, float weight) const;
  bool shares_variable_with_hot_call(const Instruction* call) const;
  bool runs_as_well_apart(const Instruction* call) const;
  bool keeps_hot_value_in_memory(const Instruction* argument, uint32_t size, float weight) const;
  bool has_room_for_buffers(vm::Method* callee) const;

  Graph& graph_;
  const bool saves_room_;
  size_t graph_size_ = 0;
  float instructions_run_ = 0;            // For each call of the method, leaving out its callees.
  std::vector<float> slot_weights_;       // Of all the loads and stores of each.
  std::vector<uint8_t> is_passed_often_;  // Each slot's address, to a call that may yet be inlined.
};

}  // namespace hunch::jit
