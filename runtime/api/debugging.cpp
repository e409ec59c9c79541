#include "runtime/api/boundary.h"

namespace hunch::runtime::api {

extern "C" HunchStatus hunch_allow_debugger(HunchRuntime* runtime, bool is_allowed) {
  return enter([&](Call& call) {
    call.check(runtime);
    call.embedding.runtime->allow_debugger(is_allowed);
  });
}

}  // namespace hunch::runtime::api
