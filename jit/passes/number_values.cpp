#include "jit/passes/number_values.h"

#include <cstring>

#include "jit/analysis/aliasing.h"
#include "jit/ir/fold.h"
#include "jit/ir/vector_builder.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/layouts.h"
#include "vm/jit_interface/static_bytes.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// The instructions of the dominating blocks, by what they compute.
class ValueTable {
 public:
  explicit ValueTable(size_t capacity) : buckets_(std::bit_ceil(capacity), -1) { entries_.reserve(capacity); }

  // Returns the equal instruction, or null if there was none.
  Instruction* find_or_insert(Instruction* instruction) {
    const uint32_t hash = hash_of(instruction);
    for (int index = bucket_of(hash); index >= 0; index = entries_[index].previous) {
      if (entries_[index].hash == hash && are_equal(entries_[index].key, instruction)) return entries_[index].value;
    }
    add({instruction, instruction, hash});
    return nullptr;
  }

  void insert(const Instruction* key, Instruction* value) { add({key, value, hash_of(key)}); }

  size_t size() const { return entries_.size(); }
  void forget_after(size_t size) {
    for (; entries_.size() > size; entries_.pop_back()) bucket_of(entries_.back().hash) = entries_.back().previous;
  }

 private:
  struct Entry {
    const Instruction* key;
    Instruction* value;
    uint32_t hash;
    int previous;
  };

  int& bucket_of(uint32_t hash) { return buckets_[hash & (buckets_.size() - 1)]; }

  void add(const Entry& entry) {
    entries_.push_back(entry);
    link(entries_.size() - 1);
    if (entries_.size() <= 2 * buckets_.size()) return;
    buckets_.assign(4 * buckets_.size(), -1);
    for (size_t index = 0; index < entries_.size(); index++) link(index);
  }

  void link(size_t index) {
    entries_[index].previous = std::exchange(bucket_of(entries_[index].hash), static_cast<int>(index));
  }

  static uint32_t hash_of(const Instruction* instruction) {
    constexpr uint64_t multiplier = 0x9E3779B97F4A7C15;
    uint64_t hash = static_cast<uint64_t>(instruction->opcode) + (static_cast<uint64_t>(instruction->immediate) << 8) +
                    reinterpret_cast<uintptr_t>(instruction->payload);
    for (uint32_t i = 0; i < instruction->operand_count; i++) hash = hash * multiplier + instruction->operand(i)->id;
    return hash * multiplier >> 32;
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

// Null unless `load` reads numbers from a readonly static. The importer has seen to those that are read whole.
Instruction* read_static(Graph& graph, Instruction* load) {
  const Instruction* base = load->operand(0);
  if (!base->is_constant() || base->symbol != Symbol::Static || load->index() || is_traced(load->type)) return nullptr;
  const std::span<const uint8_t> held = vm::readonly_static_bytes(graph.assumptions, base->field);
  const uint32_t size = size_of(load->scalar);
  if (load->immediate < 0 || load->immediate + size > std::ssize(held)) return nullptr;
  VectorBytes bytes{};
  std::memcpy(bytes.data(), &held[load->immediate], size);
  Builder builder(graph, load);
  if (is_vector(load->type)) return VectorBuilder(builder, load->type, Scalar::U8).literal(bytes);
  int64_t bits = 0;
  std::memcpy(&bits, bytes.data(), size);
  return builder.narrow(load->scalar, graph.constant(load->type, bits));
}

struct Known {
  Location location;
  ValueType type;
  Instruction* value;  // Not yet narrowed, if it was stored.
};

class ValueNumberer {
 public:
  ValueNumberer(Graph& graph, ControlFlow& flow)
      : graph_(graph),
        dominators_(flow.dominators()),
        loops_(flow.loops()),
        aliasing_(graph),
        table_(graph.blocks.size() * 2 + 16),
        memory_after_(dominators_.order().size()) {
    memory_.reserve(tuning::max_known_locations);
  }

  bool run() {
    std::vector<size_t> scopes;
    scopes.reserve(dominators_.order().size());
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
  struct FieldLoad {
    uint32_t object_id;
    const Instruction* load;
  };

  std::span<const FieldLoad> loads_from(const Instruction* object) {
    if (!loads_from_new_objects_) {
      std::vector<FieldLoad>& loads = loads_from_new_objects_.emplace();
      for (const Block* block : dominators_.order()) {
        for (const Instruction* load : *block) {
          if (load->is(Load) && load->operand(0)->is(NewObject) && !load->index())
            loads.push_back({load->operand(0)->id, load});
        }
      }
      std::ranges::sort(loads, {}, [](const FieldLoad& field) { return std::pair(field.object_id, field.load->id); });
    }
    return std::ranges::equal_range(*loads_from_new_objects_, object->id, {}, &FieldLoad::object_id);
  }

  // Only the fields that something loads are worth the room.
  void remember_zeros(const Instruction* object) {
    const size_t first = memory_.size();
    for (const auto [id, load] : loads_from(object)) {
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
    recall_memory_before(block);
    share_phis(block);
    for (Instruction* instruction : *block) {
      if (changed_) fold(graph_, instruction);
      if (instruction->block) visit(instruction);
    }
    if (!block->successors.empty()) memory_after_[dominators_.position(block)] = arena_.copy(memory_);
  }

  // Of a predecessor that has not been visited, nothing is known.
  void recall_memory_before(const Block* block) {
    const Loop* loop = loops_.loop_headed_by(block);
    memory_.clear();
    bool is_first = true;
    for (const Block* predecessor : block->predecessors) {
      if (!dominators_.is_reachable(predecessor) || (loop && loops_.contains(*loop, predecessor))) continue;
      const std::span<const Known> incoming = memory_after_[dominators_.position(predecessor)];
      if (std::exchange(is_first, false)) {
        memory_.assign(incoming.begin(), incoming.end());
      } else {
        std::erase_if(memory_, [&](const Known& known) {
          return std::ranges::none_of(incoming, [&](const Known& other) {
            return other.value == known.value && other.location.is_same_as(known.location);
          });
        });
      }
      if (memory_.empty()) return;
    }
    if (loop && !memory_.empty()) {
      const Writes writes = writes_of(loop->blocks);
      std::erase_if(memory_, [&](const Known& known) { return aliasing_.may_change(writes, known.location); });
    }
  }

  void share_phis(const Block* block) {
    if (!block->first->is(Phi) || !block->first->next->is(Phi)) return;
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
    Instruction* earlier = table_.find_or_insert(instruction);
    if (!earlier) return false;
    replace(instruction, earlier);
    changed_ = true;
    return true;
  }

  void visit_load(Instruction* load) {
    if (Instruction* constant = read_static(graph_, load)) {
      replace(load, constant);
      changed_ = true;
      return;
    }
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
  const Dominators& dominators_;
  const Loops& loops_;
  const Aliasing aliasing_;
  ValueTable table_;
  Arena arena_;
  std::optional<std::vector<FieldLoad>> loads_from_new_objects_;  // Found at the first new object.
  std::vector<Known> memory_;
  std::vector<std::span<const Known>> memory_after_;  // By the block's position.
  bool changed_ = false;
};

}  // namespace

bool number_values(Graph& graph, ControlFlow& flow) { return ValueNumberer(graph, flow).run(); }

}  // namespace hunch::jit
