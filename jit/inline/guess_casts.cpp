#include "jit/inline/guess_casts.h"

#include <optional>

#include "jit/inline/candidates.h"
#include "jit/ir/builder.h"
#include "jit/ir/class_facts.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/profile/profile.h"
#include "vm/unloading/unloader.h"

namespace hunch::jit {
namespace {

constexpr float least_likelihood = 0.7F;
constexpr float null_probability = 0.01F;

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
  builder.branch(Condition::Equal, object, null, rest, test, null_probability);
  builder.move_to(test);
  builder.branch(Condition::Equal, builder.type_of(object), graph.type_constant(type), rest, miss,
                 std::min(likelihood, most_certain));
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

}  // namespace

bool guard_likely_class(Graph& graph, Instruction* cast, ExitPolicy exits, std::vector<Guess>& guesses) {
  vm::Type* wanted = cast->class_type;
  if (cast->immediate != 0 || has_no_subtypes(wanted)) return false;
  // A profile does not keep its classes loaded.
  const vm::Unloader::Postponement postponement(*context_of_code(cast).world().unloader);
  vm::TargetHistogram* histogram = observation_of(graph, cast->operand(0), cast);
  const std::vector<Candidate> seen =
      histogram && !histogram->holds_methods ? read_histogram(*histogram) : std::vector<Candidate>();
  if (seen.empty() || seen[0].likelihood < least_likelihood) return false;

  auto* type = static_cast<vm::Type*>(const_cast<void*>(seen[0].key));
  const std::optional<bool> passes = outcome_of_cast(cast, type);
  // A cast starts by testing for the class that it names.
  if (type == wanted || !passes || (!*passes && cast->is(Opcode::CheckCast))) return false;
  if (!context_of_code(cast).can_afford_to_keep(type->context())) return false;
  context_of_code(cast).keep_alive(type->context());
  guesses.push_back({.method = without_stubs(cast->origin.frame->method),
                     .il_offset = cast->origin.il_offset,
                     .kind = GuessKind::Cast,
                     .receiver = type,
                     .likelihood = seen[0].likelihood,
                     .is_inlined = true,
                     .reason = *passes ? "the cast succeeds" : "the cast fails",
                     .is_from_caller = histogram->is_of_argument});
  add_guard(graph, cast, type, *passes, seen[0].likelihood, count_of_misses(*histogram, 1, exits));
  return true;
}

}  // namespace hunch::jit
