#pragma once

#include <span>
#include <vector>

#include "jit/ir/graph.h"

// The class library puns types freely, so a declared type says nothing about memory. Two accesses are apart only if
// their addresses show it, or if one moves a reference and the other moves something that cannot be one.
namespace hunch::jit {

// The bytes that one instruction reads or writes.
struct Location {
  Instruction* base;
  Instruction* index;
  uint8_t scale;
  bool may_hold_reference;
  bool may_hold_number;
  bool is_field;
  uint32_t size;
  int64_t offset;

  bool has_origin_of(const Location& other) const {
    return base == other.base && index == other.index && (!index || scale == other.scale);
  }
  bool is_same_as(const Location& other) const {
    return has_origin_of(other) && offset == other.offset && size == other.size;
  }
};

// What a Load reads, or what a Store, Copy or Clear writes.
Location location_of(const Instruction* access);

// Whether `instruction` may write anywhere, or may make the writes of other threads visible.
bool writes_anywhere(const Instruction* instruction);

// All that some blocks may write.
struct Writes {
  bool is_anywhere = false;
  std::vector<Location> locations;
};

Writes writes_of(std::span<Block* const> blocks);

class Aliasing {
 public:
  explicit Aliasing(const Graph& graph) : graph_(graph) {}

  bool may_overlap(const Location& a, const Location& b) const;
  bool may_change(const Writes& writes, const Location& location) const;

 private:
  bool may_overlap_in_heap(const Location& a, const Location& b) const;
  bool is_array(const Instruction* object) const;

  const Graph& graph_;
  mutable std::vector<uint8_t> has_length_;  // Few graphs need it, so the first question fills it.
};

// Whether one run of `instruction` can stand for a later one with the same operands, given the same memory.
bool is_repeatable(const Instruction* instruction);

}  // namespace hunch::jit
