#include "tests/support/paths.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/check.h"

namespace hunch::testing {

namespace fs = std::filesystem;

std::string framework_directory() {
  if (const char* other = std::getenv("HUNCH_TESTED_FRAMEWORK")) return other;
  const fs::path link = HUNCH_SOURCE_DIR "/build/framework";
  if (!fs::exists(link)) HUNCH_CHECK(std::system("'" HUNCH_SOURCE_DIR "/dev' setup") == 0);
  return fs::canonical(link);
}

std::string compiled_assembly(std::string_view source) {
  const std::string command = fmt::format("'{0}/dev' compile '{0}/{1}' >/dev/null", HUNCH_SOURCE_DIR, source);
  HUNCH_CHECK(std::system(command.c_str()) == 0);
  return (fs::path(HUNCH_SOURCE_DIR "/build/assemblies") / source).replace_extension(".dll");
}

TemporaryDirectory::TemporaryDirectory() : path_(fs::canonical(fs::temp_directory_path()) / "hunch-test-XXXXXX") {
  HUNCH_CHECK(mkdtemp(path_.data()) != nullptr);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(std::string_view relative_path, std::string_view content) const {
  const fs::path file = fs::path(path_) / relative_path;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

}  // namespace hunch::testing
