#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "runtime/options/options.h"

namespace hunch::runtime {

struct CommandLine {
  enum class Action : uint8_t { Run, ShowHelp, ShowVersion, ShowCache, ClearCache, PrecompileLibrary, AdaptDebugger };

  Action action = Action::Run;
  bool compiles_all = false;  // In place of running the app.
  Options options;
  std::string cache_choice;  // What --cache says, if anything.
  std::string app_path;
  std::vector<std::string> app_arguments;
};

// Options end at the assembly's path: what follows it belongs to the program. Not thread-safe.
Result<CommandLine> parse_command_line(int argc, char* const* argv);

std::string_view help_text();

}  // namespace hunch::runtime
