#pragma once

#include <cstddef>
#include <string>

#include "runtime/hosting/diagnostic_settings.h"
#include "runtime/hosting/host_environment.h"
#include "runtime/options/options.h"

namespace hunch::runtime {

// Those of .NET's own settings that have a meaning here.
struct Settings {
  // 0 leaves the choice to the collector.
  size_t heap_limit_in_bytes = 0;
  size_t nursery_in_bytes = 0;
  unsigned collector_workers = 0;

  size_t total_memory_in_bytes = 0;  // In place of the machine's or the container's, unless 0.
  size_t high_memory_percent = 90;
  size_t default_stack_in_bytes = 0;  // 0 leaves it to ulimit -s.

  bool is_server = false;
  bool is_concurrent = true;
  bool is_tiered = true;
  bool uses_profiles = true;
  bool writes_perf_map = false;
  std::string jitdump_folder;
  std::string disassembled_methods;
  std::string profile_path;
  std::string image_path;
  DiagnosticSettings diagnostics;

  // A variable wins over a property.
  static Settings read(const HostEnvironment& environment, const Properties& properties);

  // Returns the options with these settings in place of each default.
  Options applied_to(Options options) const;
};

}  // namespace hunch::runtime
