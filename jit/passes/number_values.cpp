#include "jit/passes/number_values.h"

#include <unordered_map>

#include "jit/analysis/aliasing.h"
#include "jit/analysis/loops.h"
#include "jit/ir/fold.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// The instructions of the dominating blocks, by what they compute.
class ValueTable {
 public:
  explicit ValueTable(size_t capacity) : buckets_(std::bit_ceil(capacity), -1) {}

  Instruction* find(const Instruction* instruction) const {
    for (int index = buckets_[bucket_of(instruction)]; index >= 0; index = entries_[index].previous) {
      if (are_equal(entries_[index].key, instruction)) return entries_[index].value;
    }
    return nullptr;
  }

  void insert(const Instruction* key, Instruction* value) {
    entries_.push_back({key, value});
    link(entries_.size() - 1);
    if (entries_.size() <= 2 * buckets_.size()) return;
    buckets_.assign(4 * buckets_.size(), -1);
    for (size_t index = 0; index < entries_.size(); index++) link(index);
  }

  size_t size() const { return entries_.size(); }
  void forget_after(size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) buckets_[entries_.back().bucket] = entries_.back().previous;
  }

 private:
  struct Entry {
    const Instruction* key;
    Instruction* value;
    size_t bucket;
    int previous;
  };

  void link(size_t index) {
    Entry& entry = entries_[index];
    entry.bucket = bucket_of(entry.key);
    entry.previous = std::exchange(buckets_[entry.bucket], static_cast<int>(index));
  }

  size_t bucket_of(const Instruction* instruction) const {
    constexpr uint64_t multiplier = 0x9E3779B97F4A7C15;
    uint64_t hash = static_cast<uint64_t>(instruction->opcode) + (static_cast<uint64_t>(instruction->immediate) << 8) +
                    reinterpret_cast<uintptr_t>(instruction->payload);
    for (const Instruction* operand : instruction->operands()) hash = hash * multiplier + operand->id;
    return hash * multiplier >> 32 & (buckets_.size() - 1);
  }

  static bool are_equal(const Instruction* a, const Instruction* b) {
    const auto key = [](const Instruction* i) {
      return std::tuple(i->opcode, i->type, i->scalar, i->condition, i->signedness(), i->scale, i->immediate,
                        i->payload);
    };
    return key(a) == key(b) && std::ranges::equal(a->operands(), b->operands());
  }

  std::vector<int> buckets_;
  std::vector<Entry> entries_;
};

struct Known {
  Location location;
  ValueType type;
  Instruction* value;  // Not yet narrowed, if it was stored.
};

using Memory = std::vector<Known>;

class ValueNumberer {
 public:
  explicit ValueNumberer(Graph& graph)
      : graph_(graph),
        dominators_(graph),
        loops_(graph, dominators_),
        aliasing_(graph),
        table_(graph.blocks.size() * 4),
        memory_after_(graph.block_id_limit()) {}

  bool run() {
    find_loads_from_new_objects();
    std::vector<size_t> scopes;
    dominators_.walk(
        [&](Block* block) {
          scopes.push_back(table_.size());
          visit(block);
        },
        [&](Block*) {
          table_.forget_after(scopes.back());
          scopes.pop_back();
        });
    return changed_;
  }

 private:
  void find_loads_from_new_objects() {
    for (const Block* block : dominators_.order()) {
      for (const Instruction* load : *block) {
        if (load->is(Load) && load->operand(0)->is(NewObject) && !load->index())
          loads_from_new_objects_[load->operand(0)].push_back(load);
      }
    }
  }

  // Only the fields that something loads are worth the room.
  void remember_zeros(const Instruction* object) {
    const size_t first = memory_.size();
    for (const Instruction* load : loads_from_new_objects_[object]) {
      if (load->immediate < int64_t{vm::offsets::object_data}) continue;
      const Location location = location_of(load);
      const auto is_same = [&](const Known& known) { return known.location.is_same_as(location); };
      if (memory_.size() < first + tuning::max_known_zeros && std::ranges::none_of(memory_, is_same))
        memory_.push_back({location, load->type, graph_.zero(load->type)});
    }
    if (memory_.size() > tuning::max_known_locations)
      memory_.erase(memory_.begin(), memory_.end() - tuning::max_known_locations);
  }

  void visit(Block* block) {
    memory_ = memory_before(block);
    share_phis(block);
    for (Instruction* instruction : *block) {
      changed_ |= fold(graph_, instruction);
      if (instruction->block) visit(instruction);
    }
    memory_after_[block->id] = std::move(memory_);
  }

  Memory memory_before(const Block* block) const {
    const Loop* loop = loops_.loop_headed_by(block);
    std::optional<Memory> memory;
    for (const Block* predecessor : block->predecessors) {
      if (loop && loops_.contains(*loop, predecessor)) continue;
      const std::optional<Memory>& incoming = memory_after_[predecessor->id];
      if (!incoming) return {};
      if (!memory) {
        memory = incoming;
        continue;
      }
      std::erase_if(*memory, [&](const Known& known) {
        return std::none_of(incoming->begin(), incoming->end(), [&](const Known& other) {
          return other.value == known.value && other.location.is_same_as(known.location);
        });
      });
    }
    if (!memory) return {};
    if (loop && !memory->empty()) {
      const Writes writes = writes_of(loop->blocks);
      std::erase_if(*memory, [&](const Known& known) { return aliasing_.may_change(writes, known.location); });
    }
    return std::move(*memory);
  }

  void share_phis(const Block* block) {
    const size_t scope = table_.size();
    for (Instruction* phi : *block) {
      if (!phi->is(Phi)) break;
      share(phi);
    }
    table_.forget_after(scope);
  }

  void visit(Instruction* instruction) {
    if (instruction->is(InitializeClass) && share(instruction)) return;
    if (writes_anywhere(instruction)) {
      memory_.clear();
    } else if (instruction->has_effect(effect::writes)) {
      visit_write(instruction);
    } else if (instruction->is(Load)) {
      visit_load(instruction);
    } else if (instruction->is(NewObject)) {
      remember_zeros(instruction);
    } else if (is_repeatable(instruction)) {
      share(instruction);
    }
  }

  // Returns whether there was an earlier one.
  bool share(Instruction* instruction) {
    Instruction* earlier = table_.find(instruction);
    if (!earlier) {
      table_.insert(instruction, instruction);
      return false;
    }
    replace(instruction, earlier);
    changed_ = true;
    return true;
  }

  void visit_load(Instruction* load) {
    const Location location = location_of(load);
    for (const Known& known : memory_) {
      if (!known.location.is_same_as(location) || known.type != load->type) continue;
      Builder builder(graph_, load);
      replace(load, reinterpret(builder, known.value, load->scalar));
      changed_ = true;
      return;
    }
    if (load->has(Flag::Immutable)) {
      share(load);
    } else {
      remember({location, load->type, load});
    }
  }

  // As when a struct is copied out of an array, changed in part, and copied back.
  bool changes_nothing(const Instruction* write, const Location& location) const {
    if (!write->is(Store) || write->has(Flag::Immutable) || write->operand(0)->is(SlotAddress)) return false;
    return std::ranges::any_of(memory_, [&](const Known& known) {
      return known.value == write->operand(1) && known.location.is_same_as(location);
    });
  }

  void visit_write(Instruction* write) {
    const Location location = location_of(write);
    if (changes_nothing(write, location)) {
      remove(write);
      changed_ = true;
      return;
    }
    std::erase_if(memory_, [&](const Known& known) { return aliasing_.may_overlap(known.location, location); });
    if (!write->is(Store)) return;
    const ValueType type = value_type_of(write->scalar);
    Instruction* value = write->operand(1);
    // If the store itself retypes a pointer, memory and the value part ways when the object moves.
    if (value->type != type && type != ValueType::Byref) return;
    remember({location, type, value});
    if (write->has(Flag::Immutable) && !write->index() && size_of(write->scalar) >= 4) {
      Instruction* load = graph_.make(Load, type, {write->operand(0)});
      load->scalar = write->scalar;
      load->immediate = write->immediate;
      table_.insert(load, value);
    }
  }

  void remember(const Known& known) {
    if (memory_.size() == tuning::max_known_locations) memory_.erase(memory_.begin());
    memory_.push_back(known);
  }

  Graph& graph_;
  const Dominators dominators_;
  const Loops loops_;
  const Aliasing aliasing_;
  ValueTable table_;
  std::unordered_map<const Instruction*, std::vector<const Instruction*>> loads_from_new_objects_;
  Memory memory_;
  std::vector<std::optional<Memory>> memory_after_;
  bool changed_ = false;
};

}  // namespace

bool number_values(Graph& graph) { return ValueNumberer(graph).run(); }

}  // namespace hunch::jit
