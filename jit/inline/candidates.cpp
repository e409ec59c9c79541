#include "jit/inline/candidates.h"

#include <algorithm>

#include "jit/inline/call_surgery.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/async.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool is_small(vm::Method* target) {
  vm::Method* method = without_stubs(target);
  try {
    return method->body() && method->body()->il.size() <= tuning::max_small_target_size_in_bytes &&
           !method->is_no_inlining();
  } catch (const vm::Failure&) {
    return false;
  }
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
  return vm::can_keep_loaded(compiled_method(call), context_of_key(call, candidate.key));
}

}  // namespace

vm::TargetHistogram* observation_of(const Graph& graph, const Instruction* object, const Instruction* user) {
  // Callers were imported first.
  for (const Observation& seen : graph.observations) {
    if (seen.object->resolved() != object) continue;
    const bool is_here = seen.origin.frame == user->origin.frame && seen.origin.il_offset == user->origin.il_offset;
    const bool is_passed_down = seen.histogram->is_of_argument && seen.origin.frame->depth < user->origin.frame->depth;
    if (seen.histogram->is_of_argument ? is_passed_down : is_here) return seen.histogram;
  }
  return nullptr;
}

vm::TargetHistogram* histogram_of(const Graph& graph, const Instruction* call) {
  const Instruction* pointer = call->last_operand();
  const bool is_delegate = call->call->kind == CallKind::Delegate && pointer->is(Opcode::Load);
  if (!is_delegate && !is_virtual(call)) return call->call->profile;
  vm::TargetHistogram* passed = observation_of(graph, (is_delegate ? pointer : call)->operand(0), call);
  return passed && passed->holds_methods == is_delegate ? passed : call->call->profile;
}

std::vector<Candidate> read_histogram(const vm::TargetHistogram& histogram) {
  std::vector<Candidate> seen;
  auto total = static_cast<float>(histogram.overflow_count.load(std::memory_order_relaxed));
  for (const vm::TargetHistogram::Entry& entry : histogram.entries) {
    const auto count = static_cast<float>(entry.count.load(std::memory_order_relaxed));
    const void* key = entry.target.load(std::memory_order_acquire);
    if (key && count > 0) seen.push_back({key, count});
    total += count;
  }
  std::ranges::sort(seen, std::greater<>(), &Candidate::likelihood);
  for (Candidate& candidate : seen) candidate.likelihood /= total;
  return seen;
}

std::atomic<uint32_t>* count_of_misses(vm::TargetHistogram& histogram, size_t guess_count, ExitPolicy policy) {
  const uint32_t least_calls = policy == ExitPolicy::Proven ? 50 : 1;
  uint64_t calls = 0;
  size_t targets = histogram.overflow_count.load(std::memory_order_relaxed);
  for (const vm::TargetHistogram::Entry& entry : histogram.entries) {
    const uint32_t count = entry.count.load(std::memory_order_relaxed);
    calls += count;
    targets += count != 0 ? 1 : 0;
  }
  const bool has_never_missed = calls >= least_calls && targets == guess_count;
  return has_never_missed || policy == ExitPolicy::All ? &histogram.overflow_count : nullptr;
}

vm::Method* target_for(Graph& graph, const Instruction* call, const void* key) {
  void* record = const_cast<void*>(key);
  vm::Method* target = is_virtual(call) ? vm::virtual_target(static_cast<vm::Type*>(record), call->call->method)
                                        : static_cast<vm::Method*>(record);
  try {
    if (call->call->kind == CallKind::Delegate && call->call->method->is_awaited_form())
      target = vm::awaited_target(call->call->method, target);
    // A malformed image may override a method with one of another signature.
    return target && fits_call(graph, call, target) ? target : nullptr;
  } catch (const vm::Failure&) {
    return nullptr;
  }
}

std::vector<Candidate> choose_candidates(Graph& graph, const Instruction* call, const vm::TargetHistogram& histogram) {
  std::vector<Candidate> candidates = read_histogram(histogram);
  for (Candidate& candidate : candidates) {
    if (candidate.likelihood >= tuning::least_likelihood_of_small)
      candidate.target = target_for(graph, call, candidate.key);
  }
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return !candidate.target || !may_guess(call, candidate); });

  float coverage = 0;
  for (const Candidate& candidate : candidates) coverage += is_small(candidate.target) ? candidate.likelihood : -1;
  if (coverage >= tuning::least_coverage_by_small && call->block->weight >= tuning::least_weight_to_guess_all)
    return candidates;

  size_t count = 0;
  for (float rest = 1; count < std::min(candidates.size(), tuning::max_guesses);
       rest -= candidates[count++].likelihood) {
    if (candidates[count].likelihood < std::max(tuning::least_guess_likelihood, tuning::least_share_of_rest * rest))
      break;
  }
  candidates.resize(count);
  return candidates;
}

vm::Method* without_stubs(vm::Method* method) {
  while (method->stub_target()) method = method->stub_target();
  return method;
}

vm::Method* compiled_method(const Instruction* instruction) {
  const InlineFrame* frame = instruction->origin.frame;
  while (frame->caller) frame = frame->caller;
  return frame->method;
}

}  // namespace hunch::jit
