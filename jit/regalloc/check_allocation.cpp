#include "jit/regalloc/check_allocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "jit/regalloc/convention.h"
#include "jit/regalloc/liveness.h"

namespace hunch::jit {
namespace {

using Kind = Storage::Kind;

struct Fault {
  std::string what;
};

void require(bool holds, const char* what) {
  if (!holds) throw Fault{what};
}

// A register, or the first word of something in the frame. Registers, which change most, sort last.
using Place = uint64_t;

Place place_of(Storage storage) {
  return uint64_t{storage.is_register() ? UINT8_MAX : static_cast<uint32_t>(storage.kind)} << 32 | storage.index;
}

const Place first_register = place_of(Storage::in(0));

std::string name_of(Storage storage) {
  constexpr const char* names[] = {"nowhere", "register", "spill", "incoming word", "outgoing word", "constant"};
  return fmt::format("{} {}", names[static_cast<int>(storage.kind)], storage.index);
}

uint32_t words_in(const Instruction* value) { return std::max(size_of(value->type) / 8, 1U); }

struct Holding {
  Place place;
  const Instruction* value;

  auto operator<=>(const Holding&) const = default;
  bool is_in(RegisterSet set) const { return place >= first_register && (set & set_of(place - first_register)) != 0; }
};

// What is known to be where, in order.
class Contents {
 public:
  Contents() = default;
  explicit Contents(std::vector<Holding> holdings) : holdings_(std::move(holdings)) { std::ranges::sort(holdings_); }

  std::span<const Holding> all() const { return holdings_; }
  std::span<const Holding> at(Place place) const {
    return std::ranges::equal_range(holdings_, place, {}, &Holding::place);
  }
  bool has(const Holding& holding) const { return std::ranges::binary_search(holdings_, holding); }

  void add(const Holding& holding) { holdings_.insert(std::ranges::lower_bound(holdings_, holding), holding); }

  // Forgets whatever overlaps `words` from `place`.
  void overwrite(Place place, uint32_t words) {
    constexpr uint32_t most_words = size_of(ValueType::V256) / 8;
    if (place >= first_register) return clobber(set_of(place - first_register));
    forget_between(place - (most_words - 1), place + words,
                   [&](const Holding& holding) { return holding.place + words_in(holding.value) > place; });
  }

  void clobber(RegisterSet set) {
    forget_between(first_register, UINT64_MAX, [&](const Holding& holding) { return holding.is_in(set); });
  }

  // Returns whether anything was forgotten.
  template <typename Predicate>
  bool forget(const Predicate& is_lost) {
    return std::erase_if(holdings_, is_lost) != 0;
  }

  template <typename Predicate>
  void forget_between(Place first, Place limit, const Predicate& is_lost) {
    const auto from = std::ranges::lower_bound(holdings_, first, {}, &Holding::place);
    const auto to = std::ranges::lower_bound(holdings_, limit, {}, &Holding::place);
    holdings_.erase(std::remove_if(from, to, is_lost), to);
  }

 private:
  std::vector<Holding> holdings_;
};

// What is known only shrinks from one round to the next, so a fault that any round finds is real.
class Checker {
 public:
  Checker(Graph& graph, const Allocation& allocation)
      : graph_(graph),
        allocation_(allocation),
        liveness_(graph),
        entries_(graph.block_id_limit()),
        is_due_(graph.block_id_limit()) {}

  std::string run() {
    try {
      receive_parameters();
      for (bool is_settled = false; !is_settled;) {
        is_settled = true;
        for (const Block* block : graph_.blocks) {
          if (std::exchange(is_due_[block->id], 0) == 0) continue;
          is_settled = false;
          run_block(block);
        }
      }
      return {};
    } catch (const Fault& fault) {
      const auto number = std::ranges::find(graph_.blocks, current_->block) - graph_.blocks.begin();
      return fmt::format("b{}, instruction {} ({}): {}", number, position() - liveness_.of(current_->block).start,
                         info_of(current_->opcode).text, fault.what);
    }
  }

 private:
  uint32_t position() const { return liveness_.of(current_).position; }
  const Assignment& assignment() const { return allocation_.assignments[current_->id]; }

  void receive_parameters() {
    Contents contents;
    for_each_parameter(graph_.parameter_types, graph_.entry()->first, [&](const Instruction* parameter, Storage place) {
      contents.add({place_of(place), parameter});
    });
    flow_into(graph_.entry(), std::move(contents));
  }

  void flow_into(const Block* block, Contents contents) {
    std::optional<Contents>& entry = entries_[block->id];
    if (!entry) {
      entry = std::move(contents);
    } else if (!entry->forget([&](const Holding& holding) { return !contents.has(holding); })) {
      return;
    }
    is_due_[block->id] = 1;
  }

  void run_block(const Block* block) {
    now_ = *entries_[block->id];
    for (Instruction* instruction : *block) {
      current_ = instruction;
      make_moves(assignment().moves);
      if (assignment().is_used_once) check_single_use();
      switch (instruction->opcode) {
        case Opcode::Phi:
        case Opcode::Parameter:
        case Opcode::CallResult: break;
        case Opcode::Return: check_passed_operands(); break;
        case Opcode::Call:
          check_passed_operands();
          if (instruction->call->frames_left != 0) return;
          run_call(instruction);
          break;
        default: run_plain(); break;
      }
    }
    const Contents at_end = now_;
    for (size_t i = 0; i < block->successors.size(); i++) {
      if (i != 0) now_ = at_end;
      make_moves(allocation_.edge_moves[block->id][i]);
      take_edge(block, block->successor(i));
    }
  }

  // Dropping what is dead keeps this in proportion to the graph. If the liveness is wrong, that too shows as a fault.
  void take_edge(const Block* from, const Block* to) {
    std::vector<std::pair<const Instruction*, const Instruction*>> phis_by_operand;
    for (const Instruction* phi = to->first; phi->is(Opcode::Phi); phi = phi->next)
      phis_by_operand.emplace_back(phi->operand(liveness_.way_in(from, to)), phi);
    std::ranges::sort(phis_by_operand);
    std::vector<Holding> arriving;
    for (const Holding& holding : now_.all()) {
      if (is_live_in(holding.value, to)) arriving.push_back(holding);
      for (const auto& [operand, phi] :
           std::ranges::equal_range(phis_by_operand, holding.value, {}, [](const auto& pair) { return pair.first; }))
        arriving.push_back({holding.place, phi});
    }
    flow_into(to, Contents(std::move(arriving)));
  }

  bool is_live_in(const Instruction* value, const Block* block) const {
    return !value->is_floating() && liveness_.is_live_in(value, block);
  }

  void check_writable(Storage to, uint32_t words) const {
    if (to.kind == Kind::Spill) require(to.index + words <= allocation_.spill_count, "it writes past the spills");
    if (to.kind == Kind::Outgoing)
      require(to.index + words <= allocation_.outgoing_count, "it writes past the outgoing arguments");
    if (to.is_register()) check_writable(set_of(to.index));
  }

  void check_writable(RegisterSet registers) const {
    require((registers & ~(machine_.allocatable | scratches_)) == 0, "it writes a reserved register");
    require((registers & machine_.callee_saved & ~allocation_.used_callee_saved) == 0,
            "it writes a callee-saved register that the frame does not save");
  }

  void make_moves(std::span<const Move> moves) {
    for (const Move& move : moves) {
      const uint32_t words = move.size_in_bytes / 8;
      const Place to = place_of(move.to);
      check_writable(move.to, words);
      if (!move.to.is_register() || !move.from.is_register()) now_.clobber(set_of(machine_.scratch));
      moved_.clear();
      if (move.from.kind == Kind::Floating) {
        moved_.push_back(move.from.value);
      } else {
        for (const Holding& holding : now_.at(place_of(move.from))) moved_.push_back(holding.value);
      }
      now_.overwrite(to, words);
      for (const Instruction* value : moved_) {
        if (words_in(value) <= words) now_.add({to, value});
      }
    }
  }

  void check_operand(const Instruction* operand, size_t index, Storage place) const {
    if (!now_.has({place_of(place), operand}))
      throw Fault{fmt::format("operand {} is not in {}", index, name_of(place))};
  }

  void check_passed_operands() const {
    size_t index = 0;
    for_each_passed(current_,
                    [&](const Instruction* operand, Storage place) { check_operand(operand, index++, place); });
  }

  // A selector may then leave the value for the next instruction to work out.
  void check_single_use() const {
    require(std::ranges::count(current_->next->operands(), current_) == 1, "the next instruction does not use it once");
    require(!liveness_.is_live_after(current_, current_->block, position() + 1), "it is used again later");
  }

  void run_plain() {
    const Demands demands = demands_of(current_);
    const bool has_result = current_->type != ValueType::Void;
    const RegisterSet result = has_result ? set_of(assignment().result) : 0;
    require(!has_result || (result & class_of(current_->type) & machine_.allocatable & ~demands.clobbers) != 0,
            "its result cannot be in that register");
    check_writable(demands.clobbers | result);
    now_.clobber(demands.clobbers | scratches_ | (demands.writes_result_early ? result : 0));

    for (size_t i = 0; i < current_->operand_count; i++) {
      const Instruction* operand = current_->operand(i);
      const Register number = assignment().operands[i];
      if (number == no_register) {
        require(operand->is_floating() && can_encode_operand(current_, i), "an operand has no register");
      } else {
        require((set_of(number) & class_of(operand->type)) != 0, "an operand is in the wrong class of register");
        check_operand(operand, i, Storage::in(number));
      }
    }

    if (current_->has_effect(effect::collects)) {
      lose_unsaved_vectors();
      collect(now_);
      reach_landing_pad(now_);
    } else if (current_->has_effect(effect::throws) && current_->block->region) {
      // Making the exception may collect, but on that path alone.
      Contents throwing = now_;
      throwing.clobber(~RegisterSet{0});
      collect(throwing);
      reach_landing_pad(throwing);
    }
    now_.clobber(result);
    if (has_result) now_.add({place_of(Storage::in(assignment().result)), current_});
  }

  void run_call(Instruction* call) {
    const RegisterSet kept = registers_kept_by(*call->call);
    check_writable(machine_.callee_saved & ~kept);
    now_.clobber(~kept);
    now_.forget_between(place_of({Kind::Outgoing, 0}), place_of({Kind::Outgoing, UINT32_MAX}),
                        [](const Holding&) { return true; });
    if (call->call->kind != CallKind::Leaf) {
      collect(now_);
      reach_landing_pad(now_);
    }
    for_each_result(
        call, [&](const Instruction* result, Register number) { now_.add({place_of(Storage::in(number)), result}); });
  }

  // The slow path stores and reloads the vectors, and may or may not run.
  void lose_unsaved_vectors() {
    const std::span<const Move> saves = assignment().vector_saves;
    std::optional<Contents> if_skipped;
    if (!saves.empty()) if_skipped = now_;
    make_moves(saves);
    now_.forget_between(first_register, UINT64_MAX, [](const Holding& held) { return is_vector(held.value->type); });
    for (const Move& save : saves) make_moves(std::array{Move{save.from, save.to, save.size_in_bytes}});
    if (if_skipped) now_.forget([&](const Holding& holding) { return !if_skipped->has(holding); });
  }

  void collect(Contents& contents) {
    const StackMap& map = assignment().stack_map;
    roots_.clear();
    for (RegisterSet left = map.reference_registers; left != 0; left &= left - 1)
      check_root(contents, Storage::in(first_of(left)), false);
    for (RegisterSet left = map.interior_registers; left != 0; left &= left - 1)
      check_root(contents, Storage::in(first_of(left)), true);
    for (const SpilledRoot& root : map.spilled) check_root(contents, root.location, root.is_interior);
    std::ranges::sort(roots_);
    require(std::ranges::adjacent_find(roots_) == roots_.end(), "its stack map reports a place twice");
    // A constant never moves.
    contents.forget([&](const Holding& holding) {
      return is_traced(holding.value->type) && !holding.value->is_floating() &&
             !std::ranges::binary_search(roots_, holding.place);
    });
  }

  void check_root(const Contents& contents, Storage root, bool is_interior) {
    const ValueType type = is_interior ? ValueType::Byref : ValueType::Ref;
    const bool is_sound = std::ranges::any_of(contents.at(place_of(root)), [&](const Holding& holding) {
      return holding.value->type == type && !holding.value->is_floating() &&
             liveness_.is_live_after(holding.value, current_->block, position() - 1);
    });
    if (!is_sound) {
      throw Fault{fmt::format("its stack map reports {}, which holds no live {}", name_of(root),
                              is_interior ? "byref" : "reference")};
    }
    roots_.push_back(place_of(root));
  }

  // A pad starts with nothing in any register.
  void reach_landing_pad(const Contents& contents) {
    const Block* pad = current_->block->landing_pad();
    if (!pad) return;
    std::vector<Holding> arriving;
    for (const Holding& holding : contents.all()) {
      if (holding.place < first_register && is_live_in(holding.value, pad)) arriving.push_back(holding);
    }
    flow_into(pad, Contents(std::move(arriving)));
  }

  const Graph& graph_;
  const Allocation& allocation_;
  const Liveness liveness_;
  const Machine& machine_ = machine();
  const RegisterSet scratches_ = set_of(machine_.scratch) | set_of(machine_.spare);
  std::vector<std::optional<Contents>> entries_;  // By block id. Nothing until some path gets there.
  std::vector<uint8_t> is_due_;

  const Instruction* current_ = nullptr;
  Contents now_;
  std::vector<const Instruction*> moved_;
  std::vector<Place> roots_;
};

}  // namespace

std::string check_allocation(Graph& graph, const Allocation& allocation) { return Checker(graph, allocation).run(); }

}  // namespace hunch::jit
