#include "jit/codegen/emit_blocks.h"

#include <algorithm>

#include "jit/policy/tuning.h"

namespace hunch::jit {
namespace {

class BlockEmitter {
 public:
  BlockEmitter(Graph& graph, const Allocation& allocation, MacroAssembler& assembler, Emitter& emitter)
      : graph_(graph),
        allocation_(allocation),
        assembler_(assembler),
        emitter_(emitter),
        labels_(graph.arena.array<CodeLabel>(graph.block_id_limit())) {}

  std::span<const CodeLabel> run(bool aligns_loops) {
    ScratchVector<const Block*> blocks(graph_.arena);
    blocks.reserve(graph_.blocks.size());
    for (const Block* block : graph_.blocks) {
      if (destination(block) != block) continue;
      if (block != graph_.entry()) labels_[block->id] = assembler_.new_label();
      blocks.push_back(block);
    }
    const std::vector<bool> aligned = aligns_loops ? find_hot_loops(blocks) : std::vector<bool>();
    emitter_.enter_frame();
    for (size_t index = 0; index < blocks.size(); index++) {
      next_ = index + 1 < blocks.size() ? blocks[index + 1] : nullptr;
      if (aligns_loops && aligned[index]) assembler_.align_loop();
      emit_block(blocks[index]);
    }
    next_ = nullptr;
    for (const Detour& detour : detours_) {
      assembler_.bind(detour.label);
      take_edge(detour.from, detour.successor);
    }
    return labels_;
  }

 private:
  // The moves of an edge that is not taken by falling through.
  struct Detour {
    CodeLabel label;
    const Block* from;
    size_t successor;
  };

  std::span<const Move> moves_on(const Block* from, size_t successor) const {
    return allocation_.edge_moves[from->id][successor];
  }

  bool only_jumps(const Block* block) const {
    return block != graph_.entry() && block->first->is(Opcode::Jump) && moves_on(block, 0).empty() &&
           allocation_.assignments[block->first->id].moves.empty();
  }

  // Where going to `block` really leads. A chain of jumps may be a circle, so only its last link is left out.
  const Block* destination(const Block* block) const {
    return only_jumps(block) && !only_jumps(block->successor(0)) ? block->successor(0) : block;
  }

  std::vector<bool> find_hot_loops(std::span<const Block* const> blocks) const {
    constexpr float least_weight = tuning::least_weight_to_align;
    std::vector<size_t> order(graph_.block_id_limit());
    for (size_t index = 0; index < blocks.size(); index++) order[blocks[index]->id] = index;
    std::vector<bool> is_header(blocks.size());
    for (const Block* block : blocks) {
      for (const Edge& edge : block->successors) {
        const size_t target = order[destination(edge.target)->id];
        if (target > order[block->id] || block->is_cold || block->weight * edge.probability < least_weight) continue;
        // A side path may jump back too, into the middle of a loop, where padding would run on every trip.
        if (blocks[target]->weight >= least_weight * blocks[target - 1]->weight) is_header[target] = true;
      }
    }
    return is_header;
  }

  void emit_block(const Block* block) {
    if (block != graph_.entry()) assembler_.bind(labels_[block->id]);
    for (const Instruction* instruction : *block) {
      for (const Move& move : allocation_.assignments[instruction->id].moves) emitter_.move(move);
      switch (instruction->opcode) {
        case Opcode::Jump: take_edge(block, 0); break;
        case Opcode::Branch: emit_branch(block); break;
        case Opcode::IdleJump:
          emitter_.idle_jump(instruction, label_of_edge(block, 1));
          take_edge(block, 0);
          break;
        case Opcode::Switch: emit_switch(block); break;
        default: emitter_.emit(instruction); break;
      }
    }
  }

  void take_edge(const Block* from, size_t successor) {
    for (const Move& move : moves_on(from, successor)) emitter_.move(move);
    const Block* target = destination(from->successor(successor));
    if (target != next_) assembler_.jump(labels_[target->id]);
  }

  CodeLabel label_of_edge(const Block* from, size_t successor) {
    if (moves_on(from, successor).empty()) return labels_[destination(from->successor(successor))->id];
    detours_.push_back({assembler_.new_label(), from, successor});
    return detours_.back().label;
  }

  void emit_branch(const Block* block) {
    const auto falls = [&](size_t successor) { return destination(block->successor(successor)) == next_; };
    const size_t likelier = block->successors[0].probability > block->successors[1].probability ? 0 : 1;
    // A likely edge with moves goes in line even so: behind a detour it would take two jumps.
    const bool wants_line =
        !moves_on(block, likelier).empty() && (block->successors[likelier].probability > 0.75F || !falls(1 - likelier));
    const size_t in_line = wants_line ? likelier : falls(0) ? 0 : falls(1) ? 1 : 1 - likelier;
    emitter_.branch(block->last, in_line == 1, label_of_edge(block, 1 - in_line));
    take_edge(block, in_line);
  }

  void emit_switch(const Block* block) {
    std::vector<CodeLabel> targets(block->successors.size());
    for (size_t i = 0; i < targets.size(); i++) targets[i] = label_of_edge(block, i);
    emitter_.dispatch(block->last, targets);
  }

  Graph& graph_;
  const Allocation& allocation_;
  MacroAssembler& assembler_;
  Emitter& emitter_;
  std::span<CodeLabel> labels_;
  std::vector<Detour> detours_;
  const Block* next_ = nullptr;
};

}  // namespace

std::span<const CodeLabel> emit_blocks(Graph& graph, const Allocation& allocation, MacroAssembler& assembler,
                                       Emitter& emitter, bool aligns_loops) {
  return BlockEmitter(graph, allocation, assembler, emitter).run(aligns_loops);
}

}  // namespace hunch::jit
