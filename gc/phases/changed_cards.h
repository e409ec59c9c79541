#pragma once

#include <array>
#include <optional>

#include "gc/spaces/spaces.h"

namespace hunch::gc {

// Goes through the changed cards in passes, a batch at a time. Several workers may take batches at once.
class ChangedCards {
 public:
  struct Batch {
    std::array<Address, 64> starts;
    size_t size = 0;

    const Address* begin() const { return starts.data(); }
    const Address* end() const { return starts.data() + size; }
  };

  explicit ChangedCards(const Spaces& spaces) : spaces_(spaces) { enter_pause(); }

  // Passes cover the memory that was in use at the last call.
  void enter_pause() { used_ = {spaces_.old.used_range(), spaces_.large.used_range()}; }

  void start_pass();
  bool is_pass_done() const { return left_[0].size() == 0 && left_[1].size() == 0; }
  size_t found_in_pass() const { return found_; }

  // Clears the next few that are set, which may be none. Nothing if the pass is done. A store that the caller may not
  // see after this leaves its card set.
  std::optional<Batch> take(bool is_beside_program);

 private:
  void put_back(Batch& batch);

  const Spaces& spaces_;
  SpinLock lock_;
  std::array<Range, 2> used_;
  std::array<Range, 2> left_;
  size_t found_ = 0;
};

}  // namespace hunch::gc
