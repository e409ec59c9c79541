#pragma once

#include <cstddef>
#include <string>

#include "runtime/hosting/host_environment.h"
#include "runtime/options.h"

namespace hunch::runtime {

// Those of .NET's own settings that have a meaning here.
struct Settings {
  // 0 leaves the choice to the collector.
  size_t heap_limit_in_bytes = 0;
  size_t nursery_in_bytes = 0;

  bool is_concurrent = true;
  bool is_tiered = true;
  bool uses_profiles = true;
  bool writes_perf_map = false;
  std::string disassembled_methods;
  std::string profile_path;
  std::string image_path;

  // A variable wins over a property.
  static Settings read(const HostEnvironment& environment, const Properties& properties);

  // Returns the options with these settings in place of each default.
  Options applied_to(Options options) const;
};

}  // namespace hunch::runtime
