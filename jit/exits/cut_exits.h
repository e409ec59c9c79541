#pragma once

#include "jit/exits/choose_exits.h"

// A side exit carries SSA values, not IL state, so nothing has to be prepared for one: any edge of the inlined graph
// can become an exit, at no cost to the methods that have none.
//
//   1. The edge gets a block with a SideExit, whose operands are all that is live there.
//   2. The whole graph is frozen.
//   3. The way on from each SideExit is cut, and the paths behind it go.
//
// The continuation is the frozen graph, entered at one of those blocks: see resume_at_exit.h.
namespace hunch::jit {

struct Exit {
  Instruction* instruction;  // Its immediate is its number.
  ExitChoice choice;
  std::atomic<uint32_t>* unseen_count;
};

struct Exits {
  std::vector<Exit> list;
  std::vector<uint8_t> frozen_graph;
};

// Passes over a choice where a vector is live, or too many values.
Exits cut_exits(Graph& graph, std::span<const ExitChoice> choices);

}  // namespace hunch::jit
