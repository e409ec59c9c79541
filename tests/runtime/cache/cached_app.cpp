#include "tests/runtime/cache/cached_app.h"

#include <cstdio>

#include "base/check.h"

namespace hunch::testing {

namespace fs = std::filesystem;

CachedApp::CachedApp() {
  fs::create_directory(home);
  fs::permissions(home, fs::perms::owner_all);
  for (const char* name : {"app", "outer", "inner"}) install(built(name), app_folder);
}

fs::path CachedApp::built(const std::string& name, const std::string& symbol) {
  static const TemporaryDirectory builds;
  fs::path assembly = fs::path(builds.path()) / symbol / (name + ".dll");
  if (fs::exists(assembly)) return assembly;
  std::vector<std::string> words = {HUNCH_SOURCE_DIR "/scripts/csc", assembly,
                                    "\"" HUNCH_SOURCE_DIR "/tests/runtime/cache/" + name + ".cs\"",
                                    "-define:" + symbol};
  if (name != "app") words.emplace_back("-target:library");
  if (name != "inner") words.push_back("-r:" + built("inner").string());
  if (name == "app") words.push_back("-r:" + built("outer").string());
  const Outcome outcome = run_program(words);
  if (outcome.exit_code != 0) std::fputs((outcome.out + outcome.err).c_str(), stderr);
  HUNCH_CHECK(outcome.exit_code == 0);
  return assembly;
}

void CachedApp::install(const fs::path& assembly, const fs::path& folder) {
  fs::create_directories(folder);
  fs::copy_file(assembly, folder / assembly.filename(), fs::copy_options::overwrite_existing);
}

std::vector<std::string> CachedApp::command(const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = {HUNCH_BUILD_DIR "/corerun", "--clr-path=" + framework_directory()};
  words.insert(words.end(), options.begin(), options.end());
  words.push_back(app_folder / "app.dll");
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

Outcome CachedApp::run_plainly(std::vector<std::string> words) const {
  if (!is_checked) words.insert(words.begin(), {"env", "--unset=HUNCH_CHECKED"});
  return run_program(words, environment);
}

CachedRun CachedApp::run(const std::vector<std::string>& arguments, std::vector<std::string> launcher) const {
  std::vector<std::string> words = command(arguments);
  words.insert(words.begin() + 1, "--stats");
  launcher.insert(launcher.end(), words.begin(), words.end());
  CachedRun run{run_plainly(launcher)};
  EXPECT_EQ(run.exit_code, 0) << run.err;
  if (const size_t line = run.err.find("\ncache: "); line != std::string::npos) {
    const char* format = " cache: %d methods supplied, of which %d in tier 1, from %*d images, and %d saved";
    EXPECT_EQ(std::sscanf(&run.err[line], format, &run.supplied, &run.optimized, &run.saved), 3) << run.err;
  }
  return run;
}

std::string CachedApp::output_without_cache(const std::vector<std::string>& arguments) const {
  const CachedRun uncached = run(arguments, {"env", "HUNCH_CACHE=off"});
  EXPECT_EQ(uncached.supplied + uncached.saved, 0);
  return uncached.out;
}

// Exit does not wait long for the writer, so on a busy machine a run may save nothing.
CachedRun CachedApp::warm_up(const std::vector<std::string>& arguments) const {
  CachedRun latest = run(arguments);
  for (int tries = 0; tries < 5 && latest.supplied == 0; tries++) latest = run(arguments);
  EXPECT_GT(latest.supplied, 0) << latest.err;
  return latest;
}

std::vector<fs::path> CachedApp::entries() const {
  std::vector<fs::path> files;
  std::error_code missing;
  for (fs::recursive_directory_iterator file(cache, missing); file != end(file); ++file) {
    if (file.depth() == 1) files.push_back(*file);
  }
  return files;
}

}  // namespace hunch::testing
