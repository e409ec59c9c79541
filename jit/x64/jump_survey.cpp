#include "jit/x64/jump_survey.h"

#include <algorithm>

namespace hunch::jit::x64 {

// Only what lies between a jump and its target matters, and that comes later. So one walk backwards settles them all.
std::vector<bool> JumpSurvey::find_short_jumps(FunctionRef<uint32_t(CodeLabel)> offset_of) const {
  std::vector<bool> is_short;
  std::vector<int32_t> growth_from(items_.size() + 1);  // Of the code from each item to the end.
  for (size_t i = items_.size(); i-- > 0;) {
    const Item& item = items_[i];
    if (item.is_jump) {
      const uint32_t target = offset_of(item.target);
      const size_t beyond = std::ranges::upper_bound(items_, target, {}, &Item::end) - items_.begin();
      is_short.push_back(int64_t{target - item.end} + growth_from[i + 1] - growth_from[beyond] <= INT8_MAX);
    }
    growth_from[i] = growth_from[i + 1] + (!item.is_jump || is_short.back() ? item.growth : 0);
  }
  if (std::ranges::count(is_short, true) == 0) return {};
  return {is_short.rbegin(), is_short.rend()};
}

}  // namespace hunch::jit::x64
