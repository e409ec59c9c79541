#include "jit/inline/guess_casts.h"

#include <optional>

#include "jit/inline/candidates.h"
#include "jit/ir/builder.h"
#include "jit/ir/class_facts.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/profiles.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

void add_guard(Graph& graph, Instruction* cast, vm::Type* type, bool passes, float likelihood,
               std::atomic<uint32_t>* unseen_count) {
  Instruction* object = cast->operand(0);
  Instruction* null = graph.zero(ValueType::Ref);
  Block* head = cast->block;
  Block* rest = graph.split_after(cast);
  Block* test = graph.add_block(head->region);
  Block* miss = graph.add_block(head->region);
  Builder builder(graph);
  builder.origin = cast->origin;
  builder.move_to(head);
  builder.branch(Condition::Equal, object, null, rest, test, tuning::cast_null_probability);
  builder.move_to(test);
  builder.branch(Condition::Equal, builder.type_of(object), graph.type_constant(type), rest, miss,
                 std::min(likelihood, tuning::most_certain));
  test->successors[1].unseen_count = unseen_count;

  Instruction* fallback = graph.clone(cast);
  fallback->immediate = 1;
  miss->insert(fallback, nullptr);
  builder.move_to(miss);
  builder.jump(rest);
  if (cast->is(Opcode::CheckCast)) return remove(cast);
  Instruction* result = graph.make(Opcode::Phi, ValueType::Ref, {null, passes ? object : null, fallback});
  result->origin = cast->origin;
  rest->insert(result, rest->first);
  replace(cast, result);
}

struct LikelyClass {
  vm::Type* type;
  float likelihood;
  bool passes;
};

std::optional<LikelyClass> choose_class(Graph& graph, const Instruction* cast, const vm::TargetHistogram& histogram) {
  const std::vector<Candidate> seen = read_histogram(histogram);
  if (seen.empty() || seen[0].likelihood < tuning::least_cast_likelihood) return {};
  auto* type = static_cast<vm::Type*>(const_cast<void*>(seen[0].key));
  const std::optional<bool> passes = outcome_of_cast(cast, type);
  // A cast starts by testing for the class that it names.
  if (type == cast->class_type || !passes || (!*passes && cast->is(Opcode::CheckCast))) return {};
  if (!vm::can_keep_loaded(compiled_method(cast), type->context())) return {};
  vm::assume_guessed(graph.assumptions, compiled_method(cast), type);
  return LikelyClass{type, seen[0].likelihood, *passes};
}

}  // namespace

bool guard_likely_class(Graph& graph, Instruction* cast, ExitPolicy exits, std::vector<Guess>& guesses) {
  if (cast->immediate != 0 || has_no_subtypes(cast->class_type)) return false;
  vm::TargetHistogram* histogram = observation_of(graph, cast->operand(0), cast);
  if (!histogram || histogram->holds_methods) return false;
  std::optional<LikelyClass> likely;
  vm::read_histograms(compiled_method(cast), [&] { likely = choose_class(graph, cast, *histogram); });
  if (!likely) return false;
  const auto [type, likelihood, passes] = *likely;
  guesses.push_back({.method = without_stubs(cast->origin.frame->method),
                     .il_offset = cast->origin.il_offset,
                     .kind = GuessKind::Cast,
                     .receiver = type,
                     .likelihood = likelihood,
                     .is_inlined = true,
                     .reason = passes ? "the cast succeeds" : "the cast fails",
                     .is_from_caller = histogram->is_of_argument});
  add_guard(graph, cast, type, passes, likelihood, count_of_misses(*histogram, 1, exits));
  return true;
}

}  // namespace hunch::jit
