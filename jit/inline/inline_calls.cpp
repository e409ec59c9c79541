#include "jit/inline/inline_calls.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "jit/inline/call_surgery.h"
#include "jit/inline/candidates.h"
#include "jit/inline/devirtualize.h"
#include "jit/inline/guess_casts.h"
#include "jit/inline/inline_policy.h"
#include "jit/passes/pipeline.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

struct WeightedCall {
  Instruction* call;
  float weight;
};

std::vector<WeightedCall> calls_in(std::span<Block* const> blocks) {
  std::vector<WeightedCall> calls;
  for (const Block* block : blocks) {
    for (Instruction* instruction : *block) {
      if (instruction->is(Opcode::Call) && instruction->call->kind < CallKind::Leaf)
        calls.push_back({instruction, block->weight});
    }
  }
  return calls;
}

class Inliner {
 public:
  Inliner(Graph& graph, const GuessPolicy& policy, std::vector<Guess>& guesses)
      : graph_(graph), policy_(policy), guesses_(guesses) {}

  // Returns whether the graph changed.
  bool run_round() {
    inline_policy_.emplace(graph_, policy_.saves_room);
    std::vector<WeightedCall> calls = calls_in(graph_.blocks);
    std::ranges::sort(calls, std::greater<>(), &WeightedCall::weight);
    changed_ = false;
    if (policy_.guesses) guess_casts();
    for (const auto [call, weight] : calls) {
      if (call->call->kind != CallKind::Direct) changed_ |= devirtualize(graph_, call);
      if (has_gained_new_receiver(call)) graph_.edit_site(call).is_settled = false;
    }
    // An operand that a call is about to yield may turn out to be known, so guessing it can wait.
    std::vector<WeightedCall> guessable;
    for (const WeightedCall& call : calls) {
      if (is_worth_guessing(call) && !awaits_inlining(call.call)) guessable.push_back(call);
    }
    for (const auto [call, weight] : calls) {
      if (call->call->kind == CallKind::Direct) consider(call, weight, false);
    }
    for (const auto [call, weight] : guessable) guess(call, weight);
    return changed_ || std::ranges::any_of(calls, [&](const WeightedCall& call) {
             return call.call->block && is_worth_guessing(call);
           });
  }

 private:
  bool is_worth_guessing(const WeightedCall& call) const {
    const CallSite& site = *call.call->call;
    return policy_.guesses && site.kind != CallKind::Direct && !site.is_fallback && !site.is_settled &&
           call.weight >= tuning::least_weight_to_guess && (may_assume(call.call) || histogram_of(graph_, call.call));
  }

  static bool has_new_receiver(const Instruction* call) {
    return call->operand_count > 0 && call->operand(0)->is(Opcode::NewObject);
  }

  // A call that was refused may since have turned out to be all that keeps an object in memory.
  bool has_gained_new_receiver(const Instruction* call) const {
    return call->call->kind == CallKind::Direct && call->call->is_settled && has_new_receiver(call) &&
           !judged_on_new_objects_.contains(call->call);
  }

  bool may_assume(const Instruction* call) const { return policy_.assumes && is_virtual(call); }

  static bool awaits_inlining(const Instruction* call) {
    const Instruction* source = call->call->kind == CallKind::Virtual ? call->operand(0) : call->last_operand();
    return may_become_known(source->is(Opcode::Load) ? source->operand(0) : source);
  }

  static bool may_become_known(const Instruction* value) {
    return value->is(Opcode::Call) && value->call->kind == CallKind::Direct && !value->call->is_settled;
  }

  void guess_casts() {
    std::vector<Instruction*> casts;
    for (const Block* block : graph_.blocks) {
      if (block->weight < tuning::least_weight_to_guess_cast || !inline_policy_->can_afford_guess(block->weight / 4))
        continue;
      for (Instruction* cast : *block) {
        if ((cast->is(Opcode::TryCast) || cast->is(Opcode::CheckCast)) && !may_become_known(cast->operand(0)))
          casts.push_back(cast);
      }
    }
    for (Instruction* cast : casts) changed_ |= guard_likely_class(graph_, cast, policy_.exits, guesses_);
  }

  void guess(Instruction* call, float weight) {
    call->block->weight = weight;
    Instruction* assumed = may_assume(call) && inline_policy_->can_afford_guess(weight)
                               ? assume_sole_target(graph_, call, guesses_)
                               : nullptr;
    const std::vector<Instruction*> direct_calls =
        assumed ? std::vector{assumed} : guard_likely_targets(graph_, call, policy_, *inline_policy_, guesses_);
    if (direct_calls.empty()) graph_.edit_site(call).is_settled = true;
    for (Instruction* direct : direct_calls) {
      changed_ = true;
      consider(direct, direct->block->weight, false);
    }
  }

  void consider(Instruction* call, float weight, bool only_if_trivial) {
    if (call->call->is_settled) return;
    const int32_t guess = call->call->guess;
    InlineVerdict verdict{false, "it cannot be loaded"};
    try {
      verdict = inline_policy_->judge(call, only_if_trivial ? 0 : weight);
      if (only_if_trivial && !verdict.is_trivial) return;
      if (guess >= 0) {
        guesses_[guess].is_inlined = verdict.inlines;
        guesses_[guess].reason = verdict.reason;
      }
      if (verdict.inlines) return inline_call(call, weight);
      if (verdict.waits) return;
    } catch (const vm::Failure&) {
      // The call will fail by itself, if it is reached.
      if (guess >= 0) guesses_[guess].is_inlined = false;
    }
    graph_.edit_site(call).is_settled = true;
    if (has_new_receiver(call)) judged_on_new_objects_.insert(call->call);
    if (verdict.never_returns && !call->has(Flag::NeverReturns)) {
      cut_after(graph_, call);
      changed_ = true;
    }
  }

  InlinedBody import_callee(const Instruction* call) {
    const InlineFrame* caller = call->origin.frame;
    const auto* frame = graph_.arena.make<InlineFrame>(call->call->method, caller, call->origin.il_offset,
                                                       caller->depth + 1, call->call->frames_left != 0);
    const size_t old_count = graph_.blocks.size();
    try {
      return import_inlined(graph_, *frame, call->operands(), call->block->region);
    } catch (const vm::Failure&) {
      graph_.blocks.resize(old_count);
      throw;
    }
  }

  void inline_call(Instruction* call, float weight) {
    const CallSite& site = *call->call;
    const size_t old_count = graph_.blocks.size();
    const InlinedBody body = import_callee(call);
    const std::span<Block* const> added = std::span(graph_.blocks).subspan(old_count);
    inline_policy_->count_added(added);
    const std::vector<WeightedCall> inner_calls = calls_in(added);

    replace_call(graph_, call, body, old_count);
    changed_ = true;

    // What a stub forwards to is as hot as the stub, and is the real target of its guess. Other calls wait for their
    // weights, unless those cannot matter.
    for (const WeightedCall& inner : inner_calls) {
      if (inner.call->call->kind != CallKind::Direct || inner.call->call->is_droppable) continue;
      const bool is_forwarded =
          site.method->source()->kind() == vm::MethodKind::Stub &&
          (!site.method->is_awaited_form() || without_stubs(inner.call->call->method) == without_stubs(site.method));
      if (is_forwarded) graph_.edit_site(inner.call).guess = site.guess;
      consider(inner.call, weight, !is_forwarded);
    }
  }

  Graph& graph_;
  const GuessPolicy& policy_;
  std::vector<Guess>& guesses_;
  std::optional<InlinePolicy> inline_policy_;  // Made anew for each round.
  std::unordered_set<const CallSite*> judged_on_new_objects_;
  bool changed_ = false;
};

}  // namespace

void inline_calls(const PassRunner& runner, const GuessPolicy& policy, std::vector<Guess>& guesses) {
  Inliner inliner(runner.graph, policy, guesses);
  int rounds_left = tuning::max_inlining_rounds;
  for (int round = 0; rounds_left > 0 && round < tuning::max_rounds_while_reshaping; round++) {
    if (!inliner.run_round() && !(finish_simplifying(runner) && inliner.run_round())) return;
    runner.report("inline_calls");
    rounds_left = std::max(rounds_left - 1, simplify_for_inlining(runner) ? tuning::rounds_after_reshaping : 0);
  }
  finish_simplifying(runner);
}

}  // namespace hunch::jit
