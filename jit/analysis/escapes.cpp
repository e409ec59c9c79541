#include "jit/analysis/escapes.h"

#include <algorithm>
#include <utility>

#include "jit/analysis/slot_uses.h"
#include "jit/policy/tuning.h"
#include "vm/jit_interface/classes.h"

namespace hunch::jit {

using enum Opcode;

namespace {

UseKind classify(const Instruction* user, size_t index, const Instruction* base) {
  const bool is_whole = user->operand(index) == base;
  switch (user->opcode) {
    case Address: return user->index() ? UseKind::Escape : UseKind::Offset;
    case Store:
      if (is_direct_access(user, 0) && user->scalar == Scalar::Ref && user->operand(0) == base &&
          user->operand(1) == base)
        return UseKind::SelfReference;
      if (index == 1) return UseKind::Stored;
      break;
    case Branch:
    case Compare:
    case ThrowIf:
      if (is_whole && user->condition <= Condition::NotEqual && strip_offsets(user->operand(1 - index)).base != base)
        return UseKind::IdentityTest;
      return user->is(ThrowIf) ? UseKind::Escape : UseKind::Question;
    case NullCheck:
    case TypeOf:
    case Assume:
    case Length:
    case TryCast:
    case CheckCast:
    case CheckUnbox: return UseKind::Question;
    case KeepAlive: return UseKind::KeepAlive;
    case Phi: return UseKind::Merge;
    default: break;
  }
  return is_direct_access(user, index) ? UseKind::Access : UseKind::Escape;
}

class Tracker {
 public:
  Tracker(const Graph& graph, std::span<Instruction* const> origins, const Paths& paths)
      : paths_(paths), by_value_(graph.instruction_id_limit()) {
    objects_.reserve(origins.size());
    for (Instruction* origin : origins) by_value_[origin->id] = &objects_.emplace_back(TrackedObject{origin});
  }

  std::vector<TrackedObject> run() {
    for (const Block* block : paths_.order) {
      if (!block->first->is(Phi) || !paths_.has_block(block)) continue;
      for (const Instruction* phi = block->first; phi->is(Phi); phi = phi->next) {
        if (is_traced(phi->type)) by_value_[phi->id] = only_input_of(phi);
      }
    }
    for (const Block* block : paths_.order) {
      for (Instruction* user : *block) {
        for (size_t i = 0; i < user->operand_count; i++) visit_operand(user, i);
      }
    }
    for (bool changed = true; std::exchange(changed, false);) {
      for (const auto [held, holder] : holdings_) {
        if (holder->escapes && !held->escapes) changed = held->escapes = true;
      }
    }
    return std::move(objects_);
  }

 private:
  struct Holding {
    TrackedObject* held;
    const TrackedObject* holder;
  };

  TrackedObject* object_at(Instruction* pointer) const { return by_value_[strip_offsets(pointer).base->id]; }

  TrackedObject* only_input_of(const Instruction* phi) const {
    TrackedObject* only = nullptr;
    for (size_t i = 0; i < phi->operand_count; i++) {
      if (!paths_.has_edge(phi->block->predecessors[i], phi->block)) continue;
      TrackedObject* input = object_at(phi->operand(i));
      if (!input || (only && input != only)) return nullptr;
      only = input;
    }
    return only;
  }

  void visit_operand(Instruction* user, size_t index) {
    const auto [base, offset] = strip_offsets(user->operand(index));
    TrackedObject* object = by_value_[base->id];
    if (object) object->uses.push_back({user, index, offset, classify(user, index, base)});
    if (user->is(Phi) && (object || by_value_[user->id]) && paths_.has_block(user->block)) {
      follow_merge(object, user, user->block->predecessors[index]);
    } else if (object && object->uses.back().kind > UseKind::Question) {
      follow_way_out(*object, object->uses.back());
    }
  }

  void follow_merge(TrackedObject* input, const Instruction* phi, Block* from) {
    TrackedObject* merged = by_value_[phi->id];
    if (!paths_.has_edge(from, phi->block)) {
      (merged ? merged : input)->spoiling_edges.emplace_back(from, phi->block);
    } else if (!merged) {
      input->escapes = true;
    }
  }

  void follow_way_out(TrackedObject& object, const ObjectUse& use) {
    Block* block = use.user->block;
    if (!paths_.has_block(block)) {
      for (Block* predecessor : block->predecessors) object.spoiling_edges.emplace_back(predecessor, block);
    } else if (const TrackedObject* holder = use.kind == UseKind::Stored ? object_at(use.user->operand(0)) : nullptr) {
      holdings_.push_back({&object, holder});
    } else {
      object.escapes = true;
    }
  }

  const Paths& paths_;
  std::vector<TrackedObject> objects_;
  std::vector<TrackedObject*> by_value_;
  std::vector<Holding> holdings_;
};

}  // namespace

std::vector<TrackedObject> track_objects(const Graph& graph, std::span<Instruction* const> origins,
                                         const Paths& paths) {
  return origins.empty() ? std::vector<TrackedObject>() : Tracker(graph, origins, paths).run();
}

std::vector<TrackedObject> track_objects(const Graph& graph, std::span<Instruction* const> origins) {
  const auto all = [](auto...) { return true; };
  return track_objects(graph, origins, {graph.blocks, all, all});
}

bool is_replaceable(const Instruction* object) {
  if (object->is(NewObject)) return !vm::shape_of(object->class_type).has_finalizer;
  return object->is(NewVector) && vm::traits_of(object->class_type).array_element && object->operand(0)->is_integer() &&
         static_cast<uint64_t>(object->operand(0)->immediate) <= tuning::max_replaced_fields;
}

}  // namespace hunch::jit
