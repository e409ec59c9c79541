#include "jit/regalloc/liveness.h"

#include <algorithm>

#include "jit/ir/dominators.h"
#include "jit/policy/method_limits.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {
namespace {

constexpr size_t max_predecessors_searched = 32;

bool ends_with(const ArenaVector<uint32_t>& numbers, uint32_t number) {
  return !numbers.empty() && numbers[numbers.size() - 1] == number;
}

}  // namespace

// Visits (user, value) for each use in a block, in order, and then for what it hands to its successors' phis.
template <typename Visit>
void Liveness::for_each_use(const Block* block, const Visit& visit) const {
  for (Instruction* instruction : *block) {
    if (instruction->is(Opcode::Phi) || instruction->is(Opcode::CallResult)) continue;
    for (Instruction* operand : operands_of(instruction)) {
      if (!operand->is_floating()) visit(instruction, operand);
    }
  }
  for (const Edge& edge : block->successors) {
    if (!edge.target->first->is(Opcode::Phi)) continue;
    const size_t index = way_in(block, edge.target);
    for (Instruction* phi = edge.target->first; phi->is(Opcode::Phi); phi = phi->next) {
      if (!phi->operand(index)->is_floating()) visit(phi, phi->operand(index));
    }
  }
}

Liveness::Liveness(Graph& graph)
    : graph_(graph),
      values_(graph.arena.array<Value>(graph.instruction_id_limit())),
      blocks_(graph.arena.array<BlockFacts>(graph.block_id_limit())) {
  number_instructions();
  index_wide_joins();
  collect_uses();
  solve();
  find_loops();
}

void Liveness::number_instructions() {
  uint32_t position = 0;
  for (const Block* block : graph_.blocks) {
    blocks_[block->id].start = ++position;
    for (const Instruction* instruction : *block) {
      values_[instruction->id].position = ++position;
      instruction->operands();  // For `operands_of`.
    }
    blocks_[block->id].end = position;
  }
}

void Liveness::index_wide_joins() {
  for (const Block* join : graph_.blocks) {
    if (join->predecessors.size() <= max_predecessors_searched || !join->first->is(Opcode::Phi)) continue;
    for (size_t i = 0; i < join->predecessors.size(); i++) wide_ways_in_.insert({{join->predecessors[i], join}, i});
  }
}

size_t Liveness::way_in(const Block* from, const Block* to) const {
  const bool is_wide = to->predecessors.size() > max_predecessors_searched;
  return is_wide ? wide_ways_in_.at({from, to}) : to->index_of_predecessor(from);
}

void Liveness::share(Instruction* value) {
  if (of(value).shared_number != 0) return;
  values_[value->id].shared_number = shared_.size();
  shared_.push_back(value);
}

void Liveness::collect_uses() {
  const std::span<uint32_t> counts = graph_.arena.array<uint32_t>(values_.size());
  size_t total = 0;
  for (const Block* block : graph_.blocks) {
    for_each_use(block, [&](const Instruction* user, Instruction* value) {
      counts[value->id]++;
      total++;
      if (value->block != block || user->is(Opcode::Phi)) share(value);
    });
  }
  uint32_t* unused = graph_.arena.array<uint32_t>(total).data();
  for (const Block* block : graph_.blocks) {
    for_each_use(block, [&](const Instruction* user, const Instruction* used) {
      Value& value = values_[used->id];
      const uint32_t position = user->is(Opcode::Phi) ? of(block).end : of(user).position;
      uint32_t* storage = value.uses.empty() ? std::exchange(unused, unused + counts[used->id]) : value.uses.data();
      value.uses = {storage, value.uses.size() + 1};
      value.uses.back() = position;
      if (!block->is_cold) value.warm_end = position;
      const bool steers = user->is(Opcode::Phi) || user->is(Opcode::Call) || user->is(Opcode::Return);
      // A loop's own phi matters more than any before it.
      const bool is_back_edge = user->is(Opcode::Phi) && of(user).position < position && !block->is_cold;
      if (steers && (!value.steering_user || is_back_edge)) value.steering_user = user;
    });
  }
}

void Liveness::mark_live_in(const Block* block, uint32_t number) {
  ArenaVector<uint32_t>& live_in = blocks_[block->id].live_in;
  if (shared_[number]->block == block || ends_with(live_in, number)) return;
  live_in.push_back(graph_.arena, number);
  pending_.push_back(block);
}

void Liveness::mark_live_out(const Block* block, uint32_t number) {
  ArenaVector<uint32_t>& live_out = blocks_[block->id].live_out;
  if (ends_with(live_out, number)) return;
  check_limit(++live_count_, vm::limits::live_values, "live values at the ends of all its blocks");
  live_out.push_back(graph_.arena, number);
  mark_live_in(block, number);
}

// Follows each value in turn from its uses back to its definition, which costs only as much as its range is long.
void Liveness::solve() {
  if (shared_.size() == 1) return;
  struct Use {
    const Block* block;
    bool is_by_phi;
  };
  Arena& arena = graph_.arena;
  const std::span<ArenaVector<Use>> uses = arena.array<ArenaVector<Use>>(shared_.size());
  const std::span<ArenaVector<const Block*>> throwers = arena.array<ArenaVector<const Block*>>(blocks_.size());
  for (const Block* block : graph_.blocks) {
    if (block->region) throwers[block->landing_pad()->id].push_back(arena, block);
    for_each_use(block, [&](const Instruction* user, const Instruction* value) {
      if (user->is(Opcode::Phi) || value->block != block)
        uses[of(value).shared_number].push_back(arena, {block, user->is(Opcode::Phi)});
    });
  }

  for (uint32_t number = 1; number < shared_.size(); number++) {
    for (const auto [block, is_by_phi] : uses[number]) {
      if (is_by_phi) mark_live_out(block, number);
      mark_live_in(block, number);
    }
    while (!pending_.empty()) {
      const Block* block = pending_.back();
      pending_.pop_back();
      for (const Block* predecessor : block->predecessors) mark_live_out(predecessor, number);
      for (const Block* thrower : throwers[block->id]) mark_live_out(thrower, number);
    }
  }

  for (const Block* block : graph_.blocks) {
    if (block->is_landing_pad()) {
      for_each_live_in(block, [&](const Instruction* value) { values_[value->id].is_live_at_landing_pad = true; });
    }
    if (block->is_cold) continue;
    for (const uint32_t number : of(block).live_out) {
      uint32_t& warm_end = values_[shared_[number]->id].warm_end;
      warm_end = std::max(warm_end, of(block).end);
    }
  }
}

void Liveness::measure_pressure(const Block* block, uint32_t (&pressure)[2]) const {
  std::vector<const Instruction*> live;
  for_each_live_in(block, [&](const Instruction* value) { live.push_back(value); });
  for (const Instruction* instruction : *block) {
    if (instruction->type == ValueType::Void) continue;
    std::erase_if(live,
                  [&](const Instruction* value) { return !is_live_after(value, block, of(instruction).position); });
    live.push_back(instruction);
    const uint32_t floats =
        std::ranges::count_if(live, [](const Instruction* value) { return uses_float_register(value->type); });
    pressure[0] = std::max(pressure[0], static_cast<uint32_t>(live.size()) - floats);
    pressure[1] = std::max(pressure[1], floats);
  }
}

// A side path may jump back to a join that closes no cycle. If that is in a loop, so is the path.
void Liveness::find_loop_ends() {
  std::optional<Dominators> dominators;
  std::vector<BlockFacts*> loops;
  for (const Block* block : graph_.blocks) {
    for (const Edge& edge : block->successors) {
      BlockFacts& target = blocks_[edge.target->id];
      if (block->is_cold || target.start > of(block).start) continue;
      if (!dominators) dominators.emplace(graph_);
      if (dominators->position(edge.target) <= dominators->position(block)) {
        if (std::exchange(target.loop_end, of(block).end) == 0) loops.push_back(&target);
        continue;
      }
      for (BlockFacts* loop : loops) {
        if (loop->start < target.start && target.start <= loop->loop_end) loop->loop_end = of(block).end;
      }
    }
  }
}

void Liveness::find_loops() {
  // With nothing live across blocks, as is usual in tier 0, loops and calls decide nothing.
  if (shared_.size() == 1) return;
  find_loop_ends();
  std::vector<const Block*> headers;
  for (const Block* block : graph_.blocks) {
    if (block->is_cold) continue;
    std::erase_if(headers, [&](const Block* header) { return of(header).loop_end < of(block).start; });
    if (of(block).loop_end != 0) headers.push_back(block);
    if (block->weight < tuning::frequent_block_share * (headers.empty() ? 1 : headers.back()->weight)) continue;
    for (const Instruction* instruction : *block) {
      if (instruction->is(Opcode::Call)) frequent_calls_.push_back(of(instruction).position);
    }
    if (headers.empty()) continue;
    uint32_t pressure[2] = {};
    measure_pressure(block, pressure);
    for (const Block* header : headers) {
      uint32_t(&most)[2] = blocks_[header->id].loop_pressure;
      most[0] = std::max(most[0], pressure[0]);
      most[1] = std::max(most[1], pressure[1]);
    }
  }
}

uint32_t Liveness::next_use(const Instruction* value, uint32_t position) const {
  const std::span<uint32_t> uses = of(value).uses;
  const auto found = std::ranges::lower_bound(uses, position);
  return found != uses.end() ? *found : never;
}

bool Liveness::is_live_after(const Instruction* value, const Block* block, uint32_t position) const {
  const Value& facts = of(value);
  if (facts.shared_number == 0) return !facts.uses.empty() && facts.uses.back() > position;
  return std::ranges::binary_search(of(block).live_out, facts.shared_number) ||
         next_use(value, position + 1) <= of(block).end;
}

bool Liveness::has_frequent_call(uint32_t from, uint32_t to) const {
  const auto found = std::ranges::upper_bound(frequent_calls_, from);
  return found != frequent_calls_.end() && *found < to;
}

}  // namespace hunch::jit
