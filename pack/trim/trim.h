#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pack/rewrite/rewrite_module.h"
#include "pack/trim/scanner.h"

namespace hunch::runtime {
struct LaunchPlan;
struct ProfileFile;
}  // namespace hunch::runtime

namespace hunch::pack {

struct TrimRequest {
  ScanOptions scan;
  std::vector<std::string> roots;
  std::vector<std::string> descriptor_paths;
  std::vector<std::string> questions;
};

struct TrimmedApp {
  std::map<std::string, RewrittenModule> assemblies;  // By the path of the original.
  std::set<std::string> native_libraries;             // As their P/Invokes name them.
  std::set<std::string> warnings;
  std::string answers;
};

// `profile` may be null. What ran in it is kept, and it is changed to fit the trimmed methods. Throws an Error.
TrimmedApp trim(const runtime::LaunchPlan& plan, const TrimRequest& request, runtime::ProfileFile* profile);

}  // namespace hunch::pack
