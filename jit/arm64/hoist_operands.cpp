#include "jit/arm64/hoist_operands.h"

#include <asmjit/arm/a64utils.h>

#include <algorithm>

#include "base/function_ref.h"
#include "jit/analysis/hot_loops.h"
#include "jit/analysis/induction.h"
#include "jit/arm64/assembler.h"
#include "jit/arm64/hardware_builder.h"
#include "jit/policy/tailoring.h"

namespace hunch::jit::arm64 {
namespace {

using enum Opcode;

// Whether a constant operand costs instructions of its own.
bool is_made_apart(const Instruction* user, size_t index) {
  const Instruction* constant = user->operand(index);
  if (!can_encode_operand(user, index) || constant->is_symbolic()) return true;
  if (user->is(And) || user->is(Or) || user->is(Xor)) {
    const uint32_t width = 8 * size_of(user->type);
    return !a64::Utils::isLogicalImm(static_cast<uint64_t>(constant->immediate) & UINT64_MAX >> (64 - width), width);
  }
  const bool adds_or_compares = user->is(Add) || user->is(Sub) || user->is(BoundsCheck) || user->is(Compare) ||
                                user->is(Select) || user->is(Branch) || user->is(ThrowIf);
  return adds_or_compares && !fits_add_immediate(constant->immediate);
}

class Hoister {
 public:
  Hoister(Graph& graph, const HotLoop& hot, const Loops& loops)
      : hot_(hot), loops_(loops), before_(graph, hot.entry->last) {}

  bool run() {
    for (const Block* block : hot_.loop->blocks) {
      if (!hot_.is_frequent(block)) continue;
      for (Instruction* user : *block) {
        if (user->is(Phi) || user->is(KeepAlive) || user->has_effect(effect::collects)) continue;
        if (user->is(Load) || user->is(Store)) hoist_first_element(user);
        for (size_t i = 0; i < user->operand_count; i++) hoist_constant(user, i);
      }
    }
    return !hoisted_.empty();
  }

 private:
  struct Hoisted {
    const Instruction* from;
    int64_t offset;
    Instruction* value;
  };

  // Null if the loop has its fill of such registers.
  Instruction* share(Instruction* from, int64_t offset, FunctionRef<Instruction*()> make) {
    const bool is_float = uses_float_register(from->type);
    size_t count = 0;
    for (const Hoisted& known : hoisted_) {
      if (known.from == from && known.offset == offset) return known.value;
      if (uses_float_register(known.from->type) == is_float) count++;
    }
    if (count == (is_float ? tuning::max_hoisted_floats : tuning::max_hoisted_words)) return nullptr;
    return hoisted_.emplace_back(from, offset, make()).value;
  }

  void hoist_constant(Instruction* user, size_t index) {
    Instruction* constant = user->operand(index);
    if (!constant->is_constant() || is_traced(constant->type) || !is_made_apart(user, index)) return;
    const auto make = [&] { return compute(before_, constant->type, {Mnemonic::none}, {constant}); };
    if (Instruction* held = share(constant, 0, make)) user->set_operand(index, held);
  }

  // An access that scales its index has no room for an offset. Even an empty array reaches as far as its elements.
  void hoist_first_element(Instruction* access) {
    Instruction* base = access->operand(0);
    const int64_t offset = access->immediate;
    if (!access->index() || access->scale != size_of(access->scalar) || !access->has(Flag::InBounds) ||
        base->type != ValueType::Ref || offset <= 0 || offset > vm::offsets::vector_data ||
        !is_defined_outside(base, *hot_.loop, loops_))
      return;
    if (Instruction* first = share(base, offset, [&] { return before_.address(base, offset); })) {
      access->set_operand(0, first);
      access->immediate = 0;
    }
  }

  const HotLoop& hot_;
  const Loops& loops_;
  Builder before_;
  std::vector<Hoisted> hoisted_;
};

}  // namespace

bool hoist_operands(Graph& graph) {
  const Loops loops(graph, Dominators(graph));
  bool changed = false;
  for (const HotLoop& hot : find_hot_loops(loops)) changed |= Hoister(graph, hot, loops).run();
  return changed;
}

}  // namespace hunch::jit::arm64
