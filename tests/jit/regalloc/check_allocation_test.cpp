#include "jit/regalloc/check_allocation.h"

#include <gmock/gmock.h>

#include "jit/passes/pipeline.h"
#include "jit/regalloc/allocate_quickly.h"
#include "jit/regalloc/allocate_registers.h"
#include "tests/jit/support/random_program.h"
#include "tests/jit/support/sample_graphs.h"

namespace hunch::jit {
namespace {

using ::testing::HasSubstr;

// An allocation that is sound until a test damages it.
class Allocated {
 public:
  Allocated(std::unique_ptr<Graph> parsed, bool uses_callee_saved) : graph(std::move(parsed)) {
    state_signatures();
    allocation = allocate_registers(*graph, uses_callee_saved);
    EXPECT_EQ(fault(), "");
  }
  explicit Allocated(std::string_view text, bool uses_callee_saved = false)
      : Allocated(parse_sample(text), uses_callee_saved) {}

  std::string fault() const { return check_allocation(*graph, allocation); }

  // Of the first such instruction.
  Assignment& of(Opcode opcode) const {
    for (const Block* block : graph->blocks) {
      for (const Instruction* instruction : *block) {
        if (instruction->is(opcode)) return allocation.assignments[instruction->id];
      }
    }
    throw std::out_of_range("there is no such instruction");
  }

  // A copy that may be changed takes the place of the original.
  template <typename T>
  std::span<T> edit(std::span<const T>& items) const {
    const std::span<T> copy = graph->arena.array<T>(items.size());
    std::ranges::copy(items, copy.begin());
    items = copy;
    return copy;
  }

  std::unique_ptr<Graph> graph;
  Allocation allocation;

 private:
  // The text leaves out what the method takes and what its calls return.
  void state_signatures() const {
    const std::span<ValueType> parameters = graph->arena.array<ValueType>(3);
    std::ranges::fill(parameters, ValueType::I32);
    graph->parameter_types = parameters;
    for (const Block* block : graph->blocks) {
      for (Instruction* instruction : *block) {
        if (instruction->is(Opcode::Call) && instruction->type != ValueType::Void)
          graph->edit_site(instruction).results = {&instruction->type, 1};
      }
    }
  }
};

constexpr std::string_view subtraction = R"(entry:
  %a: i32 = parameter #0
  %b: i32 = parameter #1
  %c: i32 = sub %a, %b
  %d: i32 = mul %c, %a
  return %d
)";

constexpr std::string_view reference_across_call = R"(entry:
  %a: ref = parameter #0
  call.direct
  return %a
)";

constexpr std::string_view pointers_across_poll = R"(entry:
  %a: ref = parameter #0
  %b: byref = parameter #1
  %dead: ref = parameter #2
  keep_alive %dead
  poll
  return %a, %b
)";

constexpr std::string_view swapping_loop = R"(entry:
  %a: i32 = parameter #0
  %b: i32 = parameter #1
  jump -> loop
loop:
  %x: i32 = phi entry %a, loop %y
  %y: i32 = phi entry %b, loop %x
  branch.lt %x, %y -> loop, done
done:
  return %x
)";

constexpr std::string_view handler_with_reference = R"(entry:
  %a: ref = parameter #0
  %b: ref = parameter #1
  jump -> body
body: pad handler
  null_check %b
  return
handler:
  %e: ref = catch
  return %a
)";

TEST(CheckAllocation, FindsOperandsThatAreExchanged) {
  const Allocated code(subtraction);
  std::swap(code.of(Opcode::Sub).operands[0], code.of(Opcode::Sub).operands[1]);
  EXPECT_THAT(code.fault(), HasSubstr("b0, instruction 3 (sub): operand 0 is not in register"));
}

TEST(CheckAllocation, FindsAResultThatOverwritesALiveValue) {
  const Allocated code(subtraction);
  code.of(Opcode::Mul).operands[0] = code.of(Opcode::Sub).result = code.of(Opcode::Sub).operands[0];
  EXPECT_THAT(code.fault(), HasSubstr("(mul): operand 1 is not in"));
}

TEST(CheckAllocation, FindsAResultInARegisterThatIsNotTheAllocators) {
  const Allocated code(subtraction);
  code.of(Opcode::Sub).result = machine().thread;
  EXPECT_THAT(code.fault(), HasSubstr("its result cannot be in that register"));
}

TEST(CheckAllocation, FindsAnEarlyResultThatSharesWithAnOperand) {
  const Allocated code("entry:\n  %a: ref = parameter #0\n  %b: ref = try_cast <Cat> %a\n  return %b\n");
  code.of(Opcode::TryCast).result = code.of(Opcode::TryCast).operands[0];
  EXPECT_THAT(code.fault(), HasSubstr("(try_cast): operand 0 is not in"));
}

TEST(CheckAllocation, FindsAnOperandInARegisterThatTheInstructionClobbers) {
  const Allocated code("entry:\n  %a: ref = parameter #0\n  check_cast <Cat> %a\n  return\n");
  Assignment& cast = code.of(Opcode::CheckCast);
  const Move move{Storage::in(machine().temporary), Storage::in(cast.operands[0])};
  cast.moves = {&move, 1};
  EXPECT_EQ(code.fault(), "");
  cast.operands[0] = machine().temporary;
  EXPECT_THAT(code.fault(), HasSubstr("(check_cast): operand 0 is not in"));
}

TEST(CheckAllocation, FindsAValueLeftInARegisterThatACallClobbers) {
  const Allocated code("entry:\n  %a: i32 = parameter #0\n  call.direct\n  return %a\n");
  code.edit(code.of(Opcode::Return).moves)[0].from = Storage::in(machine().arguments.generals[0]);
  EXPECT_THAT(code.fault(), HasSubstr("(return): operand 0 is not in"));
}

TEST(CheckAllocation, FindsACalleeSavedRegisterThatIsNotSaved) {
  Allocated code(reference_across_call, true);
  code.allocation.used_callee_saved = 0;
  EXPECT_THAT(code.fault(), HasSubstr("that the frame does not save"));
}

TEST(CheckAllocation, FindsASpillOutsideTheFrame) {
  Allocated code(reference_across_call);
  code.allocation.spill_count = 0;
  EXPECT_THAT(code.fault(), HasSubstr("it writes past the spills"));
}

TEST(CheckAllocation, FindsABackEdgeThatBreaksItsCycleWrongly) {
  const Allocated code(swapping_loop);
  const std::span<Move> moves = code.edit(code.allocation.edge_moves[code.graph->blocks[1]->id][0]);
  ASSERT_EQ(moves.size(), 3);
  std::swap(moves[0], moves[1]);
  EXPECT_THAT(code.fault(), HasSubstr("(branch): operand"));
}

TEST(CheckAllocation, FindsAValueThatALandingPadWouldMiss) {
  const Allocated code(handler_with_reference);
  code.of(Opcode::NullCheck).stack_map.spilled = {};
  EXPECT_THAT(code.fault(), HasSubstr("b2, instruction 2 (return): operand 0 is not in"));
}

TEST(CheckAllocation, FindsASpilledReferenceThatIsNotReported) {
  const Allocated code(reference_across_call);
  code.of(Opcode::Call).stack_map.spilled = {};
  EXPECT_THAT(code.fault(), HasSubstr("(return): operand 0 is not in"));
}

TEST(CheckAllocation, FindsARegisterThatIsNotReported) {
  const Allocated code(pointers_across_poll);
  code.of(Opcode::Poll).stack_map.interior_registers = 0;
  EXPECT_THAT(code.fault(), HasSubstr("(return): operand 1 is not in"));
}

TEST(CheckAllocation, FindsAByrefReportedAsAReference) {
  const Allocated code(pointers_across_poll);
  StackMap& map = code.of(Opcode::Poll).stack_map;
  map.reference_registers |= std::exchange(map.interior_registers, 0);
  EXPECT_THAT(code.fault(), HasSubstr("which holds no live reference"));
}

TEST(CheckAllocation, FindsADeadReferenceThatIsReported) {
  const Allocated code(pointers_across_poll);
  code.of(Opcode::Poll).stack_map.reference_registers |= set_of(code.of(Opcode::KeepAlive).operands[0]);
  EXPECT_THAT(code.fault(), HasSubstr("which holds no live reference"));
}

TEST(CheckAllocation, FindsAVectorThatASlowPathWouldLose) {
  const Allocated code(R"(entry:
  %a: i64 = parameter #0
  %v: v128 = load.v128 [%a]
  poll
  store.v128 [%a], %v
  return
)");
  code.edit(code.of(Opcode::Poll).vector_saves)[0].size_in_bytes = 8;
  EXPECT_THAT(code.fault(), HasSubstr("(store): operand 1 is not in"));
}

// The allocator sometimes stores a value that no path reloads, so not every move is needed.
TEST(CheckAllocation, PassesRandomProgramsAndNoticesADroppedMove) {
  size_t dropped = 0;
  size_t noticed = 0;
  for (uint32_t seed = 0; seed < 100; seed++) {
    SCOPED_TRACE(seed);
    std::unique_ptr<Graph> graph = parse_sample(random_program(seed));
    simplify({*graph, false});
    optimize({*graph, false});
    const Allocated code(std::move(graph), seed % 2 == 0);
    if (seed >= 10) continue;
    for (Assignment& assignment : code.allocation.assignments) {
      if (assignment.moves.empty()) continue;
      const std::span<const Move> moves = std::exchange(assignment.moves, assignment.moves.subspan(1));
      dropped++;
      noticed += code.fault().empty() ? 0 : 1;
      assignment.moves = moves;
    }
  }
  EXPECT_GT(dropped, 100);
  EXPECT_GT(noticed, dropped * 9 / 10);
}

// Optimised graphs have far more phis, and values that cross blocks, than tier 0 makes.
TEST(AllocateQuickly, IsSoundForRandomPrograms) {
  size_t accepted = 0;
  for (uint32_t seed = 0; seed < 200; seed++) {
    SCOPED_TRACE(seed);
    std::unique_ptr<Graph> graph = parse_sample(random_program(seed));
    simplify({*graph, false});
    optimize({*graph, false});
    const Allocated code(std::move(graph), false);
    const std::optional<Allocation> quick = allocate_quickly(*code.graph);
    if (!quick) continue;
    accepted++;
    EXPECT_EQ(check_allocation(*code.graph, *quick), "");
  }
  EXPECT_GT(accepted, 50);
}

}  // namespace
}  // namespace hunch::jit
