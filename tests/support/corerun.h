#pragma once

#include <string>
#include <vector>

namespace hunch::testing {

struct Outcome {
  int exit_code;  // 128 plus the signal's number if one ended the process, as in a shell.
  std::string out;
  std::string err;
};

// Runs this build's corerun, or the one that HUNCH_TESTED_CORERUN names, to its end. `environment` holds NAME=VALUE
// settings to add to our own.
Outcome run_corerun(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {});

// Likewise for any program, which is the first word.
Outcome run_program(const std::vector<std::string>& words, const std::vector<std::string>& environment = {});

std::string read_file(const std::string& path);

}  // namespace hunch::testing
