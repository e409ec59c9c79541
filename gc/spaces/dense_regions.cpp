#include "gc/spaces/dense_regions.h"

#include <utility>

#include "base/os_memory.h"
#include "gc/spaces/pages.h"
#include "gc/tuning.h"

namespace hunch::gc {

Range DenseRegions::range_of(size_t first, size_t end) const {
  return {space_.start + first * os::huge_page_size, space_.start + end * os::huge_page_size};
}

DenseRegions::Finding DenseRegions::look(Address top) {
  const size_t count = (top - space_.start) / os::huge_page_size;
  is_huge_.resize(std::max(is_huge_.size(), count));
  for (size_t looked = 0; looked < tuning::regions_to_look_at; ++next_) {
    if (next_ >= count) {
      next_ = 0;
      return std::exchange(has_found_any_, false) ? Finding::Dense : Finding::NoneInWholePass;
    }
    if (is_huge_[next_]) continue;
    ++looked;
    if (resident_bytes_from(range_of(next_, next_ + 1).start) < tuning::least_dense_size) continue;
    adopt(next_++);
    has_found_any_ = true;
    return Finding::Dense;
  }
  return Finding::NoneYet;
}

// What lies ahead gets huge pages for half the length of the run, which bounds what a wrong guess wastes.
void DenseRegions::adopt(size_t region) {
  size_t run = 1;
  while (run <= region && run < 2 * tuning::most_regions_ahead && is_huge_[region - run]) ++run;
  size_t end = region + 1;
  // Those that the program has reached with small pages are judged in their turn.
  const size_t last = std::min(region + run / 2, space_.size() / os::huge_page_size - 1);
  while (end <= last && resident_bytes_from(range_of(end, end + 1).start) == 0) ++end;
  is_huge_.resize(std::max(is_huge_.size(), end));
  std::fill_n(is_huge_.begin() + static_cast<ptrdiff_t>(region), end - region, true);
  prefer_huge_pages(range_of(region, end));
  collapse_into_huge_pages(range_of(region, region + 1));
}

}  // namespace hunch::gc
