#include "runtime/corerun/cache_commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>

#include "base/function_ref.h"
#include "runtime/cache_folder/file_names.h"
#include "runtime/cache_folder/trust.h"
#include "runtime/cache_folder/whole_cache.h"
#include "runtime/options/cache_choice.h"

namespace hunch::runtime {
namespace {

struct Usage {
  uint64_t size_in_bytes = 0;
  size_t file_count = 0;
  std::chrono::system_clock::time_point last_use;

  void add(const CachedFile& file) {
    size_in_bytes += file.size_in_bytes;
    file_count++;
    last_use = std::max(last_use, file.last_use);
  }
};

Usage total_of(const std::vector<CachedFile>& files) {
  Usage total;
  for (const CachedFile& file : files) total.add(file);
  return total;
}

std::string size_text(uint64_t size_in_bytes) {
  const uint64_t kilobytes = size_in_bytes / 1024;
  return kilobytes < 1024 ? fmt::format("{} KB", kilobytes)
                          : fmt::format("{:.1f} MB", static_cast<double>(kilobytes) / 1024);
}

std::string date_text(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm date{};
  localtime_r(&seconds, &date);
  return fmt::format("{}-{:02}-{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

int refuse(std::string_view reason) {
  fmt::print(stderr, "corerun: {}\n", reason);
  return EXIT_FAILURE;
}

// `root` is not open if the folder does not exist yet.
int with_cache(std::string_view choice, FunctionRef<int(const Options&, const Descriptor& root)> command) {
  Options options;
  if (const std::optional<Error> error = choose_cache(options, choice)) return refuse(error->reason);
  if (options.cache_path.empty()) {
    fmt::print("There is no cache: it is turned off, or there is no home folder.\n");
    return EXIT_SUCCESS;
  }
  Result<Descriptor> root = open_trusted_root(options.cache_path, IfMissing::Fail);
  if (!root) return refuse(fmt::format("the cache in {} is not used: {}", options.cache_path, root.error().reason));
  return command(options, *root);
}

}  // namespace

int show_cache(std::string_view choice) {
  return with_cache(choice, [](const Options& options, const Descriptor& root) {
    const std::vector<CachedFile> files = list_cached_files(root);
    fmt::print("{}: {} of at most {}\n", options.cache_path, size_text(total_of(files).size_in_bytes),
               size_text(options.cache_limit_in_bytes));
    std::map<std::string_view, Usage> programs;
    for (const CachedFile& file : files) programs[program_of_subfolder(file.subfolder).value_or("")].add(file);
    if (!programs.empty()) fmt::print("\n      Size  Files  Last used   Program\n");
    for (const auto& [program, usage] : programs) {
      fmt::print("{:>10}  {:>5}  {}  {}\n", size_text(usage.size_in_bytes), usage.file_count, date_text(usage.last_use),
                 program);
    }
    return EXIT_SUCCESS;
  });
}

int clear_cache(std::string_view choice) {
  return with_cache(choice, [](const Options& options, const Descriptor& root) {
    const std::vector<CachedFile> files = list_cached_files(root);
    if (root) remove_cached_files(root);
    for (const CachedFile& file : files) {
      if (open_trusted_folder(root, file.subfolder, IfMissing::Fail).status_inside(file.name))
        return refuse(fmt::format("cannot remove {}/{}/{}", options.cache_path, file.subfolder, file.name));
    }
    fmt::print("Removed {} from {}\n", size_text(total_of(files).size_in_bytes), options.cache_path);
    return EXIT_SUCCESS;
  });
}

}  // namespace hunch::runtime
