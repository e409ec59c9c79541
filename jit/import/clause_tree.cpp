#include "jit/import/clause_tree.h"

#include <algorithm>
#include <tuple>

#include "jit/policy/method_limits.h"
#include "jit/values/il.h"

namespace hunch::jit {
namespace {

using Part = ClauseRange::Part;

// Outer ranges come before those within them.
bool precedes(const ClauseRange& a, const ClauseRange& b) {
  return std::tie(a.start, b.end, a.part, b.clause) < std::tie(b.start, a.end, b.part, a.clause);
}

bool protects_same_range(const ClauseRange& range, const ClauseRange* outer) {
  return range.part == Part::Try && outer && outer->part == Part::Try && outer->start == range.start &&
         outer->end == range.end;
}

}  // namespace

ClauseTree::ClauseTree(std::span<const vm::ExceptionClause> clauses, size_t il_size, Arena& arena) {
  if (clauses.empty()) return;
  check_limit(clauses.size(), vm::limits::clauses, "exception clauses");
  ranges_ = arena.array<ClauseRange>(3 * clauses.size());
  size_t count = 0;
  for (const vm::ExceptionClause& clause : clauses) {
    ranges_[count++] = {clause.try_start, clause.try_end, Part::Try, &clause};
    ranges_[count++] = {clause.handler_start, clause.handler_end, Part::Handler, &clause};
    if (clause.kind == vm::ExceptionClause::Kind::Filter)
      ranges_[count++] = {clause.filter_start, clause.handler_start, Part::Filter, &clause};
  }
  ranges_ = ranges_.first(count);
  std::ranges::sort(ranges_, precedes);
  numbers_ = arena.array<uint32_t>(il_size);
  nest();
  pair_up(clauses, arena);
}

// One sweep along the IL, with the ranges that are open there.
void ClauseTree::nest() {
  std::vector<uint32_t> open;
  uint32_t next = 0;
  for (uint32_t offset = 0; offset <= numbers_.size(); offset++) {
    for (; !open.empty() && ranges_[open.back()].end == offset; open.pop_back())
      ranges_[open.back()].inner_count = next - open.back() - 1;
    for (; next < ranges_.size() && ranges_[next].start == offset; open.push_back(next++)) {
      ClauseRange& range = ranges_[next];
      range.parent = open.empty() ? nullptr : &ranges_[open.back()];
      if (range.end <= range.start) fail_invalid_il("a part of an exception clause is empty");
      if (range.parent && range.end > range.parent->end) fail_invalid_il("exception clauses overlap");
      range.surrounding = protects_same_range(range, range.parent) ? range.parent->surrounding : range.parent;
      range.depth = range.surrounding ? range.surrounding->depth + 1 : 1;
      check_limit(range.depth, vm::limits::clause_nesting, "exception clauses within each other");
    }
    if (!open.empty()) numbers_[offset] = open.back() + 1;
  }
}

void ClauseTree::pair_up(std::span<const vm::ExceptionClause> clauses, Arena& arena) {
  const std::span<ClauseRange*> tries = arena.array<ClauseRange*>(clauses.size());
  for (ClauseRange& range : ranges_) {
    if (range.part == Part::Try) tries[range.clause - clauses.data()] = &range;
  }
  for (ClauseRange& range : ranges_) {
    if (range.part == Part::Try) continue;
    ClauseRange& guarded = *tries[range.clause - clauses.data()];
    if (range.surrounding != guarded.surrounding) fail_invalid_il("a handler does not lie beside what it protects");
    range.partner = &guarded;
    if (range.part == Part::Handler) guarded.partner = &range;
  }
}

}  // namespace hunch::jit
