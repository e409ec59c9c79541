#include "runtime/cache_folder/whole_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>

#include "base/function_ref.h"
#include "runtime/cache_folder/file_names.h"
#include "runtime/cache_folder/trust.h"

namespace hunch::runtime {
namespace {

using Clock = std::chrono::system_clock;

constexpr uint64_t block_in_bytes = 4096;

// A draft or an empty subfolder that has not changed for this long has no writer any more.
constexpr std::chrono::hours abandoned_after{1};

uint64_t blocks_for(uint64_t size_in_bytes) { return (size_in_bytes + block_in_bytes - 1) / block_in_bytes; }

Clock::time_point modified(const struct stat& status) { return Clock::from_time_t(status.st_mtim.tv_sec); }

// A subfolder that is not trusted is never used, so it is not counted or touched either.
void for_each_subfolder(const Descriptor& root, FunctionRef<void(const std::string&, const Descriptor&)> visit) {
  for (const std::string& name : root.names()) {
    if (!program_of_subfolder(name)) continue;
    if (const Descriptor folder = open_trusted_folder(root, name, IfMissing::Fail)) visit(name, folder);
  }
}

// Takes its subfolder too, if that leaves it empty. Returns whether the file is gone.
bool remove_file(const Descriptor& root, const CachedFile& file) {
  const Descriptor folder = open_trusted_folder(root, file.subfolder, IfMissing::Fail);
  if (folder && unlinkat(folder.number(), file.name.c_str(), 0) != 0 && errno != ENOENT) return false;
  unlinkat(root.number(), file.subfolder.c_str(), AT_REMOVEDIR);
  return true;
}

void remove_empty_subfolders(const Descriptor& root, Clock::time_point unchanged_since) {
  for_each_subfolder(root, [&](const std::string& name, const Descriptor& folder) {
    const std::optional<struct stat> status = folder.status();
    if (status && modified(*status) <= unchanged_since) unlinkat(root.number(), name.c_str(), AT_REMOVEDIR);
  });
}

// Returns the size of what is left.
uint64_t evict(const Descriptor& root, uint64_t limit_in_bytes) {
  const Clock::time_point abandoned = Clock::now() - abandoned_after;
  remove_empty_subfolders(root, abandoned);
  std::vector<CachedFile> files = list_cached_files(root);
  std::erase_if(files, [&](const CachedFile& file) {
    return is_draft_name(file.name) && file.last_use <= abandoned && remove_file(root, file);
  });

  uint64_t total = 0;
  for (const CachedFile& file : files) total += file.size_in_bytes;
  if (total <= limit_in_bytes) return total;
  std::ranges::sort(files, {}, [](const CachedFile& file) { return std::tie(file.last_use, file.name); });
  for (const CachedFile& file : files) {
    if (total <= trimmed_size(limit_in_bytes)) break;
    if (remove_file(root, file)) total -= file.size_in_bytes;
  }
  return total;
}

uint64_t size_of(const Descriptor& file) {
  const std::optional<struct stat> status = file.status();
  return status ? static_cast<uint64_t>(status->st_size) : 0;
}

// With no tally, the next trimming counts the files.
void discard_tally(const Descriptor& root) { unlinkat(root.number(), cache_usage_name, 0); }

}  // namespace

std::vector<CachedFile> list_cached_files(const Descriptor& root) {
  std::vector<CachedFile> files;
  for_each_subfolder(root, [&](const std::string& subfolder, const Descriptor& folder) {
    for (std::string& name : folder.names()) {
      if (!is_entry_name(name) && !is_draft_name(name)) continue;
      const std::optional<struct stat> status = folder.status_inside(name);
      if (!status || S_ISDIR(status->st_mode)) continue;
      files.push_back({subfolder, std::move(name), blocks_for(status->st_size) * block_in_bytes, modified(*status)});
    }
  });
  return files;
}

void add_to_tally(const Descriptor& root, uint64_t size_in_bytes) {
  const Descriptor tally = open_trusted_file(root, cache_usage_name, O_WRONLY | O_APPEND);
  if (!tally || !tally.append(std::vector<uint8_t>(blocks_for(size_in_bytes)))) discard_tally(root);
}

void trim_cache(const Descriptor& root, uint64_t limit_in_bytes) {
  Descriptor tally = open_trusted_file(root, cache_usage_name, O_WRONLY);
  const uint64_t blocks_before = size_of(tally);
  // An empty tally is one whose maker did not get to the end of this.
  if (blocks_before != 0 && blocks_before <= limit_in_bytes / block_in_bytes) return;
  if (!tally) tally = root.open_inside(cache_usage_name, O_WRONLY | O_CREAT | O_EXCL);

  const uint64_t blocks_left = blocks_for(evict(root, limit_in_bytes));
  const uint64_t blocks_added_meanwhile = std::max(size_of(tally), blocks_before) - blocks_before;
  if (!tally || !tally.resize(blocks_left + blocks_added_meanwhile)) discard_tally(root);
}

void remove_cached_files(const Descriptor& root) {
  for (const CachedFile& file : list_cached_files(root)) remove_file(root, file);
  remove_empty_subfolders(root, Clock::time_point::max());
  discard_tally(root);
}

}  // namespace hunch::runtime
