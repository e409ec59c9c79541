#include "jit/passes/eliminate_dead_stores.h"

#include <algorithm>

#include "jit/analysis/aliasing.h"
#include "jit/analysis/slot_uses.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

bool is_plain_store(const Instruction* instruction) {
  return instruction->is(Store) && !instruction->has(Flag::Volatile);
}

bool remove_overwritten(const Block* block, const Aliasing& aliasing) {
  bool changed = false;
  std::vector<Instruction*> unread;
  for (Instruction* instruction : *block) {
    if (is_plain_store(instruction)) {
      const Location location = location_of(instruction);
      std::erase_if(unread, [&](Instruction* earlier) {
        if (!location_of(earlier).is_same_as(location)) return false;
        remove(earlier);
        return changed = true;
      });
      if (unread.size() < tuning::max_unread_stores) unread.push_back(instruction);
    } else if (instruction->is(Load) && !instruction->has(Flag::Volatile)) {
      std::erase_if(unread, [&](const Instruction* store) {
        return aliasing.may_overlap(location_of(store), location_of(instruction));
      });
    } else if (instruction->has_effect(effect::reads | effect::throws | effect::collects)) {
      unread.clear();
    }
  }
  return changed;
}

bool remove_zeros_after(const Instruction* object) {
  bool changed = false;
  std::vector<Location> written;
  for (InstructionIterator it(object->next); *it && written.size() < tuning::max_unread_stores; ++it) {
    Instruction* store = *it;
    if (!store->has_effect(effect::writes)) continue;
    if (!is_plain_store(store) || store->operand(0) != object || store->index()) break;
    const Location location = location_of(store);
    const auto overlaps = [&](const Location& other) {
      return other.offset < location.offset + location.size && location.offset < other.offset + other.size;
    };
    if (store->operand(1)->is_constant() && store->operand(1)->immediate == 0 &&
        std::ranges::none_of(written, overlaps)) {
      remove(store);
      changed = true;
    } else {
      written.push_back(location);
    }
  }
  return changed;
}

bool writes_zeros(const Instruction* instruction) {
  return instruction->is(Clear) || (is_plain_store(instruction) && instruction->operand(1)->is_number() &&
                                    instruction->operand(1)->immediate == 0);
}

bool remove_first_zeros(const Graph& graph) {
  bool changed = false;
  std::vector<uint8_t> is_used(graph.slot_id_limit());
  for (Instruction* instruction : *graph.entry()) {
    const Instruction* place = writes_zeros(instruction) ? strip_offsets(instruction->operand(0)).base : nullptr;
    const Slot* slot = place && place->is(SlotAddress) ? place->slot : nullptr;
    if (slot && !slot->layout->traced.empty() && !is_used[slot->id]) {
      remove(instruction);
      changed = true;
      continue;
    }
    for (const Instruction* operand : instruction->operands()) {
      if (operand->is(SlotAddress)) is_used[operand->slot->id] = true;
    }
  }
  return changed;
}

}  // namespace

bool eliminate_dead_stores(Graph& graph) {
  const Aliasing aliasing(graph);
  bool changed = remove_first_zeros(graph);
  for (const Block* block : graph.blocks) {
    changed |= remove_overwritten(block, aliasing);
    for (const Instruction* object = block->first; object; object = object->next) {
      if (object->is(NewObject) || object->is(NewVector)) changed |= remove_zeros_after(object);
    }
  }
  return changed;
}

}  // namespace hunch::jit
