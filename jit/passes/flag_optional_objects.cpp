#include "jit/passes/flag_optional_objects.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "jit/analysis/escapes.h"
#include "jit/analysis/liveness.h"
#include "jit/analysis/slot_uses.h"
#include "jit/passes/control_flow.h"
#include "jit/passes/editing.h"
#include "jit/policy/tuning.h"

namespace hunch::jit {

using enum Opcode;

namespace {

// What a variable may hold besides null: nothing, one new object, or anything.
struct Contents {
  Instruction* object = nullptr;
  bool is_anything = false;

  // Returns whether that changed it.
  bool admit(Contents other) {
    if (is_anything || (!other.is_anything && (!other.object || other.object == object))) return false;
    *this = object ? Contents{nullptr, true} : other;
    return true;
  }
};

// A reference in a slot that is only loaded and stored whole.
struct Place {
  std::vector<Instruction*> accesses;  // Those in one block are together and in order.
  Contents contents;
};

// Finds what each phi and each place may hold.
class Holders {
 public:
  explicit Holders(const Graph& graph) : contents_(graph.instruction_id_limit(), {nullptr, true}) {
    find_places(graph);
    for (const Block* block : graph.blocks) {
      for (Instruction* phi = block->first; phi->is(Phi); phi = phi->next) {
        if (phi->type == ValueType::Ref) phis.push_back(phi);
      }
    }
    for (const Instruction* phi : phis) contents_[phi->id] = {};
    for (const auto& [key, place] : places) {
      for (const Instruction* access : place.accesses) contents_[access->id] = {};
    }
    while (spread()) {
    }
  }

  std::vector<Instruction*> phis;
  std::map<std::pair<uint32_t, int64_t>, Place> places;

  // For a store, that is what its place may hold.
  Contents contents_of(Instruction* value) const {
    if (value->is_integer(0)) return {};
    if (value->is(NewObject)) return {value};
    return value->id < contents_.size() ? contents_[value->id] : Contents{nullptr, true};
  }

 private:
  void find_places(const Graph& graph) {
    if (graph.slots.empty()) return;
    const std::vector<Instruction*> users = find_slot_users(graph.blocks);
    std::vector<SlotUse> uses = classify_slots(graph, users);
    for (const Instruction* user : users) {
      for (Instruction* operand : user->operands()) {
        const Instruction* base = strip_offsets(operand).base;
        if (base->is(SlotAddress) && !is_whole_access(user, base)) uses[base->slot->id] = SlotUse::InMemory;
      }
    }
    for (Instruction* user : users) {
      const Instruction* base = user->operand(0);
      if (base->is(SlotAddress) && uses[base->slot->id] == SlotUse::ByPieces && user->scalar == Scalar::Ref)
        places[{base->slot->id, user->immediate}].accesses.push_back(user);
    }
  }

  static bool is_whole_access(const Instruction* user, const Instruction* slot_address) {
    if ((!user->is(Load) && !user->is(Store)) || user->operand(0) != slot_address) return false;
    const vm::Piece* piece = piece_holding(*slot_address->slot->layout, user->immediate, size_of(user->scalar));
    return piece && (piece->scalar == Scalar::Ref) == (user->scalar == Scalar::Ref);
  }

  bool spread() {
    bool changed = false;
    for (const Instruction* phi : phis) {
      for (Instruction* input : phi->operands()) changed |= contents_[phi->id].admit(contents_of(input));
    }
    for (auto& [key, place] : places) {
      for (const Instruction* access : place.accesses) {
        if (access->is(Store)) place.contents.admit(contents_of(access->operand(1)));
      }
      for (const Instruction* access : place.accesses) changed |= contents_[access->id].admit(place.contents);
    }
    return changed;
  }

  std::vector<Contents> contents_;
};

bool is_null_test(const Instruction* user) {
  return (user->is(Branch) || user->is(Compare) || user->is(ThrowIf)) && user->condition <= Condition::NotEqual &&
         user->operand(1)->is_integer(0);
}

// Whether the first operand is not null once `user` has run.
bool needs_object(const Instruction* user) {
  return user->is(NullCheck) || user->is(TypeOf) || user->is(Load) || user->is(Store) ||
         (user->is(Call) && user->call->kind == CallKind::Virtual);
}

// Replaces the variables that may hold one object.
class Flagger {
 public:
  Flagger(Graph& graph, const Dominators& dominators, const Holders& holders, Instruction* object)
      : graph_(graph), dominators_(dominators), holders_(holders), object_(object) {}

  bool plan() {
    std::ranges::copy_if(holders_.phis, std::back_inserter(values_), [&](Instruction* phi) { return holds(phi); });
    for (const auto& [key, place] : holders_.places) {
      if (place.contents.object != object_) continue;
      if (is_live_at_object(place)) return false;
      places_.push_back(&place);
      std::ranges::copy_if(place.accesses, std::back_inserter(values_),
                           [](const Instruction* access) { return access->is(Load); });
    }
    const auto is_fresh = [&](const Instruction* value) {
      return value->block != object_->block && dominators_.dominates(object_->block, value->block);
    };
    return std::ranges::all_of(values_, is_fresh) && find_uses() < tuning::max_escaping_share * object_->block->weight;
  }

  void apply() {
    for (const Instruction* value : values_) {
      if (value->is(Phi)) flags_[value] = add_phi(value);
    }
    for (const Place* place : places_) add_flag_slot(*place);
    for (const Instruction* value : values_) {
      for (size_t i = 0; value->is(Phi) && i < value->operand_count; i++)
        flags_[value]->set_operand(i, flag_of(value->operand(i)));
    }
    for (const auto& [store, flagged] : stores_) flagged->set_operand(1, flag_of(store->operand(1)));
    for (const Use& use : uses_) adapt(use);
    for (const auto& [store, flagged] : stores_) remove(store);
    for (Instruction* value : values_) remove(value);
  }

 private:
  struct Use {
    Instruction* user;
    size_t index;
    bool has_object;
  };

  bool holds(Instruction* value) const { return value != object_ && holders_.contents_of(value).object == object_; }

  bool is_live_at_object(const Place& place) const {
    LiveRange range(graph_, dominators_);
    range.restart();
    for (const Instruction* access : place.accesses) {
      if (access->is(Store)) range.add_definition(access->block);
    }
    const Block* previous = nullptr;
    for (const Instruction* access : place.accesses) {
      if (std::exchange(previous, access->block) != access->block && access->is(Load)) range.add_use(access->block);
    }
    return range.is_live_in(object_->block);
  }

  // Returns how often the object would still escape. As a receiver it may not, once the call has been inlined.
  float find_uses() {
    float escaping = 0;
    for (const Block* block : dominators_.order()) {
      for (Instruction* user : *block) {
        if (holds(user)) continue;
        for (size_t i = 0; i < user->operand_count; i++) {
          Instruction* value = user->operand(i);
          if (value != object_ && !holds(value)) continue;
          const Block* place = block_of_use(user, i);
          const bool has_object = value == object_ || (i == 0 && needs_object(user)) || is_proven(value, place);
          if (!has_object && user->is(Phi)) return HUGE_VALF;
          if (value != object_) note_use({user, i, has_object});
          const bool escapes = i != 0 || user->is(Phi) || user->is(Return) || (!has_object && !is_null_test(user));
          if (escapes) escaping += place->weight;
        }
      }
    }
    return escaping;
  }

  // Uses are noted in order, so a proof in the same block comes before this use.
  bool is_proven(const Instruction* value, const Block* place) {
    return std::ranges::any_of(proofs_[value], [&](const Block* proof) { return dominators_.dominates(proof, place); });
  }

  void note_use(const Use& use) {
    uses_.push_back(use);
    const Instruction* user = use.user;
    if (use.index != 0) return;
    if (needs_object(user)) proofs_[user->operand(0)].push_back(user->block);
    if (!user->is(Branch) || !is_null_test(user)) return;
    const Block* if_object = user->block->successor(user->condition == Condition::NotEqual ? 0 : 1);
    if (if_object->predecessors.size() == 1) proofs_[user->operand(0)].push_back(if_object);
  }

  Instruction* add_phi(const Instruction* original) const {
    Instruction* phi = graph_.make(Phi, ValueType::I32, original->operands());
    phi->origin = original->origin;
    original->block->insert(phi, original->block->first);
    return phi;
  }

  void add_flag_slot(const Place& place) {
    Instruction* slot = graph_.add_slot(vm::layout_of(Scalar::I32));
    for (Instruction* access : place.accesses) {
      Builder builder(graph_, access);
      if (access->is(Load)) {
        flags_[access] = builder.load(Scalar::I32, slot);
      } else {
        builder.store(Scalar::I32, slot, 0, graph_.i32(0));
        stores_.emplace_back(access, access->previous);
      }
    }
  }

  Instruction* flag_of(const Instruction* value) const {
    const auto found = flags_.find(value);
    return found != flags_.end() ? found->second : graph_.i32(value == object_ ? 1 : 0);
  }

  void adapt(const Use& use) const {
    Instruction* user = use.user;
    Instruction* flag = flag_of(user->operand(use.index));
    Instruction* zero = graph_.i32(0);
    if (user->is(NullCheck)) {
      Builder(graph_, user).throw_if(Condition::Equal, flag, zero, vm::FailureKind::NullReference);
      remove(user);
    } else if (use.has_object) {
      user->set_operand(use.index, object_);
    } else if (is_null_test(user)) {
      user->set_operand(0, flag);
      user->set_operand(1, zero);
    } else {
      Builder builder(graph_, user);
      user->set_operand(use.index,
                        builder.select(Condition::NotEqual, flag, zero, object_, graph_.zero(ValueType::Ref)));
    }
  }

  Graph& graph_;
  const Dominators& dominators_;
  const Holders& holders_;
  Instruction* object_;
  std::vector<Instruction*> values_;  // The phis, and the loads from the places.
  std::vector<const Place*> places_;
  std::vector<Use> uses_;
  std::unordered_map<const Instruction*, std::vector<const Block*>> proofs_;  // Where each value is not null.
  std::unordered_map<const Instruction*, Instruction*> flags_;
  std::vector<std::pair<Instruction*, Instruction*>> stores_;  // Of a reference, and of its flag.
};

// Whether a phi or a slot is given a new object that could otherwise go.
bool has_candidate(const Graph& graph) {
  for (const Block* block : graph.blocks) {
    for (const Instruction* user : *block) {
      const bool is_variable = user->is(Phi) || (user->is(Store) && user->operand(0)->is(SlotAddress));
      if (is_variable && std::ranges::count(user->operands(), NewObject, &Instruction::opcode) != 0) return true;
    }
  }
  return false;
}

}  // namespace

bool flag_optional_objects(Graph& graph, ControlFlow& flow) {
  if (!has_candidate(graph)) return false;
  const Holders holders(graph);
  std::vector<Instruction*> objects;
  const auto consider = [&](Instruction* object) {
    if (object && objects.size() < tuning::max_optional_objects_tried && is_replaceable(object) &&
        object->block->weight >= tuning::min_merge_weight && std::ranges::count(objects, object) == 0)
      objects.push_back(object);
  };
  for (const auto& [key, place] : holders.places) consider(place.contents.object);
  for (Instruction* phi : holders.phis) consider(holders.contents_of(phi).object);
  for (Instruction* object : objects) {
    Flagger flagger(graph, flow.dominators(), holders, object);
    if (!flagger.plan()) continue;
    flagger.apply();
    return true;
  }
  return false;
}

}  // namespace hunch::jit
