#pragma once

#include "jit/ir/dominators.h"
#include "jit/ir/fold.h"

namespace hunch::jit {

// `left condition right`, between integers or pointers.
struct Relation {
  Condition condition;
  Instruction* left;
  Instruction* right;

  Relation mirrored() const { return {mirror(condition), right, left}; }
  // What this relation says of `question`, if that compares the same two values.
  std::optional<bool> answer(const Relation& question) const;
};

// What holds along the edge from one block to another, or once a check has passed.
std::optional<Relation> relation_on_edge(const Block* from, const Block* to);
std::optional<Relation> relation_after(Graph& graph, const Instruction* check);

// What is known at one point of a walk down the dominator tree, and what follows from it. Each question looks at a
// bounded number of facts.
class Facts {
 public:
  explicit Facts(const Graph& graph) : newest_(graph.instruction_id_limit(), -1) { entries_.reserve(64); }

  void add(const Relation& relation);
  size_t size() const { return entries_.size(); }
  void forget_after(size_t size);

  std::optional<bool> decide(const Relation& question) const;
  Range range(const Instruction* value) const;
  Instruction* constant_for(const Instruction* value) const;  // Or null.
  vm::Type* exact_class(const Instruction* object) const;     // Or null.

 private:
  // A fact about `subject`, chained to the one before it.
  struct Entry {
    const Instruction* subject;
    Instruction* other;
    Condition condition;
    bool is_about_class;  // The subject's type is the class of `other`.
    int previous;
  };

  void push(Entry entry);
  template <typename Predicate>
  const Entry* find(const Instruction* subject, const Predicate& predicate) const;

  Range range(const Instruction* value, int depth) const;
  Range range_from_operands(const Instruction* value, int depth) const;
  bool is_at_most(const Instruction* a, int64_t gap, const Instruction* b, int depth) const;
  bool is_exact_sum(const Instruction* value) const;
  bool proves(Condition condition, const Instruction* left, const Instruction* right) const;

  std::vector<Entry> entries_;
  std::vector<int> newest_;
};

}  // namespace hunch::jit
