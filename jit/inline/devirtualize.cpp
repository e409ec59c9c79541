#include "jit/inline/devirtualize.h"

#include <algorithm>

#include "jit/inline/call_surgery.h"
#include "jit/inline/candidates.h"
#include "jit/ir/builder.h"
#include "jit/ir/fold.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

GuessKind kind_of(const CallSite& site) {
  if (site.kind == CallKind::Delegate) return GuessKind::Delegate;
  if (site.kind == CallKind::Indirect) return GuessKind::FunctionPointer;
  if (without_stubs(site.method)->is_generic()) return GuessKind::GenericVirtual;
  return site.method->owner()->is_interface() ? GuessKind::Interface : GuessKind::Virtual;
}

Instruction* spoil_every_other(Builder& builder, Instruction* key, uint64_t* counter) {
  Instruction* address = builder.graph.address_constant(counter);
  Instruction* count = builder.binary(Opcode::Add, builder.load(Scalar::I64, address), builder.graph.i64(1));
  builder.store(Scalar::I64, address, 0, count);
  return builder.binary(Opcode::Xor, key, builder.binary(Opcode::And, count, builder.graph.i64(1)));
}

}  // namespace

bool devirtualize(Graph& graph, Instruction* call) {
  const Instruction* pointer = call->last_operand();
  const void* key = nullptr;
  if (is_virtual(call)) {
    key = exact_class_of(call->operand(0));
  } else if (pointer->is_constant() && pointer->symbol == Symbol::Method) {
    key = pointer->method;
  }
  vm::Method* target = key ? target_for(graph, call, key) : nullptr;
  if (!target) return false;
  if (!is_virtual(call)) call->operand_count--;
  CallSite& site = graph.edit_site(call);
  site = {.kind = CallKind::Direct,
          .method = target,
          .results = site.results,
          .guess = -1,
          .frames_left = site.frames_left};
  return true;
}

std::vector<Instruction*> guard_likely_targets(Graph& graph, Instruction* call, const GuessPolicy& policy,
                                               const InlinePolicy& inline_policy, std::vector<Guess>& guesses) {
  const CallSite& site = *call->call;
  vm::TargetHistogram* histogram = histogram_of(graph, call);
  std::vector<Candidate> candidates;
  vm::read_histograms(compiled_method(call), [&] {
    candidates = choose_candidates(graph, call, *histogram);
    std::erase_if(candidates, [&](const Candidate& candidate) {
      return !inline_policy.can_afford_guess(call->block->weight * candidate.likelihood);
    });
    for (const Candidate& candidate : candidates) {
      if (is_virtual(call)) {
        vm::assume_guessed(graph.assumptions, compiled_method(call), static_cast<const vm::Type*>(candidate.key));
      } else {
        vm::assume_guessed(graph.assumptions, compiled_method(call), static_cast<const vm::Method*>(candidate.key));
      }
    }
  });
  if (candidates.empty()) return {};
  const std::span<Instruction*> operands = call->operands();
  const std::span<Instruction*> arguments = operands.first(operands.size() - (is_virtual(call) ? 0 : 1));
  Block* head = call->block;
  Block* test = graph.add_block(head->region);
  Block* first_test = test;
  Builder builder(graph);
  builder.origin = call->origin;
  builder.move_to(test);
  Instruction* true_key = is_virtual(call) ? builder.type_of(operands[0]) : operands.back();
  Instruction* key = policy.spoiling_counter ? spoil_every_other(builder, true_key, policy.spoiling_counter) : true_key;

  std::vector<InlinedReturn> ways;
  std::vector<Instruction*> direct_calls;
  float rest = 1;
  for (const Candidate& candidate : candidates) {
    Block* hit = graph.add_block(head->region);
    Block* miss = graph.add_block(head->region);
    hit->weight = head->weight * candidate.likelihood;
    Instruction* expected = graph.address_constant(candidate.key, is_virtual(call) ? Symbol::Type : Symbol::Method);
    builder.branch(Condition::Equal, key, expected, hit, miss,
                   std::min(candidate.likelihood / rest, tuning::most_certain));
    rest -= candidate.likelihood;

    builder.move_to(hit);
    const CallSite direct{.kind = CallKind::Direct,
                          .method = candidate.target,
                          .results = site.results,
                          .guess = static_cast<int32_t>(guesses.size()),
                          .frames_left = site.frames_left};
    ways.push_back({hit, builder.call(direct, arguments)});
    direct_calls.push_back(ways.back().results[0]);
    guesses.push_back({without_stubs(call->origin.frame->method), call->origin.plain_offset(), kind_of(site),
                       site.method, is_virtual(call) ? expected->class_type : nullptr, without_stubs(candidate.target),
                       candidate.likelihood, false, "the call was optimised away", histogram->is_of_argument});
    guesses.back().is_awaited = candidate.target->is_awaited_form();
    builder.move_to(miss);
  }
  builder.block()->predecessors[0]->successors[1].unseen_count =
      count_of_misses(*histogram, candidates.size(), policy.exits);
  if (policy.revisable && rest <= tuning::most_misses_watched) {
    auto* counter = vm::MethodMemory(compiled_method(call)).make<vm::MissCounter>(policy.revisable, histogram);
    builder.emit_with_immediate(Opcode::CountMiss, ValueType::Void, {true_key}, reinterpret_cast<int64_t>(counter));
  }
  CallSite fallback = site;
  fallback.is_fallback = true;
  ways.push_back({builder.block(), builder.call(fallback, operands)});
  replace_call(graph, call, ways);
  builder.move_to(head);
  builder.jump(first_test);
  return direct_calls;
}

}  // namespace hunch::jit
