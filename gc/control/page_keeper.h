#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "gc/spaces/dense_regions.h"
#include "gc/work/effort.h"

namespace hunch::gc {

// The part of the work between pauses that only talks to the system, and so never holds up a pause: faults memory in
// ahead of promotion, and gives huge pages to dense large objects.
//
// A huge page takes 0.1 ms to fault in, or 4 ms in a virtual machine whose host has yet to supply it, and the processor
// may do nothing else meanwhile. Where that is longer than the program will wait, the heap grows by small pages.
class PageKeeper {
 public:
  PageKeeper(Range old_space, Range large_space);

  struct Orders {
    std::vector<Range> to_warm;
    Address large_top;
    Clock::duration longest_fault;
  };

  // Any thread may call it. Returns whether there is anything new to do.
  bool give(const Orders& orders);

  // The heap's own thread takes a short step, and is told when to take the next.
  Clock::time_point step();

 private:
  bool warm_some();
  Clock::time_point look_for_dense_regions(Address large_top);
  void choose_page_size(Clock::duration longest_fault);

  const Range old_space_;

  std::mutex mutex_;  // Of these three.
  std::deque<Range> to_warm_;
  Address large_top_;
  Clock::duration longest_fault_ = Clock::duration::max();

  Clock::duration huge_fault_time_{};  // A moving average.
  bool uses_small_pages_ = false;
  DenseRegions dense_regions_;
  Address seen_large_top_;
  Clock::duration look_wait_{};
  Clock::time_point next_look_ = Clock::time_point::max();
};

}  // namespace hunch::gc
