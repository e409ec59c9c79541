#pragma once

#include <vector>

#include "jit/ir/graph.h"
#include "jit/policy/exit_policy.h"

namespace hunch::vm {
class LoadContext;
}

namespace hunch::jit {

// Something that a profile saw.
struct Candidate {
  const void* key;  // A Type* or a Method*.
  float likelihood;
  vm::Method* target;
};

// The histogram that best tells what `object` is when `user` runs, or null. A caller's record of what it passes beats
// the record of a callee, which all its callers share.
vm::TargetHistogram* observation_of(const Graph& graph, const Instruction* object, const Instruction* user);

// Likewise, for the receiver or the target of a call.
vm::TargetHistogram* histogram_of(const Graph& graph, const Instruction* call);

// The likeliest first, and without targets.
std::vector<Candidate> read_histogram(const vm::TargetHistogram& histogram);

// For Edge::unseen_count: null unless the histogram has seen enough, and no more targets than were guessed.
std::atomic<uint32_t>* count_of_misses(vm::TargetHistogram& histogram, size_t guess_count, ExitPolicy policy);

// What a virtual or indirect call would run for `key`, or null if that is an error.
vm::Method* target_for(Graph& graph, const Instruction* call, const void* key);

// Those that deserve a guard at `call`.
std::vector<Candidate> choose_candidates(Graph& graph, const Instruction* call, const vm::TargetHistogram& histogram);

// The program's own method behind the runtime's stubs.
vm::Method* without_stubs(vm::Method* method);

// The method whose code `instruction` is part of.
vm::Method* compiled_method(const Instruction* instruction);

inline bool is_virtual(const Instruction* call) { return call->call->kind == CallKind::Virtual; }

}  // namespace hunch::jit
