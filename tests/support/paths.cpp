#include "tests/support/paths.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/check.h"

namespace hunch::testing {

namespace fs = std::filesystem;

constexpr unsigned sdk_release = 10;

unsigned tested_release() {
  const char* chosen = std::getenv("HUNCH_DOTNET");
  return chosen ? std::stoul(chosen) : sdk_release;
}

std::string framework_directory() {
  if (const char* other = std::getenv("HUNCH_TESTED_FRAMEWORK")) return other;
  const fs::path link = tested_release() == sdk_release ? HUNCH_SOURCE_DIR "/build/framework"
                                                        : HUNCH_SOURCE_DIR
                            "/build/installation/shared/Microsoft.NETCore.App";
  if (!fs::exists(link)) HUNCH_CHECK(std::system("'" HUNCH_SOURCE_DIR "/dev' setup") == 0);
  return fs::canonical(tested_release() == sdk_release ? link : fs::directory_iterator(link)->path());
}

std::string compiled_assembly(std::string_view source, unsigned release) {
  const std::string command =
      fmt::format("'{0}/dev' compile --dotnet {2} '{0}/{1}' >/dev/null", HUNCH_SOURCE_DIR, source, release);
  HUNCH_CHECK(std::system(command.c_str()) == 0);
  const std::string folder = release == sdk_release ? "assemblies" : fmt::format("assemblies{}", release);
  return (fs::path(HUNCH_SOURCE_DIR "/build") / folder / source).replace_extension(".dll");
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
