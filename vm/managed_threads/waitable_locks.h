#pragma once

#include <memory>
#include <span>
#include <vector>

#include "vm/managed_threads/waitable.h"

namespace hunch::vm {

// The locks of some waitable objects. They are always taken in order of address, so no two sets deadlock.
class WaitableLocks {
 public:
  using Objects = std::span<const std::shared_ptr<Waitable>>;

  // Neither locks anything. The caller keeps these objects alive. There may be none, and some may be the same.
  explicit WaitableLocks(Waitable& object) : only_(&object) {}
  explicit WaitableLocks(Objects objects);

  // These never allocate.
  void lock() {
    for_each([](Waitable& object) { object.lock.lock(); });
  }
  void unlock() {
    for_each([](Waitable& object) { object.lock.unlock(); });
  }

  bool contains(const std::shared_ptr<Waitable>& object) const;

  // Adds `others` to a set that is locked, and keeps them alive. To keep to the order it lets go of every lock
  // meanwhile, so whatever the caller has read may have changed.
  void widen(std::vector<std::shared_ptr<Waitable>> others);

  // Visits each object once.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    if (only_ != nullptr) visit(*only_);
    for (const std::shared_ptr<Waitable>& object : several_) visit(*object);
  }

 private:
  Waitable* only_ = nullptr;  // The usual set, which needs no vector. If it is not null, `several_` is empty.
  std::vector<std::shared_ptr<Waitable>> several_;
};

}  // namespace hunch::vm
