#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace hunch::vm {

class Observer;
class Thread;

// Values that a program sets and the runtime keeps for it.
struct ProgramSettings {
  std::atomic<int32_t> exit_code = 0;
  std::atomic<int32_t> latency_mode = 1;  // GCLatencyMode.Interactive. It is Batch if the heap is not concurrent.

  // What the host decided. These are set before the program starts.
  bool is_server = false;
  size_t heap_limit_in_bytes = 0;    // 0 leaves it to the collector.
  size_t total_memory_in_bytes = 0;  // In place of the machine's or the container's, unless 0.
  size_t high_memory_percent = 0;
  size_t default_stack_in_bytes = 0;  // 0 leaves it to ulimit -s.
  const std::map<std::string, std::string, std::less<>>* properties = nullptr;
  std::vector<std::string> runtime_identifiers;
  std::vector<std::string> app_folders;  // APP_PATHS.

  Observer* observer = nullptr;  // Set before any thread attaches.

  std::mutex environment_mutex;
  std::optional<std::vector<std::string>> environment;  // "name=value". Copied from the process's at its first use.

  std::atomic<const Thread*> exiting_thread = nullptr;  // The one that runs the handlers of ProcessExit.

  // How Environment.Exit ends the process.
  void (*exit_process)(int code) = std::quick_exit;
};

}  // namespace hunch::vm
