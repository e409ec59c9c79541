#include "jit/passes/replace_allocations.h"

#include "jit/analysis/escapes.h"
#include "jit/analysis/liveness.h"
#include "jit/analysis/slot_uses.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/layouts.h"

namespace hunch::jit {

using enum Opcode;

namespace {

class Replacer {
 public:
  Replacer(Graph& graph, TrackedObject object) : graph_(graph), object_(object.origin), uses_(std::move(object.uses)) {
    // Replacing another object may have settled a comparison with this one.
    std::erase_if(uses_, [&](const ObjectUse& use) {
      return use.kind == UseKind::Offset || strip_offsets(use.user->operand(use.index)).base != object_;
    });
  }

  // Sorts the uses, and returns whether the object can go.
  bool plan(LiveRange& range) {
    size_t other_escapes = 0;
    for (const ObjectUse& use : uses_) {
      if (use.kind == UseKind::Merge) return false;
      if (!escapes_.empty() && escapes_.back()->block == use.user->block) continue;
      if (use.kind == UseKind::SelfReference) {
        self_references_.push_back(use.user->immediate);
      } else if (use.kind == UseKind::Access) {
        if (!add_fields(use)) return false;
      } else if (use.needs_object()) {
        escapes_.push_back(use.user);
        if (!use.user->block->is_side_exit() && ++other_escapes > tuning::max_escapes) return false;
      }
    }
    return !reads_self_reference() && (escapes_.empty() || are_escapes_rare_and_final(range));
  }

  void apply() {
    Instruction* slot = graph_.add_slot(make_layout());
    Builder(graph_, object_).emit_with_payload(Clear, ValueType::Void, {slot}, slot->slot->layout);
    auto escape = escapes_.begin();
    Instruction* real = nullptr;
    for (const ObjectUse& use : uses_) {
      if (real && real->block != use.user->block) real = nullptr;
      if (escape != escapes_.end() && *escape == use.user) real = allocate_before(*escape++, slot);
      if (real) {
        use.user->set_operand(use.index, Builder(graph_, use.user).address(real, use.offset));
      } else {
        adapt_to_slot(use);
      }
    }
    replace(object_, slot);
  }

 private:
  // A store of the object into itself is dropped, so no other access may touch that field, and it must be made before
  // any escape.
  bool reads_self_reference() const {
    const auto is_late = [&](const ObjectUse& use) {
      return use.kind == UseKind::SelfReference && use.user->block != object_->block;
    };
    if (!escapes_.empty() && std::any_of(uses_.begin(), uses_.end(), is_late)) return true;
    return std::any_of(self_references_.begin(), self_references_.end(), [&](int64_t offset) {
      return std::any_of(fields_.begin(), fields_.end(),
                         [&](const vm::Piece& field) { return overlaps(field, offset, sizeof(void*)); });
    });
  }

  uint32_t object_size() const {
    const vm::InstanceShape shape = vm::shape_of(object_->class_type);
    const uint32_t data_size =
        object_->is(NewVector) ? object_->operand(0)->immediate * shape.component_size : shape.field_bytes;
    return align_up(data_offset() + data_size, 8);
  }

  uint32_t data_offset() const { return object_->is(NewVector) ? vm::offsets::vector_data : vm::offsets::object_data; }

  static bool overlaps(const vm::Piece& field, int64_t offset, uint32_t size) {
    return field.offset < offset + size && offset < field.offset + size_of(field.scalar);
  }

  bool add_fields(const ObjectUse& use) {
    const Instruction* access = use.user;
    if (access->is(Load) || access->is(Store)) return add_field(use.offset + access->immediate, access->scalar);
    const std::span<const vm::Piece> pieces = access->layout->pieces;
    return !pieces.empty() && std::all_of(pieces.begin(), pieces.end(), [&](const vm::Piece& piece) {
      return add_field(use.offset + piece.offset, piece.scalar);
    });
  }

  bool add_field(int64_t offset, Scalar scalar) {
    // Behind a cast that will fail, an access may lie outside the object.
    if (offset < data_offset() || offset + size_of(scalar) > object_size()) return false;
    for (const vm::Piece& field : fields_) {
      if (!overlaps(field, offset, size_of(scalar))) continue;
      return field.offset == offset && value_type_of(field.scalar) == value_type_of(scalar) &&
             size_of(field.scalar) == size_of(scalar);
    }
    fields_.push_back({static_cast<uint32_t>(offset), scalar});
    return fields_.size() <= tuning::max_replaced_fields;
  }

  bool are_escapes_rare_and_final(LiveRange& range) const {
    float weight = 0;
    for (const Instruction* escape : escapes_) weight += escape->block->weight;
    if (weight >= object_->block->weight * tuning::max_escaping_share) return false;
    range.restart();
    range.add_definition(object_->block);
    for (const ObjectUse& use : uses_) {
      if (use.user->block != object_->block) range.add_use(use.user->block);
    }
    return std::none_of(escapes_.begin(), escapes_.end(),
                        [&](const Instruction* escape) { return range.is_live_out(escape->block); });
  }

  // The fields keep their offsets, so accesses need no change.
  const vm::ValueLayout& make_layout() {
    std::sort(fields_.begin(), fields_.end(), [](vm::Piece a, vm::Piece b) { return a.offset < b.offset; });
    std::vector<vm::Piece> traced;
    std::copy_if(fields_.begin(), fields_.end(), std::back_inserter(traced),
                 [](vm::Piece field) { return vm::is_traced(field.scalar); });
    Arena& arena = graph_.arena;

    return *arena.make<vm::ValueLayout>(object_size(), 8U, true, arena.copy(fields_), arena.copy(traced));
  }

  Instruction* allocate_before(Instruction* escape, Instruction* slot) const {
    Builder builder(graph_, escape);
    Instruction* real = builder.add(graph_.clone(object_));
    for (const auto [offset, scalar] : fields_) builder.store(scalar, real, offset, builder.load(scalar, slot, offset));
    for (const int64_t offset : self_references_) builder.store(Scalar::Ref, real, offset, real);
    return real;
  }

  void adapt_to_slot(const ObjectUse& use) const {
    Instruction* user = use.user;
    if (!user->block) return;
    if (use.kind == UseKind::KeepAlive || use.kind == UseKind::SelfReference) {
      remove(user);
    } else if (use.kind == UseKind::Access) {
      user->clear(Flag::Immutable | Flag::Field);
    } else {
      settle(graph_, user, user->condition == Condition::NotEqual);
    }
  }

  Graph& graph_;
  Instruction* object_;
  std::vector<ObjectUse> uses_;
  std::vector<vm::Piece> fields_;
  std::vector<int64_t> self_references_;
  std::vector<Instruction*> escapes_;  // The first in each block. From there on, the block uses a real object.
};

}  // namespace

bool replace_allocations(Graph& graph, ControlFlow& flow) {
  std::vector<Instruction*> allocations;
  for (const Block* block : graph.blocks) {
    for (Instruction* instruction : *block) {
      if (is_replaceable(instruction)) allocations.push_back(instruction);
    }
  }
  if (allocations.empty()) return false;
  LiveRange range(graph, flow.dominators());
  bool changed = false;
  for (TrackedObject& object : track_objects(graph, allocations)) {
    Replacer replacer(graph, std::move(object));
    if (!replacer.plan(range)) continue;
    replacer.apply();
    changed = true;
  }
  return changed;
}

}  // namespace hunch::jit
