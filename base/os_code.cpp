#include "base/os_code.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace hunch::os {

void publish_code([[maybe_unused]] std::span<uint8_t> code) {
#if defined(__aarch64__)
  __builtin___clear_cache(reinterpret_cast<char*>(code.data()), reinterpret_cast<char*>(code.data() + code.size()));
  // That cleans the caches, but another core may have fetched these addresses already, by speculation.
  // If the system refuses, we do as .NET always does, and rely on no core having been to this new memory.
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0);
#endif
}

bool flush_all_processors() { return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) == 0; }

void register_for_barriers() {
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0);
#if defined(__aarch64__)
  syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0);
#endif
}

}  // namespace hunch::os
