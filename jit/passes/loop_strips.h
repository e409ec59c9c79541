#pragma once

#include "jit/analysis/induction.h"

// Strip mining lets a counted loop reach a safepoint soon with no poll in its body:
//
//   do { body } while (++i < n);   =>   for (;;) {
//                                         end = n - i > strip ? i + strip : n;
//                                         do { body } while (++i < end);
//                                         if (i >= n) break;
//                                         poll;
//                                       }
namespace hunch::jit {

// Gives a loop that `ends_at_limit` an outer one, which polls after every so many trips. Its own blocks and values
// stay.
void mine_strips(Graph& graph, const CountedLoop& counted, int64_t trips);

}  // namespace hunch::jit
