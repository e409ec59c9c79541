#pragma once

#include <thread>

namespace hunch::vm {
class ClassHierarchy;
}

namespace hunch::runtime {

// For --stress=invalidation: a thread that has facts fail at random, as if classes were loading, while it exists.
class RandomInvalidator {
 public:
  explicit RandomInvalidator(vm::ClassHierarchy& hierarchy);

 private:
  std::jthread thread_;
};

}  // namespace hunch::runtime
