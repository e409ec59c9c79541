#pragma once

#include <vector>

#include "gc/object_model.h"

namespace hunch::gc {

// A large array is often a pooled buffer or a table of which little is ever touched, and a huge page under it would
// waste up to 512 times that. So the large space starts with small pages, and this gives huge ones to the regions that
// turn out to be used in full, and to those that a run of them is heading for. One thread uses it, and needs no lock.
class DenseRegions {
 public:
  explicit DenseRegions(Range space) : space_(space) {}

  enum class Finding : uint8_t { Dense, NoneYet, NoneInWholePass };

  // Looks at some of the regions below `top`.
  Finding look(Address top);

 private:
  Range range_of(size_t first, size_t end) const;
  void adopt(size_t region);

  const Range space_;
  std::vector<bool> is_huge_;  // By region.
  size_t next_ = 0;
  bool has_found_any_ = false;  // In this pass.
};

}  // namespace hunch::gc
