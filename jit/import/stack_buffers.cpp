#include "jit/import/stack_buffers.h"

#include <algorithm>
#include <vector>

#include "base/bits.h"
#include "base/check.h"
#include "jit/ir/builder.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {
namespace {

// From the instruction that gives the size, to the `localloc` itself.
struct Allocation {
  int64_t start;
  int64_t last;
};

// Whether a jump could bring another size, or run the allocation again.
bool disturbs(const IlInstruction& jump, int64_t target, const Allocation& allocation) {
  return target <= allocation.last && (target > allocation.start || jump.offset > allocation.last);
}

bool is_any_disturbed(std::span<const uint8_t> il, std::span<const Allocation> allocations) {
  for (uint32_t offset = 0; offset < il.size();) {
    const IlInstruction jump = read_il(il, offset);
    const int64_t target_count = jump.opcode == Il::Switch ? jump.operand : jump.is_branch() ? 1 : 0;
    for (uint32_t i = 0; i < target_count; i++) {
      const int64_t target = jump.is_branch() ? jump.operand : switch_target(il, jump, i);
      if (std::ranges::any_of(allocations, [&](const Allocation& one) { return disturbs(jump, target, one); }))
        return true;
    }
    offset = jump.end;
  }
  return false;
}

}  // namespace

std::optional<uint32_t> fixed_stack_bytes(const vm::MethodBody& body) {
  // An exception can lead backwards too.
  const auto leads_back = [](const vm::ExceptionClause& clause) { return clause.handler_start < clause.try_end; };
  if (std::ranges::any_of(body.clauses, leads_back)) return std::nullopt;
  std::vector<Allocation> allocations;
  int64_t total = 0;
  IlInstruction size{};
  for (uint32_t offset = 0; offset < body.il.size();) {
    const IlInstruction instruction = read_il(body.il, offset);
    if (instruction.opcode == Il::Localloc) {
      if (size.opcode != Il::LdcI4 || size.operand <= 0) return std::nullopt;
      if ((total += size.operand) > tuning::max_fixed_stack_bytes) return std::nullopt;
      allocations.push_back({size.offset, offset});
    }
    if (instruction.opcode != Il::ConvU) size = instruction;
    offset = instruction.end;
  }
  return is_any_disturbed(body.il, allocations) ? std::nullopt : std::optional<uint32_t>(total);
}

void place_stack_buffers(Graph& graph, const vm::MethodBody& body, std::span<Block* const> blocks) {
  constexpr uint32_t alignment = 16;
  const auto allocates = [](const Block* block) { return block->contains(Opcode::StackAllocate); };
  if (std::ranges::none_of(blocks, allocates) || !fixed_stack_bytes(body)) return;
  for (const Block* block : blocks) {
    for (Instruction* allocation : *block) {
      if (!allocation->is(Opcode::StackAllocate)) continue;
      HUNCH_CHECK(allocation->operand(0)->is_integer());
      const auto size = static_cast<uint32_t>(align_up(allocation->operand(0)->immediate, int64_t{8}));
      const auto& layout = *graph.arena.make<vm::ValueLayout>(size, alignment, true);
      Instruction* buffer = graph.add_slot(layout);
      if (allocation->immediate != 0) Builder(graph, allocation).clear(layout, buffer);
      replace(allocation, buffer);
    }
  }
}

}  // namespace hunch::jit
