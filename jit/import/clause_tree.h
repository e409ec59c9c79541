#pragma once

#include <span>

#include "base/arena.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

// The IL that one part of an exception clause covers.
struct ClauseRange {
  enum class Part : uint8_t { Handler, Filter, Try };

  uint32_t start;
  uint32_t end;
  Part part;
  const vm::ExceptionClause* clause;
  const ClauseRange* parent;
  const ClauseRange* surrounding;  // The parent, but for other clauses that protect just the same range.
  uint32_t depth;                  // By that link.
  const ClauseRange* partner;      // A try's handler, or the try of a handler or a filter.
  uint32_t inner_count;            // The ranges within it, which follow it in the tree's order.

  bool contains(int64_t offset) const { return offset >= start && offset < end; }
};

// How a method's clauses lie within each other. Of those that protect the same range, the earlier is the inner.
class ClauseTree {
 public:
  ClauseTree() = default;
  // Fails with InvalidProgram unless they nest as ECMA-335 I.12.4.2 says. They lie within the IL.
  ClauseTree(std::span<const vm::ExceptionClause> clauses, size_t il_size, Arena& arena);

  std::span<const ClauseRange> ranges() const { return ranges_; }

  // The innermost range at an offset, or null.
  const ClauseRange* at(size_t offset) const {
    return offset < numbers_.size() && numbers_[offset] != 0 ? &ranges_[numbers_[offset] - 1] : nullptr;
  }
  const ClauseRange* at(size_t offset, ClauseRange::Part part) const { return innermost(at(offset), part); }

  // That range or the nearest around it that is such a part, or null.
  static const ClauseRange* innermost(const ClauseRange* range, ClauseRange::Part part) {
    while (range && range->part != part) range = range->parent;
    return range;
  }

 private:
  void nest();
  void pair_up(std::span<const vm::ExceptionClause> clauses, Arena& arena);

  std::span<ClauseRange> ranges_;
  std::span<uint32_t> numbers_;  // For each byte of IL, its innermost range, counting from 1.
};

}  // namespace hunch::jit
