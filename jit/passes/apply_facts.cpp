#include "jit/passes/apply_facts.h"

#include "jit/analysis/facts.h"
#include "jit/analysis/induction.h"
#include "jit/ir/class_facts.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/editing.h"

namespace hunch::jit {

using enum Opcode;

namespace {

class FactApplier {
 public:
  FactApplier(Graph& graph, const Dominators& dominators) : graph_(graph), dominators_(dominators), facts_(graph) {}

  bool run() {
    std::vector<size_t> scopes;
    scopes.reserve(dominators_.order().size());
    dominators_.walk(
        [&](Block* block) {
          scopes.push_back(facts_.size());
          visit(block);
        },
        [&](Block*) {
          facts_.forget_after(scopes.back());
          scopes.pop_back();
        });
    return changed_;
  }

 private:
  void learn(const std::optional<Relation>& relation) {
    if (relation) facts_.add(*relation);
  }

  void visit(Block* block) {
    if (block->predecessors.size() == 1) learn(relation_on_edge(block->predecessors[0], block));
    for (Instruction* instruction : *block) {
      if (instruction->is(Phi)) {
        learn_induction(instruction);
        continue;
      }
      if (substitute_constants(instruction)) changed_ = true;
      if (changed_) fold(graph_, instruction);
      if (instruction->block && apply(instruction)) {
        changed_ = true;
        fold(graph_, instruction);
      }
      if (instruction->block) learn(relation_after(graph_, instruction));
    }
    for (const Edge& edge : block->successors) count_non_null_inputs(block, edge.target);
  }

  void learn_induction(Instruction* phi) {
    const std::optional<Induction> induction = induction_of(phi);
    if (induction && never_wraps(*induction, dominators_))
      facts_.add({induction->step > 0 ? Condition::GreaterEqual : Condition::LessEqual, phi, induction->start});
  }

  bool is_not_null(Instruction* pointer) {
    return is_never_null(pointer) || facts_.decide({Condition::NotEqual, pointer, graph_.zero(pointer->type)}) == true;
  }

  // A phi is never null if each of its inputs is known not to be, on its own edge.
  void count_non_null_inputs(const Block* from, const Block* join) {
    const auto is_in_doubt = [](const Instruction* phi) { return is_traced(phi->type) && !phi->has(Flag::NotNull); };
    Instruction* phi = join->first;
    while (phi->is(Phi) && !is_in_doubt(phi)) phi = phi->next;
    if (!phi->is(Phi)) return;
    const size_t scope = facts_.size();
    const size_t index = join->index_of_predecessor(from);
    learn(relation_on_edge(from, join));
    for (; phi->is(Phi); phi = phi->next) {
      if (!is_in_doubt(phi) || !is_not_null(phi->operand(index))) continue;
      if (non_null_inputs_.size() <= phi->id) non_null_inputs_.resize(graph_.instruction_id_limit());
      if (++non_null_inputs_[phi->id] < phi->operand_count) continue;
      phi->set(Flag::NotNull);
      changed_ = true;
    }
    facts_.forget_after(scope);
  }

  bool substitute_constants(const Instruction* instruction) const {
    if (instruction->is(CallResult)) return false;
    bool changed = false;
    for (Instruction*& operand : instruction->operands()) {
      if (Instruction* constant = facts_.constant_for(operand)) {
        operand = constant;
        changed = true;
      }
    }
    return changed;
  }

  bool apply(Instruction* instruction) {
    switch (instruction->opcode) {
      case NullCheck: return remove_if(is_not_null(instruction->operand(0)), instruction);
      case BoundsCheck: return remove_if(facts_.decide(*relation_after(graph_, instruction)) == true, instruction);
      case Compare:
      case Select:
      case ThrowIf:
      case Branch: return apply_to_comparison(instruction);
      case Widen:
        if (instruction->has(Flag::Unsigned) || facts_.range(instruction->operand(0)).least < 0) return false;
        instruction->set(Flag::Unsigned);
        return true;
      case Div:
      case Rem: return drop_sign(instruction);
      case Narrow:
        if (!range_of(instruction->scalar).contains(facts_.range(instruction->operand(0)))) return false;
        replace(instruction, instruction->operand(0));
        return true;
      case TypeOf:
      case Assume: return apply_to_class(instruction);
      case TryCast:
      case CheckCast:
      case CheckUnbox: return apply_to_cast(instruction);
      default: return false;
    }
  }

  bool drop_sign(Instruction* division) const {
    if (is_float(division->type) || division->has(Flag::Unsigned) || facts_.range(division->operand(1)).least < 0 ||
        facts_.range(division->operand(0)).least < 0)
      return false;
    division->set(Flag::Unsigned);
    return true;
  }

  static bool remove_if(bool is_needless, Instruction* check) {
    if (is_needless) remove(check);
    return is_needless;
  }

  bool apply_to_comparison(Instruction* comparison) {
    if (comparison->operand(0)->is_constant()) return false;
    const std::optional<bool> outcome =
        facts_.decide({comparison->condition, comparison->operand(0), comparison->operand(1)});
    if (outcome) settle(graph_, comparison, *outcome);
    return outcome.has_value();
  }

  bool apply_to_class(Instruction* test) {
    vm::Type* type = facts_.exact_class(test->operand(0));
    // The real call would not learn the class, so a fact about a method stays.
    if (!type || (test->is(Assume) && !test->class_type)) return false;
    replace(test, test->is(TypeOf) ? graph_.type_constant(type) : graph_.i32(type == test->class_type ? 1 : 0));
    return true;
  }

  bool apply_to_cast(Instruction* cast) {
    vm::Type* type = facts_.exact_class(cast->operand(0));
    const std::optional<bool> passes = type ? outcome_of_cast(cast, type) : std::nullopt;
    if (!passes || (!*passes && !cast->is(TryCast))) return false;
    replace(cast, *passes ? cast->operand(0) : graph_.zero(ValueType::Ref));
    return true;
  }

  Graph& graph_;
  const Dominators& dominators_;
  Facts facts_;
  std::vector<uint32_t> non_null_inputs_;
  bool changed_ = false;
};

}  // namespace

bool apply_facts(Graph& graph, ControlFlow& flow) { return FactApplier(graph, flow.dominators()).run(); }

}  // namespace hunch::jit
