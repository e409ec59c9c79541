#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "vm/code/code.h"

// Class hierarchy analysis, and the invalidation of the code that rests on it.
//
// While all the loaded classes under a base class or an interface run the same code for a method, tier 1 calls or
// inlines that code with no guard. In the guard's place is an idle jump to the real call. A class that disagrees turns
// those into jumps before it can have an instance, so running frames need no rewriting, and that cannot fail.
//
// A thread that is already past such a place has its receiver, whose class came earlier and so agrees.
namespace hunch::vm {

class CodeServices;
class Method;
class Type;

// That a family has only the class `witness`, or that all its classes have `target` for `declaration`.
struct HierarchyFact {
  struct Site {
    const Code* code;
    CodePatch patch;
  };

  Type* family;
  Type* witness;
  Method* declaration;  // Null if it is about the class.
  Method* target;
  bool is_checked;  // Against the classes that came before it.
  std::atomic<bool> holds = true;
  std::vector<Site> sites{};
};

// Any thread may call, in either mode.
class ClassHierarchy {
 public:
  explicit ClassHierarchy(CodeServices& code) : code_(code) {}

  // Call it before `type` can have an instance.
  void add(Type* type);

  // The strongest fact that settles the target of a call to `declaration`, or null. A generic owner has none, since
  // variance and the class library's puns bring objects of other instantiations to its methods.
  HierarchyFact* find_fact(Method* declaration);

  // The patch is applied when the fact fails, which may be now. `code` must never be unloaded.
  void watch(HierarchyFact& fact, const Code& code, CodePatch patch);

  // For stress. The same may be found again afterwards.
  void fail_any_fact(uint64_t random_number);

  size_t failure_count() const { return failure_count_; }

 private:
  // The classes that may have instances, of one base class or interface.
  struct Family {
    std::vector<Type*> classes;
    std::vector<HierarchyFact*> facts;  // Failed ones stay, and spare the search.
    bool is_open = false;               // It has members that are not listed.
  };

  class Change;

  std::vector<HierarchyFact*> join(Type* type, std::span<Type* const> supertypes, Change& change);
  void withdraw_interface_facts(Change& change);
  bool list_implementers();
  void check(HierarchyFact& fact, std::span<Type* const> classes);

  CodeServices& code_;
  std::mutex mutex_;  // Never held while loading.
  std::unordered_map<const Type*, Family> families_;
  std::deque<HierarchyFact> facts_;
  std::atomic<size_t> failure_count_ = 0;

  // Finding a class's interfaces loads more, so that waits for the first question about one. No interface has a fact
  // while a class is unlisted, or once a class may implement any.
  std::atomic<bool> lists_implementers_ = false;
  std::vector<Type*> unlisted_;
  bool are_interfaces_open_ = false;
};

}  // namespace hunch::vm
