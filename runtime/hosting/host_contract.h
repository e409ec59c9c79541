#pragma once

#include <string>

#include "runtime/options/options.h"

namespace hunch::runtime {

// What hostpolicy tells a runtime only through the structure whose address is in HOST_RUNTIME_CONTRACT.
struct HostContract {
  std::string entry_assembly_name;  // Empty if the host does not say.
  std::string bundle_path;          // Empty unless the process is a single-file app.
  std::string extraction_folder;    // Where the host has put that app's native libraries, if anywhere.

  static HostContract read(const Properties& properties);
};

}  // namespace hunch::runtime
