#pragma once

#include <span>
#include <vector>

#include "base/function_ref.h"
#include "jit/ir/graph.h"

// Escape analysis: what becomes of the pointers to a new object, or to a slot. `replace_allocations` asks about all of
// a graph. `choose_exits` asks about its usual paths, to learn which others are worth leaving out.
namespace hunch::jit {

enum class UseKind : uint8_t {
  Offset,         // An Address at a constant distance. Its own uses are listed too.
  Access,         // The place of a plain Load, Store, Copy or Clear.
  SelfReference,  // Either operand of a store of the object into itself. An open delegate is its own target.
  IdentityTest,   // Against another pointer, which cannot equal an object that has not escaped.
  KeepAlive,
  // The rest need the object to exist, as the graph stands.
  Question,  // About its class, its length or its address. That usually folds, once no phi is in between.
  Merge,     // An input of a phi.
  Stored,    // The value of a Store.
  Escape,
};

struct ObjectUse {
  Instruction* user;
  size_t index;
  int64_t offset;  // Of the operand from the start of the object.
  UseKind kind;

  bool needs_object() const { return kind >= UseKind::Question; }
};

struct TrackedObject {
  Instruction* origin;          // An allocation, or a slot's address.
  std::vector<ObjectUse> uses;  // Those in one block are together and in order. They need not be on the paths.
  bool escapes = false;         // On the paths, by itself or inside another that does.
  std::vector<std::pair<Block*, Block*>> spoiling_edges;  // Off the paths, where it would escape or meet other values.
};

// The part of a graph to ask about.
struct Paths {
  std::span<Block* const> order;  // All the blocks. A phi is seen through only if its inputs come before it.
  FunctionRef<bool(const Block*)> has_block;
  FunctionRef<bool(const Block* from, const Block* to)> has_edge;
};

// One for each origin, in order. A phi stands for an object if that is its only input along the paths.
std::vector<TrackedObject> track_objects(const Graph& graph, std::span<Instruction* const> origins, const Paths& paths);
std::vector<TrackedObject> track_objects(const Graph& graph, std::span<Instruction* const> origins);

// Whether `object` is an allocation of a kind that can go, if it does not escape.
bool is_replaceable(const Instruction* object);

}  // namespace hunch::jit
