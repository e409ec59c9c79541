#include "base/checked_mode.h"

#include <cstdlib>

namespace hunch {

bool is_checked_mode() {
#ifdef NDEBUG
  static const bool is_asked_for = std::getenv("HUNCH_CHECKED") != nullptr;
  return is_asked_for;
#else
  return true;
#endif
}

}  // namespace hunch
