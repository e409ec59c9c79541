#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/corerun.h"
#include "tests/support/paths.h"

namespace hunch::testing {

// A run, and what --stats said of the cache.
struct CachedRun : Outcome {
  int supplied = 0;
  int optimized = 0;  // Of those supplied.
  int saved = 0;
};

// app.cs and its two libraries in a folder, and a home whose cache is empty.
class CachedApp : public ::testing::Test {
 protected:
  CachedApp();

  // The assembly of a source in this folder, such as "inner", compiled with a symbol defined.
  static std::filesystem::path built(const std::string& name, const std::string& symbol = "UNEDITED");
  static void install(const std::filesystem::path& assembly, const std::filesystem::path& folder);

  // corerun with `options`, and the app.
  std::vector<std::string> command(const std::vector<std::string>& arguments = {"work"}) const;
  Outcome run_plainly(std::vector<std::string> words) const;
  CachedRun run(const std::vector<std::string>& arguments = {"work"}, std::vector<std::string> launcher = {}) const;
  std::string output_without_cache(const std::vector<std::string>& arguments = {"work"}) const;

  // Runs until the cache supplies code, and returns that run.
  CachedRun warm_up(const std::vector<std::string>& arguments = {"work"}) const;

  // Every file in the programs' subfolders.
  std::vector<std::filesystem::path> entries() const;

  const TemporaryDirectory directory;
  const std::filesystem::path app_folder = directory.path() + "/app";
  const std::filesystem::path home = directory.path() + "/home é";
  const std::filesystem::path cache = home / ".cache/hunch";
  std::vector<std::string> options;
  bool is_checked = true;  // Then there is no image of the class library, and so the cache gets all of the code.
  std::vector<std::string> environment = {"HOME=" + home.string(),
                                          "XDG_CACHE_HOME=", "HUNCH_CACHE=", "HUNCH_CACHE_LIMIT="};
};

}  // namespace hunch::testing
