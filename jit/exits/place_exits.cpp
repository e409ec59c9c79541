#include "jit/exits/place_exits.h"

#include "jit/exits/cut_exits.h"
#include "jit/inline/candidates.h"
#include "vm/code/side_exit.h"
#include "vm/loader/load_context.h"
#include "vm/types/method.h"

namespace hunch::jit {

std::vector<ExitNote> place_exits(Graph& graph, const Unit& unit, ExitPolicy policy) {
  const Exits exits = cut_exits(graph, choose_exits(graph, policy));
  if (exits.list.empty()) return {};
  vm::LoadContext& context = unit.method->context();
  const std::span<const uint8_t> frozen_graph = context.copy(exits.frozen_graph);
  std::vector<ExitNote> notes;
  for (const auto& [instruction, choice, unseen_count] : exits.list) {
    const Origin origin = instruction->origin;
    const auto* record = context.make<vm::SideExit>(nullptr, unit.method, origin.il_offset,
                                                    static_cast<uint32_t>(instruction->immediate), frozen_graph,
                                                    unseen_count, unit.entry_kind == vm::EntryKind::Method);
    instruction->immediate = reinterpret_cast<int64_t>(record);
    notes.push_back({without_stubs(origin.frame->method), origin.il_offset, choice.reason, choice.allocated});
  }
  return notes;
}

}  // namespace hunch::jit
