#include "base/check.h"

#include <cstdio>
#include <cstdlib>

namespace hunch {

void fatal(std::string_view message, const char* file, int line) {
  std::fprintf(stderr, "hunch: internal error at %s:%d: %.*s\n", file, line, static_cast<int>(message.size()),
               message.data());
  std::abort();
}

}  // namespace hunch
