#include "jit/exits/place_exits.h"

#include <algorithm>

#include "jit/exits/cut_exits.h"
#include "jit/inline/candidates.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool lies_in_clause(vm::Method* method, uint32_t il_offset) {
  const vm::MethodBody* body = method->async_role() != vm::AsyncRole::Launcher ? method->body() : nullptr;
  return body && std::ranges::any_of(body->clauses, [&](const vm::ExceptionClause& clause) {
           return (il_offset >= clause.try_start && il_offset < clause.try_end) ||
                  (il_offset >= clause.handler_start && il_offset < clause.handler_end);
         });
}

// Whether giving up at the end of `block` would skip a handler, or the rest of one.
bool is_near_handlers(const Block* block) {
  uint32_t il_offset = block->last->origin.il_offset;
  for (const InlineFrame* frame = block->last->origin.frame; frame; frame = frame->caller) {
    if (frame->method->is_synchronized() || lies_in_clause(frame->method, il_offset)) return true;
    il_offset = frame->caller_il_offset;
  }
  // Those of an awaited form that are not in its IL only restore contexts, or catch and throw again.
  for (const Region* region = block->region; region; region = region->landing_pad->region) {
    if (!region->landing_pad->first->origin.frame->method->is_awaited_form()) return true;
  }
  return false;
}

}  // namespace

std::vector<ExitNote> place_exits(Graph& graph, const Unit& unit, ExitPolicy policy) {
  std::vector<ExitChoice> choices = choose_exits(graph, policy);
  // An image holds no continuations.
  if (graph.is_relocatable)
    std::erase_if(choices, [](const ExitChoice& choice) { return is_near_handlers(choice.from); });
  const Exits exits = cut_exits(graph, choices);
  if (exits.list.empty()) return {};
  const vm::MethodMemory memory(unit.method);
  const std::span<const uint8_t> frozen_graph = memory.copy(exits.frozen_graph);
  std::vector<ExitNote> notes;
  for (const auto& [instruction, choice, unseen_count] : exits.list) {
    const Origin origin{instruction->origin.frame, instruction->origin.plain_offset()};
    auto* record =
        memory.make<vm::SideExit>(nullptr, unit.method, origin.il_offset, static_cast<uint32_t>(instruction->immediate),
                                  frozen_graph, unseen_count, unit.entry_kind == vm::EntryKind::Method);
    instruction->immediate = reinterpret_cast<int64_t>(record);
    notes.push_back({without_stubs(origin.frame->method), origin.il_offset, choice.reason, choice.allocated, record,
                     is_near_handlers(choice.from)});
  }
  return notes;
}

}  // namespace hunch::jit
