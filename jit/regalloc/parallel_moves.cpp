#include "jit/regalloc/parallel_moves.h"

#include <algorithm>
#include <set>

namespace hunch::jit {
namespace {

// Makes the moves that overwrite no source, without comparing each with all the others.
void sequence_unblocked(ScratchVector<Move>& parallel, ScratchVector<Move>& sequence) {
  std::set<std::pair<Storage::Kind, uint32_t>> sources;
  for (const Move& move : parallel) sources.insert({move.from.kind, move.from.index});
  std::erase_if(parallel, [&](const Move& move) {
    if (sources.contains({move.to.kind, move.to.index})) return false;
    sequence.push_back(move);
    return true;
  });
}

}  // namespace

void sequence_moves(ScratchVector<Move>& parallel, ScratchVector<Move>& sequence) {
  std::erase_if(parallel, [](const Move& move) { return move.to == move.from; });
  constexpr size_t max_compared = 64;
  if (parallel.size() > max_compared) sequence_unblocked(parallel, sequence);
  while (!parallel.empty()) {
    const auto ready = std::ranges::find_if(parallel, [&](const Move& move) {
      return std::ranges::none_of(parallel, [&](const Move& other) { return other.from == move.to; });
    });
    if (ready != parallel.end()) {
      sequence.push_back(*ready);
      parallel.erase(ready);
      continue;
    }
    // Only cycles are left.
    const bool is_general = std::ranges::all_of(
        parallel, [](const Move& move) { return move.to.is_register() && move.to.index < first_float_register; });
    const Register spare = is_general ? machine().scratch : machine().spare;
    const Storage blocked = parallel.front().to;
    sequence.push_back({Storage::in(spare), blocked});
    for (Move& move : parallel) {
      if (move.from != blocked) continue;
      move.from = Storage::in(spare);
      sequence.back().size_in_bytes = move.size_in_bytes;
    }
  }
}

}  // namespace hunch::jit
