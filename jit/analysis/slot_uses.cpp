#include "jit/analysis/slot_uses.h"

#include <algorithm>

namespace hunch::jit {

using enum Opcode;

namespace {

// A float and a pointer have no conversion between them.
bool can_stand_for(Scalar a, Scalar b) {
  return size_of(a) == size_of(b) && !(vm::is_float(a) && vm::is_traced(b)) && !(vm::is_traced(a) && vm::is_float(b));
}

bool is_integer(Scalar scalar) { return scalar <= Scalar::I64; }

bool fits_scalar(const vm::ValueLayout& layout, int64_t offset, Scalar scalar, bool is_load) {
  const vm::Piece* piece = piece_holding(layout, offset, size_of(scalar));
  if (!piece) return spans_floats(layout, offset, scalar);
  if (vm::is_vector(piece->scalar)) return !vm::is_traced(scalar) && (offset - piece->offset) % size_of(scalar) == 0;
  return can_stand_for(scalar, piece->scalar) || (is_load && is_integer(scalar) && is_integer(piece->scalar));
}

bool fits_block(const vm::ValueLayout& layout, int64_t offset, const Instruction* access) {
  const int64_t end = offset + access->layout->size;
  if (layout.pieces.empty() || offset < 0 || end > layout.size) return false;
  int covered = 0;
  for (const vm::Piece& piece : layout.pieces) {
    const int64_t piece_end = piece.offset + size_of(piece.scalar);
    if (piece_end <= offset || piece.offset >= end) continue;
    if (piece.offset < offset || piece_end > end) return false;
    covered++;
  }
  if (access->is(Clear)) return true;
  const std::span<const vm::Piece> moved = access->layout->pieces;
  for (const vm::Piece& piece : moved) covered -= spans_floats(layout, offset + piece.offset, piece.scalar) ? 4 : 1;
  return !moved.empty() && covered == 0 && std::all_of(moved.begin(), moved.end(), [&](const vm::Piece& piece) {
    return fits_scalar(layout, offset + piece.offset, piece.scalar, false);
  });
}

bool fits_pieces(const vm::ValueLayout& layout, int64_t offset, const Instruction* access) {
  if (access->is(Copy) || access->is(Clear)) return fits_block(layout, offset, access);
  return fits_scalar(layout, offset + access->immediate, access->scalar, access->is(Load));
}

}  // namespace

bool is_direct_access(const Instruction* user, size_t index) {
  if (user->has(Flag::Volatile)) return false;
  if (user->is(Copy) || user->is(Clear)) return true;
  return (user->is(Load) || user->is(Store)) && index == 0 && !user->index();
}

const vm::Piece* piece_holding(const vm::ValueLayout& layout, int64_t offset, uint32_t size) {
  for (const vm::Piece& piece : layout.pieces) {
    if (piece.offset <= offset && offset + size <= piece.offset + size_of(piece.scalar)) return &piece;
  }
  return nullptr;
}

bool spans_floats(const vm::ValueLayout& layout, int64_t offset, Scalar scalar) {
  if (scalar != Scalar::V128) return false;
  for (int64_t lane = offset; lane < offset + size_of(scalar); lane += sizeof(float)) {
    const vm::Piece* piece = piece_holding(layout, lane, sizeof(float));
    if (!piece || piece->scalar != Scalar::F32) return false;
  }
  return true;
}

std::vector<Instruction*> find_slot_users(std::span<Block* const> blocks) {
  std::vector<Instruction*> users;
  users.reserve(blocks.size() + 16);
  for (const Block* block : blocks) {
    for (Instruction* user : *block) {
      for (size_t i = 0; i < user->operand_count; i++) {
        if (!strip_offsets(user->operand(i)).base->is(SlotAddress)) continue;
        users.push_back(user);
        break;
      }
    }
  }
  return users;
}

std::vector<SlotUse> classify_slots(const Graph& graph, std::span<Instruction* const> users) {
  struct Seen {
    bool is_read;
    bool is_irregular;
  };
  std::vector<Seen> seen(graph.slot_id_limit());
  for (const Instruction* user : users) {
    if (user->is(Address) && !user->index()) continue;
    for (size_t i = 0; i < user->operand_count; i++) {
      const auto [base, offset] = strip_offsets(user->operand(i));
      if (!base->is(SlotAddress)) continue;
      Seen& slot = seen[base->slot->id];
      const bool is_direct = is_direct_access(user, i);
      slot.is_read |= !is_direct || user->is(Load) || i == 1;
      slot.is_irregular = slot.is_irregular || !is_direct || !fits_pieces(*base->slot->layout, offset, user);
    }
  }
  std::vector<SlotUse> uses(graph.slot_id_limit(), SlotUse::InMemory);
  for (const Slot* slot : graph.slots) {
    if (slot->is_exposed || slot->is_pinned) continue;
    const auto [is_read, is_irregular] = seen[slot->id];
    uses[slot->id] = !is_read                               ? SlotUse::Unread
                     : is_irregular || slot->is_crowded_out ? SlotUse::InMemory
                                                            : SlotUse::ByPieces;
  }
  return uses;
}

}  // namespace hunch::jit
