#include "jit/codegen/frame.h"

#include <algorithm>

#include "jit/regalloc/convention.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {
namespace {

bool uses_frame_pointer(const Graph& graph) {
  for (const Block* block : graph.blocks) {
    for (const Instruction* instruction : *block) {
      if (instruction->has_effect(effect::throws | effect::collects) || instruction->is(Opcode::Call) ||
          instruction->is(Opcode::FramePointer)) {
        return true;
      }
    }
  }
  bool has_stack_parameter = false;
  for_each_parameter(graph.parameter_types, graph.entry()->first,
                     [&](const Instruction*, Storage place) { has_stack_parameter |= !place.is_register(); });
  return has_stack_parameter;
}

}  // namespace

Frame lay_out_frame(Graph& graph, const Allocation& allocation) {
  constexpr int64_t max_size = 1 << 30;
  constexpr uint32_t stack_alignment = 16;
  int64_t depth = int64_t{8} * std::popcount(allocation.used_callee_saved);
  const auto reserve = [&](int64_t size, uint32_t alignment) {
    depth = align_up(depth + size, std::clamp(alignment, 8U, stack_alignment));
    if (depth > max_size)
      vm::fail(vm::FailureKind::InvalidProgram, "The method's variables take more than a gigabyte.");
    return static_cast<int32_t>(-depth);
  };
  const auto place_slots = [&](bool traced) {
    for (Slot* slot : graph.slots) {
      if (slot->layout->traced.empty() != traced)
        slot->frame_offset = reserve(slot->layout->size, slot->layout->alignment);
    }
  };

  Frame frame{allocation.used_callee_saved};
  frame.traced_end = reserve(0, 8);
  place_slots(true);
  frame.traced_start = reserve(0, 8);
  place_slots(false);
  frame.spills_start = reserve(int64_t{8} * allocation.spill_count, 8);
  if (allocation.moves_stack_pointer) frame.stack_top_offset = reserve(8, 8);
  frame.outgoing_bytes = align_up(8 * static_cast<int32_t>(allocation.outgoing_count), stack_alignment);
  frame.size_in_bytes = -reserve(frame.outgoing_bytes, stack_alignment);
  frame.is_needless = frame.size_in_bytes == 0 && !uses_frame_pointer(graph);
  return frame;
}

}  // namespace hunch::jit
