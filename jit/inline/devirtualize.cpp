#include "jit/inline/devirtualize.h"

#include <algorithm>

#include "jit/analysis/facts.h"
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

// Builds the tests that go in front of a call, each with a direct call behind it.
class GuardChain {
 public:
  GuardChain(Graph& graph, Instruction* call, std::vector<Guess>& guesses)
      : builder(graph),
        call_(call),
        head_(call->block),
        first_test_(graph.add_block(head_->region)),
        guesses_(guesses) {
    builder.origin = call->origin;
    builder.move_to(first_test_);
  }

  Builder builder;  // At the next test.

  // Returns the direct call. The branch to it is taken with `probability`.
  Instruction* add(const Relation& test, float probability, const Candidate& candidate, vm::Type* receiver) {
    const CallSite& site = *call_->call;
    Block* hit = builder.graph.add_block(head_->region);
    Block* miss = builder.graph.add_block(head_->region);
    hit->weight = head_->weight * candidate.likelihood;
    last_test_ = builder.block();
    builder.branch(test.condition, test.left, test.right, hit, miss, std::min(probability, tuning::most_certain));
    builder.move_to(hit);
    const CallSite direct{.kind = CallKind::Direct,
                          .method = candidate.target,
                          .results = site.results,
                          .guess = static_cast<int32_t>(guesses_.size()),
                          .frames_left = site.frames_left};
    ways_.push_back({hit, builder.call(direct, call_->operands().first(call_->argument_count()))});
    guesses_.push_back({.method = without_stubs(call_->origin.frame->method),
                        .il_offset = call_->origin.plain_offset(),
                        .kind = kind_of(site),
                        .declaration = site.method,
                        .receiver = receiver,
                        .target = without_stubs(candidate.target),
                        .likelihood = candidate.likelihood,
                        .reason = "the call was optimised away",
                        .is_awaited = candidate.target->is_awaited_form()});
    builder.move_to(miss);
    return ways_.back().results[0];
  }

  void count_miss(Instruction* key, const vm::MissCounter* counter) {
    builder.emit_with_immediate(Opcode::CountMiss, ValueType::Void, {key}, reinterpret_cast<int64_t>(counter));
  }

  // Ends with the real call. For `unseen_count` see Edge.
  void finish(std::atomic<uint32_t>* unseen_count) {
    if (last_test_->successors.size() > 1) last_test_->successors[1].unseen_count = unseen_count;
    CallSite fallback = *call_->call;
    fallback.is_fallback = true;
    ways_.push_back({builder.block(), builder.call(fallback, call_->operands())});
    replace_call(builder.graph, call_, ways_);
    builder.move_to(head_);
    builder.jump(first_test_);
  }

 private:
  Instruction* call_;
  Block* head_;
  Block* first_test_;
  Block* last_test_ = nullptr;
  std::vector<Guess>& guesses_;
  std::vector<InlinedReturn> ways_;
};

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

Instruction* assume_sole_target(Graph& graph, Instruction* call, std::vector<Guess>& guesses) {
  const std::optional<vm::SoleTarget> sole =
      vm::find_sole_target(compiled_method(call), without_stubs(call->call->method));
  vm::Method* target = sole ? target_for(graph, call, sole->witness) : nullptr;
  if (!target) return nullptr;
  vm::Type* sole_class = sole->is_sole_class ? sole->witness : nullptr;
  vm::TargetHistogram* histogram = histogram_of(graph, call);
  Instruction* receiver = call->operand(0);
  Instruction* assumption = graph.make(Opcode::Assume, ValueType::I32, {receiver});
  assumption->immediate = reinterpret_cast<int64_t>(sole->fact);
  assumption->class_type = sole_class;

  GuardChain chain(graph, call, guesses);
  Instruction* direct = chain.add({Condition::NotEqual, chain.builder.add(assumption), graph.i32(0)}, 1,
                                  {sole->witness, 1, target}, sole_class);
  guesses.back().is_assumed = true;
  // The method is compiled again when the fact fails, so only a running loop needs to count.
  chain.count_miss(chain.builder.type_of(receiver), nullptr);
  chain.finish(histogram && histogram->overflow_count == 0 ? &histogram->overflow_count : nullptr);
  return direct;
}

std::vector<Instruction*> guard_likely_targets(Graph& graph, Instruction* call, const GuessPolicy& policy,
                                               const InlinePolicy& inline_policy, std::vector<Guess>& guesses) {
  vm::TargetHistogram* histogram = histogram_of(graph, call);
  if (!histogram) return {};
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
  GuardChain chain(graph, call, guesses);
  Instruction* true_key = is_virtual(call) ? chain.builder.type_of(call->operand(0)) : call->last_operand();
  Instruction* key =
      policy.spoiling_counter ? spoil_every_other(chain.builder, true_key, policy.spoiling_counter) : true_key;
  std::vector<Instruction*> direct_calls;
  float rest = 1;
  for (const Candidate& candidate : candidates) {
    Instruction* expected = graph.address_constant(candidate.key, is_virtual(call) ? Symbol::Type : Symbol::Method);
    direct_calls.push_back(chain.add({Condition::Equal, key, expected}, candidate.likelihood / rest, candidate,
                                     is_virtual(call) ? expected->class_type : nullptr));
    guesses.back().is_from_caller = histogram->is_of_argument;
    rest -= candidate.likelihood;
  }
  if (rest <= tuning::most_misses_watched) {
    const vm::MethodMemory memory(compiled_method(call));
    chain.count_miss(true_key, policy.revisable ? memory.make<vm::MissCounter>(policy.revisable, histogram) : nullptr);
  }
  chain.finish(count_of_misses(*histogram, candidates.size(), policy.exits));
  return direct_calls;
}

}  // namespace hunch::jit
