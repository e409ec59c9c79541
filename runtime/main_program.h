#pragma once

#include <string>
#include <vector>

#include "runtime/hosting/host_environment.h"
#include "runtime/options/options.h"

namespace hunch::runtime {

// An app that has the process to itself.
struct MainProgram {
  std::string name;  // What errors start with.
  std::string app_path;
  std::vector<std::string> arguments;
  Options options;
  std::string cache_choice;     // A folder or "off". If empty, the environment decides.
  bool compiles_all = false;    // In place of running it: see compile_all.h.
  bool rebuilds_image = false;  // In place of running it, write the image that its properties name.
  std::string (*library_image_for)(unsigned release) = nullptr;  // Null if there is no installation to have one.
};

// Ends the process with the app's exit code. Returns a failing one, after a message, if no runtime can start.
int run_main_program(const MainProgram& program, const HostEnvironment& environment);

}  // namespace hunch::runtime
