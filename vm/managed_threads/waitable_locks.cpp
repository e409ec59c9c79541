#include "vm/managed_threads/waitable_locks.h"

#include <algorithm>
#include <utility>

namespace hunch::vm {
namespace {

std::vector<std::shared_ptr<Waitable>> in_locking_order(std::vector<std::shared_ptr<Waitable>> objects) {
  std::sort(objects.begin(), objects.end());
  objects.erase(std::unique(objects.begin(), objects.end()), objects.end());
  return objects;
}

}  // namespace

WaitableLocks::WaitableLocks(Objects objects) {
  if (objects.size() == 1) only_ = objects.front().get();
  if (objects.size() > 1) several_ = in_locking_order({objects.begin(), objects.end()});
}

bool WaitableLocks::contains(const std::shared_ptr<Waitable>& object) const {
  return object.get() == only_ || std::binary_search(several_.begin(), several_.end(), object);
}

void WaitableLocks::widen(std::vector<std::shared_ptr<Waitable>> others) {
  for_each([&](Waitable& object) { others.push_back(object.shared_from_this()); });
  unlock();
  only_ = nullptr;
  several_ = in_locking_order(std::move(others));
  lock();
}

}  // namespace hunch::vm
