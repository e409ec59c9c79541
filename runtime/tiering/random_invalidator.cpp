#include "runtime/tiering/random_invalidator.h"

#include <random>

#include "runtime/tiering/tuning.h"
#include "vm/code/class_hierarchy.h"

namespace hunch::runtime {

RandomInvalidator::RandomInvalidator(vm::ClassHierarchy& hierarchy)
    : thread_([&hierarchy](const std::stop_token& stop) {
        std::minstd_rand random(std::chrono::steady_clock::now().time_since_epoch().count());
        while (!stop.stop_requested()) {
          std::this_thread::sleep_for(tuning::time_between_random_invalidations);
          hierarchy.fail_any_fact(random());
        }
      }) {}

}  // namespace hunch::runtime
