#include "vm/code/class_hierarchy.h"

#include <algorithm>

#include "base/memory_reserve.h"
#include "vm/code/code_services.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/failure.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/tuning.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

bool may_have_instances(const Type* type) {
  return !type->is_type_desc() && !type->is_abstract() && !type->is_interface() && !type->is_byref_like() &&
         !type->contains_generic_parameters();
}

bool has_family(Type* type) {
  return type->instantiation().empty() && !type->is_sealed() && !type->context().is_collectible() &&
         (type->is_interface() || type->parent() != nullptr);
}

void add_base_classes(Type* type, std::vector<Type*>& supertypes) {
  for (Type* level = type; level != nullptr; level = level->parent()) {
    if (has_family(level)) supertypes.push_back(level);
  }
}

// Returns false if they cannot be loaded, or not without asking the program.
bool add_interfaces(Type* type, std::vector<Type*>& supertypes) try {
  const ManagedCodeBan ban;
  for (Type* level = type->is_array() ? type->parent() : type; level != nullptr; level = level->parent())
    std::ranges::copy_if(declared_interfaces(level->definition()), std::back_inserter(supertypes), has_family);
  return true;
} catch (const Failure&) {
  return false;
}

Method* try_find_implementation(Type* type, Method* declaration) try {
  const ManagedCodeBan ban;
  return find_implementation(type, declaration);
} catch (const Failure&) {
  return nullptr;
}

}  // namespace

// Holds the lock. By the time that it lets go, no processor can run past a site of a fact that has failed.
class ClassHierarchy::Change {
 public:
  explicit Change(ClassHierarchy& hierarchy) : hierarchy_(hierarchy), lock_(hierarchy.mutex_) {}
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;

  ~Change() {
    if (patched_.empty()) return;
    CodeSpace::publish_patches();
    lock_.unlock();
    for (const Code* code : patched_) hierarchy_.code_.provider.assumption_failed(*code);
  }

  void fail(HierarchyFact& fact) {
    if (fact.holds.exchange(false) && !fact.sites.empty()) hierarchy_.failure_count_++;
    for (const auto& [code, patch] : std::exchange(fact.sites, {})) {
      hierarchy_.code_.space.patch(code->start, patch);
      if (patched_.empty() || patched_.back() != code) patched_.push_back(code);
    }
  }

  // The fact may be true yet.
  void withdraw(HierarchyFact& fact) {
    fail(fact);
    std::erase(hierarchy_.families_[fact.family].facts, &fact);
  }

 private:
  ClassHierarchy& hierarchy_;
  const MemoryReserveScope cannot_stop_halfway_;
  std::unique_lock<std::mutex> lock_;
  std::vector<const Code*> patched_;
};

void ClassHierarchy::add(Type* type) {
  if (!may_have_instances(type)) return;
  const bool is_collectible = type->context().is_collectible();
  std::vector<Type*> supertypes;
  add_base_classes(type, supertypes);
  const bool is_listed = (lists_implementers_ || is_collectible) && add_interfaces(type, supertypes);
  std::vector<HierarchyFact*> in_doubt;
  {
    Change change(*this);
    if (!is_listed) {
      if (!is_collectible) unlisted_.push_back(type);
      are_interfaces_open_ |= is_collectible;
      withdraw_interface_facts(change);
    }
    in_doubt = join(type, supertypes, change);
  }
  for (HierarchyFact* fact : in_doubt) check(*fact, {&type, 1});
}

// Returns the facts that hold only if the class agrees.
std::vector<HierarchyFact*> ClassHierarchy::join(Type* type, std::span<Type* const> supertypes, Change& change) {
  std::vector<HierarchyFact*> in_doubt;
  for (Type* supertype : supertypes) {
    if (supertype->is_named("System.Runtime.InteropServices", "IDynamicInterfaceCastable")) {
      are_interfaces_open_ = true;
      withdraw_interface_facts(change);
    }
    Family& family = families_[supertype];
    if (family.is_open) continue;
    family.is_open = type->context().is_collectible() || family.classes.size() == tuning::max_family_size;
    if (family.is_open) {
      family.classes = std::vector<Type*>();
    } else if (std::ranges::find(family.classes, type) == family.classes.end()) {
      family.classes.push_back(type);
    }
    for (HierarchyFact* fact : family.facts) {
      if (!fact->holds || fact->witness == type) continue;
      if (family.is_open || fact->declaration == nullptr) {
        change.fail(*fact);
      } else {
        in_doubt.push_back(fact);
      }
    }
  }
  return in_doubt;
}

void ClassHierarchy::withdraw_interface_facts(Change& change) {
  if (!lists_implementers_) return;
  for (HierarchyFact& fact : facts_) {
    if (fact.holds && fact.family->is_interface()) change.withdraw(fact);
  }
}

void ClassHierarchy::check(HierarchyFact& fact, std::span<Type* const> classes) {
  const auto agrees = [&](Type* type) { return try_find_implementation(type, fact.declaration) == fact.target; };
  if (!std::ranges::all_of(classes, agrees)) Change(*this).fail(fact);
}

// Returns false if a class is still unlisted.
bool ClassHierarchy::list_implementers() {
  lists_implementers_ = true;
  for (std::vector<Type*> interfaces;; interfaces.clear()) {
    std::unique_lock lock(mutex_);
    if (unlisted_.empty() || are_interfaces_open_) return true;
    Type* type = unlisted_.back();
    lock.unlock();
    if (!add_interfaces(type, interfaces)) return false;
    Change change(*this);
    if (unlisted_.empty() || unlisted_.back() != type) continue;
    join(type, interfaces, change);
    unlisted_.pop_back();
  }
}

HierarchyFact* ClassHierarchy::find_fact(Method* declaration) {
  Type* owner = declaration->owner();
  if (!has_family(owner) || (owner->is_interface() && !list_implementers())) return nullptr;
  std::unique_lock lock(mutex_);
  const auto usable_family = [&]() -> Family* {
    if (owner->is_interface() && (are_interfaces_open_ || !unlisted_.empty())) return nullptr;
    const auto found = families_.find(owner);
    return found != families_.end() && !found->second.classes.empty() ? &found->second : nullptr;
  };
  Family* family = usable_family();
  if (family == nullptr) return nullptr;
  Type* witness = family->classes[0];
  Method* subject = family->classes.size() > 1 ? declaration : nullptr;
  const auto known = std::ranges::find(family->facts, subject, &HierarchyFact::declaration);
  HierarchyFact* fact = known != family->facts.end() ? *known : nullptr;
  if (fact == nullptr) {
    Method* target = nullptr;
    if (subject != nullptr) {
      lock.unlock();
      target = try_find_implementation(witness, subject);
      lock.lock();
      if (target == nullptr || usable_family() == nullptr) return nullptr;
    }
    family->facts.reserve(family->facts.size() + 1);
    fact = &facts_.emplace_back(owner, witness, subject, target, subject == nullptr);
    family->facts.push_back(fact);
  }
  // Classes that come from now on check it themselves.
  if (!fact->is_checked) {
    const std::vector<Type*> classes = family->classes;
    lock.unlock();
    check(*fact, classes);
    lock.lock();
    fact->is_checked = true;
  }
  return fact->holds ? fact : nullptr;
}

void ClassHierarchy::watch(HierarchyFact& fact, const Code& code, CodePatch patch) {
  Change change(*this);
  fact.sites.push_back({&code, patch});
  if (!fact.holds) change.fail(fact);
}

void ClassHierarchy::fail_any_fact(uint64_t random_number) {
  Change change(*this);
  if (facts_.empty()) return;
  HierarchyFact& fact = facts_[random_number % facts_.size()];
  if (fact.holds) change.withdraw(fact);
}

}  // namespace hunch::vm
