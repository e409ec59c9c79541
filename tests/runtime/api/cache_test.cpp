#include <cstddef>
#include <cstdlib>
#include <filesystem>

#include "tests/runtime/api/host.h"
#include "tests/support/paths.h"

namespace hunch::testing {
namespace {

namespace fs = std::filesystem;

class HostCache : public Host {
 protected:
  // Gives a new runtime a small job, and destroys it. Returns the size of the code in the cache then.
  uintmax_t cached_after(const HunchOptions& given) {
    EXPECT_OK(hunch_destroy_runtime(runtime));
    start(given);
    EXPECT_EQ(call("Churn", {hunch_int(100)}).as.integer, 100);
    EXPECT_OK(hunch_destroy_runtime(runtime));
    start(default_options());
    uintmax_t size = 0;
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(directory.path())) {
      if (file.path().extension() == ".code") size += file.file_size();
    }
    return size;
  }

  const TemporaryDirectory directory;
  const std::string folder = directory.path() + "/game/cache";
  HunchOptions options = default_options();
};

TEST_F(HostCache, SparesALaterRuntimeMostOfItsCompiling) {
  options.cache_folder = folder.c_str();
  const uintmax_t first = cached_after(options);
  EXPECT_GT(first, 0);
  // Whatever it compiles, it saves.
  EXPECT_LT(cached_after(options), first + first / 4);
}

TEST_F(HostCache, KeepsToTheHostsLimit) {
  options.cache_folder = folder.c_str();
  options.cache_limit_in_bytes = 4096;
  EXPECT_LE(cached_after(options), 4096);
  EXPECT_TRUE(fs::exists(folder));
}

TEST_F(HostCache, ThereIsNoneUnlessTheHostAsksWhateverTheEnvironmentSays) {
  setenv("HUNCH_CACHE", folder.c_str(), 1);
  cached_after(options);
  // A host that was built with the first header has other things where the later fields are.
  options.size = offsetof(HunchOptions, cache_folder);
  options.cache_folder = folder.c_str();
  cached_after(options);
  setenv("HUNCH_CACHE", "off", 1);
  EXPECT_TRUE(fs::is_empty(directory.path()));
}

}  // namespace
}  // namespace hunch::testing
