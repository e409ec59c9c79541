#include "jit/exits/cut_exits.h"

#include <algorithm>

#include "jit/analysis/slot_uses.h"
#include "jit/ir/freeze.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"
#include "jit/regalloc/liveness.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// With `stops_at_exits`, from the entry, these are the blocks that will be left.
std::vector<Block*> blocks_from(const Graph& graph, Block* start, bool stops_at_exits) {
  std::vector<uint8_t> is_reached(graph.block_id_limit());
  std::vector<Block*> blocks;
  const auto reach = [&](Block* block) {
    if (block && !std::exchange(is_reached[block->id], true)) blocks.push_back(block);
  };
  reach(start);
  for (size_t i = 0; i < blocks.size(); i++) {
    const Block* block = blocks[i];
    if (stops_at_exits && block->is_side_exit()) continue;
    for (const Edge& edge : block->successors) reach(edge.target);
    reach(block->landing_pad());
  }
  return blocks;
}

// The address of each slot that the blocks name, by its id.
std::vector<Instruction*> slots_named_in(const Graph& graph, std::span<Block* const> blocks) {
  std::vector<Instruction*> addresses(graph.slot_id_limit());
  for (const Block* block : blocks) {
    for (const Instruction* user : *block) {
      for (Instruction* operand : user->operands()) {
        if (operand->is(SlotAddress)) addresses[operand->slot->id] = operand;
      }
    }
  }
  return addresses;
}

// A call passes no vector in a register. Returns the address of a copy, from which the continuation fills its own slot.
Instruction* pass_in_copy(Graph& graph, const Exit& exit, Instruction* address) {
  Instruction* copy = graph.add_slot(*address->slot->layout);
  // The continuation starts with the exit's own block, so the copy is made in one before that.
  Builder before(graph, split_edge(graph, exit.choice.from, exit.choice.successor_index)->last);
  Builder after(graph, split_edge(graph, exit.instruction->block, 0)->last);
  for (const auto [offset, scalar] : address->slot->layout->pieces) {
    before.store(scalar, copy, offset, before.load(scalar, address, offset));
    after.store(scalar, address, offset, after.load(scalar, copy, offset));
  }
  return copy;
}

// If the code that is left lets no pointer to a slot out, its contents can move to the continuation's frame, and it may
// yet be promoted here. Any other slot stays where it is.
void pass_slots(Graph& graph, std::span<const Exit> exits) {
  const std::vector<Block*> remaining = blocks_from(graph, graph.entry(), true);
  const std::vector<Instruction*> before = slots_named_in(graph, remaining);
  const std::vector<SlotUse> uses = classify_slots(graph, find_slot_users(remaining));
  std::vector<std::vector<Instruction*>> after;
  for (const Exit& exit : exits)
    after.push_back(slots_named_in(graph, blocks_from(graph, exit.instruction->block, false)));
  const std::vector<Slot*> slots(graph.slots.begin(), graph.slots.end());
  for (size_t i = 0; i < exits.size(); i++) {
    Instruction* exit = exits[i].instruction;
    for (const Slot* slot : slots) {
      Instruction* address = before[slot->id];
      if (!address || !after[i][slot->id]) continue;
      if (uses[slot->id] != SlotUse::ByPieces || slot->layout->has_vector) {
        graph.append_operand(exit,
                             uses[slot->id] == SlotUse::ByPieces ? pass_in_copy(graph, exits[i], address) : address);
        continue;
      }
      for (const auto [offset, scalar] : slot->layout->pieces)
        graph.append_operand(exit, Builder(graph, exit).load(scalar, address, offset));
    }
  }
}

const CallSite* site_of_continuation(Graph& graph) {
  for (const Block* block : graph.blocks) {
    if (block->is_side_exit()) return block->last->previous->call;
  }
  ArenaVector<ValueType> results;
  const auto way_out = std::ranges::find(graph.blocks, Return, [](const Block* block) { return block->last->opcode; });
  if (way_out != graph.blocks.end()) {
    for (const Instruction* result : (*way_out)->last->operands()) results.push_back(graph.arena, result->type);
  }
  return graph.arena.make<CallSite>(
      CallSite{.kind = CallKind::Indirect, .results = {results.begin(), results.size()}, .guess = -1});
}

}  // namespace

Exits cut_exits(Graph& graph, std::span<const ExitChoice> choices) {
  if (choices.empty()) return {};
  std::vector<Block*> blocks;
  for (const ExitChoice& choice : choices) blocks.push_back(split_edge(graph, choice.from, choice.successor_index));

  Exits exits;
  const CallSite* site = site_of_continuation(graph);
  const Liveness liveness(graph);
  for (size_t i = 0; i < choices.size(); i++) {
    std::vector<Instruction*> live;
    liveness.for_each_live_in(blocks[i], [&](Instruction* value) { live.push_back(value); });
    if (live.size() > tuning::max_values_live_at_exit || std::ranges::any_of(live, is_vector, &Instruction::type))
      continue;
    Instruction* exit = graph.make(SideExit, ValueType::Void, live);
    exit->call = site;
    exit->immediate = std::ssize(exits.list);
    Builder(graph, blocks[i]->last).add(exit);
    exits.list.push_back({exit, choices[i], choices[i].from->successors[choices[i].successor_index].unseen_count});
  }
  if (exits.list.empty()) return {};
  pass_slots(graph, exits.list);
  exits.frozen_graph = freeze(graph);

  for (const Exit& exit : exits.list) {
    remove_edge(exit.instruction->block, 0);
    exit.instruction->next->opcode = Unreachable;
  }
  remove_unreachable_blocks(graph);
  return exits;
}

}  // namespace hunch::jit
