#include "jit/inline/await_costs.h"

#include <algorithm>

#include "jit/inline/candidates.h"
#include "vm/jit_interface/async.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool is_inside_target(const Instruction* instruction, const Guess& guess) {
  for (const InlineFrame* frame = instruction->origin.frame; frame->caller; frame = frame->caller) {
    const Origin site{frame->caller, frame->caller_il_offset};
    if (site.plain_offset() == guess.il_offset && without_stubs(site.frame->method) == guess.method &&
        without_stubs(frame->method) == guess.target)
      return true;
  }
  return false;
}

}  // namespace

void note_await_costs(const Graph& graph, std::span<Guess> guesses) {
  std::vector<Guess*> inlined;
  for (Guess& guess : guesses) {
    if (!guess.is_awaited || !guess.is_inlined) continue;
    guess.may_suspend = guess.saves_contexts = false;
    inlined.push_back(&guess);
  }
  if (inlined.empty()) return;
  const vm::Method* restorer = vm::context_restorer(inlined[0]->method->world());
  for (const Block* block : graph.blocks) {
    for (const Instruction* instruction : *block) {
      const vm::Method* callee = instruction->is(Opcode::Call) ? instruction->call->method : nullptr;
      const bool is_exit = instruction->is(Opcode::SideExit);
      const bool may_suspend = is_exit || (callee && callee->is_awaited_form());
      if (!may_suspend && callee != restorer) continue;
      for (Guess* guess : inlined) {
        if (!is_inside_target(instruction, *guess)) continue;
        guess->may_suspend |= may_suspend;
        guess->saves_contexts |=
            callee == restorer || (is_exit && guess->target->async_role() == vm::AsyncRole::Launcher);
      }
    }
  }
}

}  // namespace hunch::jit
