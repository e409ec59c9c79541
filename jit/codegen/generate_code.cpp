#include "jit/codegen/generate_code.h"

#include <algorithm>
#include <unordered_map>

#include "base/check.h"
#include "base/checked_mode.h"
#include "jit/codegen/emit_blocks.h"
#include "jit/ir/print.h"
#include "jit/policy/method_limits.h"
#include "jit/regalloc/allocate_quickly.h"
#include "jit/regalloc/allocate_registers.h"
#include "jit/regalloc/check_allocation.h"
#include "vm/jit_interface/debugging.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/output.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

// Turns the graph's records into the tables of a vm::Code, which outlive it.
class TableBuilder {
 public:
  TableBuilder(Arena& arena, const Unit& unit, const Frame& frame, const MacroAssembler& assembler,
               std::span<const CodeLabel> labels)
      : arena_(arena), unit_(unit), memory_(unit.method), frame_(frame), assembler_(assembler), labels_(labels) {
    methods_.push_back({unit.method, 0, vm::no_index});
    frames_.push_back(nullptr);
  }

  void add_safepoints(std::span<const EmittedSafepoint> safepoints, const Allocation& allocation) {
    safepoints_ = arena_.array<vm::Safepoint>(safepoints.size());
    std::ranges::transform(safepoints, safepoints_.begin(), [&](const EmittedSafepoint& safepoint) {
      const Instruction* instruction = safepoint.instruction;
      return vm::Safepoint{safepoint.offset, instruction->origin.il_offset, index_of(instruction->origin.frame),
                           index_of(instruction->block->region),
                           index_of(allocation.assignments[instruction->id].stack_map)};
    });
  }

  vm::Code* finish(const Graph& graph, std::span<Slot* const> variables) {
    auto* code = memory_.make<vm::Code>();
    code->saved_registers = frame_.saved_registers;
    code->tier = unit_.tier;
    code->entry_kind = unit_.entry_kind;
    code->has_step_points = unit_.has_step_points;
    code->lists_inlinees = unit_.portability == Portability::None;
    if (code->lists_inlinees) list_inlinees(graph);
    code->safepoints = pack<vm::Safepoint>(safepoints_);
    code->stack_maps = pack<vm::StackMap>(stack_maps_);
    code->spilled_roots = memory_.copy(spilled_roots_);
    code->frame_roots = roots_of_slots(graph);
    code->methods = memory_.copy(methods_);
    code->regions = memory_.copy(code_regions_);
    code->variable_offsets = unit_.entry_kind == vm::EntryKind::Osr ? unit_.variable_offsets : offsets_of(variables);
    return code;
  }

 private:
  template <typename Row>
  vm::PackedTable<Row> pack(std::span<const Row> rows) const {
    return vm::PackedTable<Row>::pack(rows, [&](size_t size) { return memory_.array<uint8_t>(size); });
  }

  void list_inlinees(const Graph& graph) {
    for (const auto [kind, subject] : graph.assumptions.so_far()) {
      auto* method = static_cast<vm::Method*>(const_cast<void*>(subject));
      if (kind == vm::Assumption::Kind::MethodIsInlined && vm::may_have_symbols(method) &&
          std::ranges::count(methods_, method, &vm::InlinedMethod::method) == 0)
        methods_.push_back({method, 0, 0});
    }
  }

  static uint16_t to_index(size_t index) {
    if (index >= vm::no_index) vm::fail(vm::FailureKind::InvalidProgram, "The method has too many exception clauses.");
    return index;
  }

  // Most safepoints have the same map as one just before them.
  uint32_t index_of(const StackMap& map) {
    constexpr size_t max_searched = 8;
    const size_t first = spilled_roots_.size();
    for (const SpilledRoot& root : map.spilled) {
      spilled_roots_.push_back(
          {frame_.offset_of(root.location), root.is_interior ? vm::RootKind::Interior : vm::RootKind::Reference});
    }
    const std::span<const vm::FrameRoot> roots = spilled_roots_;
    for (size_t index = stack_maps_.size(); index-- > 0 && stack_maps_.size() - index <= max_searched;) {
      const vm::StackMap& known = stack_maps_[index];
      if (known.reference_registers == map.reference_registers && known.interior_registers == map.interior_registers &&
          std::ranges::equal(roots.subspan(known.first_root, known.root_count), roots.subspan(first))) {
        spilled_roots_.resize(first);
        return index;
      }
    }
    stack_maps_.push_back({map.reference_registers, map.interior_registers, static_cast<uint32_t>(first),
                           static_cast<uint32_t>(map.spilled.size())});
    return stack_maps_.size() - 1;
  }

  uint16_t index_of(const InlineFrame* frame) {
    if (!frame || !frame->caller) return 0;
    if (const auto known = std::ranges::find(frames_, frame); known != frames_.end()) return known - frames_.begin();
    const uint16_t caller = index_of(frame->caller);
    frames_.push_back(frame);
    methods_.push_back({frame->method, frame->caller_il_offset, caller});
    return to_index(methods_.size() - 1);
  }

  // The enclosing region is the one that the pad is in, as the optimiser has left it.
  uint16_t index_of(const Region* region) {
    if (!region) return vm::no_index;
    std::vector<const Region*> missing;
    for (; region && !regions_.contains(region); region = region->landing_pad->region) missing.push_back(region);
    uint16_t index = region ? regions_[region] : vm::no_index;
    for (; !missing.empty(); missing.pop_back()) {
      region = missing.back();
      code_regions_.push_back({region->kind, index, depth_of(*region),
                               assembler_.offset_of(labels_[region->landing_pad->id]), region->caught_type,
                               region->kind == vm::ClauseKind::Filter ? make_filter(*region) : nullptr});
      index = regions_[region] = to_index(code_regions_.size() - 1);
    }
    return index;
  }

  static uint16_t depth_of(const Region& region) {
    uint16_t depth = 0;
    for (const InlineFrame* frame = region.landing_pad->first->origin.frame; frame->caller; frame = frame->caller) {
      if (frame->caller_il_offset < vm::forwarding_offset && frame->caller->method->shown_as()) depth++;
    }
    return depth;
  }

  vm::Filter* make_filter(const Region& region) {
    const bool is_adopted = unit_.entry_kind == vm::EntryKind::Osr && region.filter_variables.empty();
    return memory_.make<vm::Filter>(region.filter_method, region.filter_il_offset,
                                    is_adopted ? unit_.variable_offsets : offsets_of(region.filter_variables),
                                    is_adopted);
  }

  std::span<const int32_t> offsets_of(std::span<Slot* const> slots) {
    if (slots.empty()) return {};
    const std::span<int32_t> offsets = memory_.array<int32_t>(slots.size());
    std::ranges::transform(slots, offsets.begin(), [](const Slot* slot) { return slot ? slot->frame_offset : 0; });
    return offsets;
  }

  std::span<const vm::FrameRoot> roots_of_slots(const Graph& graph) {
    size_t count = 0;
    for (const Slot* slot : graph.slots) count += slot->layout->traced.size();
    if (count == 0) return {};
    check_limit(count, vm::limits::live_values, "references in its frame");
    const std::span<vm::FrameRoot> roots = memory_.array<vm::FrameRoot>(count);
    auto next = roots.begin();
    for (const Slot* slot : graph.slots) {
      for (const vm::Piece& piece : slot->layout->traced) {
        const vm::RootKind moving = piece.scalar == Scalar::Ref ? vm::RootKind::Reference : vm::RootKind::Interior;
        *next++ = {slot->frame_offset + static_cast<int32_t>(piece.offset),
                   slot->is_pinned ? vm::RootKind::Pinned : moving};
      }
    }
    return roots;
  }

  Arena& arena_;
  const Unit& unit_;
  const vm::MethodMemory memory_;
  const Frame& frame_;
  const MacroAssembler& assembler_;
  std::span<const CodeLabel> labels_;
  std::span<vm::Safepoint> safepoints_;
  ScratchVector<vm::StackMap> stack_maps_{arena_};
  ScratchVector<vm::FrameRoot> spilled_roots_{arena_};
  ScratchVector<const InlineFrame*> frames_{arena_};
  ScratchVector<vm::InlinedMethod> methods_{arena_};
  std::unordered_map<const Region*, uint16_t> regions_;
  ScratchVector<vm::CodeRegion> code_regions_{arena_};
};

void require_sound(Graph& graph, const Allocation& allocation, const Unit& unit) {
  const std::string fault = check_allocation(graph, allocation);
  if (fault.empty()) return;
  fatal(print(graph) + "the registers of " + unit.method->display_name() + " are wrongly allocated: " + fault);
}

void install(const Unit& unit, std::span<const uint8_t> emitted, std::span<const EmittedJump> jumps, vm::Code* code) {
  if (jumps.empty()) return vm::install_code(unit.method, emitted, code);
  std::vector bytes(emitted.begin(), emitted.end());
  std::vector<vm::CodePatch> patches;
  for (const EmittedJump& jump : jumps) patches.push_back(make_jump_idle(bytes, jump.offset));
  vm::install_code(unit.method, bytes, code);
  for (size_t i = 0; i < jumps.size(); i++) vm::watch_fact(jumps[i].fact, *code, patches[i]);
}

}  // namespace

GeneratedCode generate_code(Graph& graph, const Unit& unit, std::span<Slot* const> variables, CodeOptions options) {
  const bool optimizes = unit.tier == vm::Tier::Optimized;
  const std::optional<Allocation> quick = optimizes ? std::nullopt : allocate_quickly(graph);
  const Allocation allocation = quick ? *quick : allocate_registers(graph, optimizes);
  if (is_checked_mode()) require_sound(graph, allocation, unit);
  const Frame frame = lay_out_frame(graph, allocation);
  const std::unique_ptr<MacroAssembler> assembler = make_assembler({options.lists, graph.is_relocatable});
  const std::unique_ptr<Emitter> emitter = make_selector(*assembler, graph, allocation, frame);
  emitter->annotates = options.lists;
  emitter->makes_direct_calls = options.makes_direct_calls;
  emitter->favors_size = !optimizes;
  emitter->notes_instructions = optimizes;
  const std::span<const CodeLabel> labels = emit_blocks(graph, allocation, *assembler, *emitter, optimizes);
  const std::span<const EmittedSafepoint> safepoints = emitter->finish();
  MachineCode emitted = assembler->finish();

  TableBuilder tables(graph.arena, unit, frame, *assembler, labels);
  tables.add_safepoints(safepoints, allocation);
  vm::Code* code = tables.finish(graph, variables);
  install(unit, emitted.bytes, emitter->idle_jumps(), code);
  const vm::MethodBody* body = unit.method->body();
  return {code,
          std::move(emitted.relocations),
          std::move(emitted.listing),
          body ? static_cast<uint32_t>(body->il.size()) : 0,
          false,
          std::move(emitter->direct_calls),
          find_origins(unit.method, emitter->instructions)};
}

}  // namespace hunch::jit
