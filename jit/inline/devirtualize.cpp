#include "jit/inline/devirtualize.h"

#include <algorithm>

#include "jit/inline/call_surgery.h"
#include "jit/ir/builder.h"
#include "jit/ir/fold.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/unloader.h"
#include "vm/profile/profile.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/world.h"

namespace hunch::jit {
namespace {

// A guard costs a compare and a branch to every call that gets past it, so each must take a fair share of those.
constexpr float least_likelihood = 0.08F;
constexpr float least_share_of_rest = 0.22F;
constexpr size_t max_guesses = 4;
// But if every target is small, guessing them all leaves no call. However unpredictable the site, a chain of guards
// costs about one misprediction, as an indirect call does.
constexpr float least_likelihood_of_small = 0.02F;
constexpr float least_coverage_by_small = 0.9F;
constexpr float least_weight_for_all = 2;
constexpr size_t max_small_size_in_bytes = 64;

struct Candidate {
  const void* key;  // A Type* or a Method*.
  float likelihood;
  vm::Method* target;
};

bool is_virtual(const Instruction* call) { return call->call->kind == CallKind::Virtual; }

// What the call would run for `key`, or null if that is an error.
vm::Method* target_for(Graph& graph, const Instruction* call, const void* key) {
  try {
    if (is_virtual(call)) {
      // Behind a cast that will fail, the receiver may be of any class.
      auto* receiver = static_cast<vm::Type*>(const_cast<void*>(key));
      vm::Method* declaration = call->call->method;
      return vm::is_assignable(receiver, declaration->owner()) ? vm::resolve_virtual(receiver, declaration) : nullptr;
    }
    auto* method = static_cast<vm::Method*>(const_cast<void*>(key));
    return fits_call(graph, call, method) ? method : nullptr;
  } catch (const vm::Failure&) {
    return nullptr;
  }
}

// The program's own method behind the runtime's stubs.
vm::Method* without_stubs(vm::Method* method) {
  while (method->stub_target()) method = method->stub_target();
  return method;
}

bool is_small(vm::Method* target) {
  vm::Method* method = without_stubs(target);
  try {
    return method->body() && method->body()->il.size() <= max_small_size_in_bytes && !method->is_no_inlining();
  } catch (const vm::Failure&) {
    return false;
  }
}

vm::LoadContext& context_of_code(const Instruction* call) {
  const InlineFrame* frame = call->origin.frame;
  while (frame->caller) frame = frame->caller;
  return frame->method->context();
}

vm::LoadContext& context_of_key(const Instruction* call, const void* key) {
  return is_virtual(call) ? static_cast<const vm::Type*>(key)->context()
                          : static_cast<const vm::Method*>(key)->context();
}

// Code keeps what it guesses loaded, and a guess must not stop a plug-in from unloading.
bool may_guess(const Instruction* call, const Candidate& candidate) {
  // What a dynamic method keeps alive is known only once its IL has been read.
  vm::Method* method = without_stubs(candidate.target);
  try {
    if (method->kind() == vm::MethodKind::Dynamic) method->body();
  } catch (const vm::Failure&) {
    return false;
  }
  return context_of_code(call).can_afford_to_keep(context_of_key(call, candidate.key));
}

// What the profile saw, the likeliest first.
std::vector<Candidate> list_candidates(Graph& graph, const Instruction* call) {
  const vm::TargetHistogram& histogram = *call->call->profile;
  std::vector<Candidate> seen;
  auto total = static_cast<float>(histogram.overflow_count.load(std::memory_order_relaxed));
  for (const vm::TargetHistogram::Entry& entry : histogram.entries) {
    const auto count = static_cast<float>(entry.count.load(std::memory_order_relaxed));
    const void* key = entry.target.load(std::memory_order_acquire);
    if (key && count > 0) seen.push_back({key, count});
    total += count;
  }
  std::ranges::sort(seen, std::greater<>(), &Candidate::likelihood);

  for (Candidate& candidate : seen) {
    candidate.likelihood /= total;
    if (candidate.likelihood >= least_likelihood_of_small) candidate.target = target_for(graph, call, candidate.key);
  }
  std::erase_if(seen, [&](const Candidate& candidate) { return !candidate.target || !may_guess(call, candidate); });
  return seen;
}

std::vector<Candidate> choose_candidates(Graph& graph, const Instruction* call) {
  std::vector<Candidate> candidates = list_candidates(graph, call);
  float coverage = 0;
  for (const Candidate& candidate : candidates) coverage += is_small(candidate.target) ? candidate.likelihood : -1;
  if (coverage >= least_coverage_by_small && call->block->weight >= least_weight_for_all) return candidates;

  size_t count = 0;
  for (float rest = 1; count < std::min(candidates.size(), max_guesses); rest -= candidates[count++].likelihood) {
    if (candidates[count].likelihood < std::max(least_likelihood, least_share_of_rest * rest)) break;
  }
  candidates.resize(count);
  return candidates;
}

GuessKind kind_of(const CallSite& site) {
  if (site.kind == CallKind::Delegate) return GuessKind::Delegate;
  if (site.kind == CallKind::Indirect) return GuessKind::FunctionPointer;
  if (site.method->is_generic()) return GuessKind::GenericVirtual;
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
  CallSite& site = edit_site(graph, call);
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
  // A profile does not keep its targets loaded.
  const vm::Unloader::Postponement postponement(*context_of_code(call).world().unloader);
  std::vector<Candidate> candidates = choose_candidates(graph, call);
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return !inline_policy.can_afford_guess(call->block->weight * candidate.likelihood);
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
  Instruction* key = is_virtual(call) ? builder.type_of(operands[0]) : operands.back();
  if (policy.miss_counter) key = spoil_every_other(builder, key, policy.miss_counter);

  std::vector<InlinedReturn> ways;
  std::vector<Instruction*> direct_calls;
  float rest = 1;
  for (const Candidate& candidate : candidates) {
    context_of_code(call).keep_alive(context_of_key(call, candidate.key));
    Block* hit = graph.add_block(head->region);
    Block* miss = graph.add_block(head->region);
    hit->weight = head->weight * candidate.likelihood;
    Instruction* expected = graph.address_constant(candidate.key, is_virtual(call) ? Symbol::Type : Symbol::Method);
    constexpr float most_certain = 0.9999F;
    builder.branch(Condition::Equal, key, expected, hit, miss, std::min(candidate.likelihood / rest, most_certain));
    rest -= candidate.likelihood;

    builder.move_to(hit);
    const CallSite direct{.kind = CallKind::Direct,
                          .method = candidate.target,
                          .results = site.results,
                          .guess = static_cast<int32_t>(guesses.size()),
                          .frames_left = site.frames_left};
    ways.push_back({hit, builder.call(direct, arguments)});
    direct_calls.push_back(ways.back().results[0]);
    guesses.push_back({without_stubs(call->origin.frame->method), call->origin.il_offset, kind_of(site), site.method,
                       is_virtual(call) ? expected->class_type : nullptr, without_stubs(candidate.target),
                       candidate.likelihood, false, "the call was optimised away"});
    builder.move_to(miss);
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
