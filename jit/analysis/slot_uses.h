#pragma once

#include <optional>
#include <vector>

#include "jit/ir/graph.h"

namespace hunch::jit {

// A pointer as a value and a constant distance from it.
struct Displaced {
  Instruction* base;
  int64_t offset;
};

// Looks through each Address that has no index.
inline Displaced strip_offsets(Instruction* pointer) {
  int64_t offset = 0;
  for (; pointer->is(Opcode::Address) && !pointer->index(); pointer = pointer->operand(0)) offset += pointer->immediate;
  return {pointer, offset};
}

// Whether the `index`th operand of `user` is only the place of a plain Load, Store, Copy or Clear.
bool is_direct_access(const Instruction* user, size_t index);

// The piece of `layout` that wholly holds those bytes, or null.
const vm::Piece* piece_holding(const vm::ValueLayout& layout, int64_t offset, uint32_t size);

// Whether an access is to a vector whose four lanes are floats of `layout`, as when a matrix is read by rows.
bool spans_floats(const vm::ValueLayout& layout, int64_t offset, Scalar scalar);

enum class SlotUse : uint8_t {
  Unread,    // Nothing can see what is stored in it.
  ByPieces,  // Each access is at a known place and respects the pieces of its layout.
  InMemory,
};

// The instructions of `blocks` that have a place in a slot as an operand, in order.
std::vector<Instruction*> find_slot_users(std::span<Block* const> blocks);

// How those use each slot, by its id.
std::vector<SlotUse> classify_slots(const Graph& graph, std::span<Instruction* const> users);

}  // namespace hunch::jit
