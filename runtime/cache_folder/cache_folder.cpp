#include "runtime/cache_folder/cache_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "runtime/cache_folder/file_names.h"
#include "runtime/cache_folder/trust.h"
#include "runtime/cache_folder/whole_cache.h"

namespace hunch::runtime {
namespace {

// An entry's time of modification is that of its last use, give or take this.
constexpr std::chrono::seconds use_resolution = std::chrono::hours(1);

Descriptor open_root(const std::string& path, IfMissing if_missing) {
  Result<Descriptor> root = open_trusted_root(path, if_missing);
  return root ? std::move(*root) : Descriptor();
}

// The tag tells backup tools to skip the whole folder, so one that holds anything of the user's must not get it.
void tag_if_empty(const Descriptor& root) {
  constexpr std::string_view text =
      "Signature: 8a477f597d28d172789f06886806bc55\n"
      "# This folder is Hunch's cache of compiled code. Deleting it costs only time.\n";
  if (root.status_inside(cache_tag_name) || !root.names().empty()) return;
  const Descriptor tag = root.open_inside(cache_tag_name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL);
  if (tag && !tag.append({reinterpret_cast<const uint8_t*>(text.data()), text.size()}))
    unlinkat(root.number(), cache_tag_name, 0);
}

}  // namespace

CacheFolder::Draft::~Draft() {
  if (!temporary_name_.empty()) unlinkat(folder_.number(), temporary_name_.c_str(), 0);
}

bool CacheFolder::Draft::append(std::span<const uint8_t> bytes) {
  size_in_bytes_ += bytes.size();
  if (!file_ || size_in_bytes_ > largest_size_in_bytes_ || !file_.append(bytes)) {
    file_ = {};
    return false;
  }
  // A draft with a name outlives a process that is killed, so it counts already.
  if (!temporary_name_.empty()) add_to_tally(root_, bytes.size());
  return true;
}

bool CacheFolder::Draft::commit() {
  const Descriptor file = std::move(file_);
  if (!file) return false;
  const std::string name = new_entry_name();
  if (!temporary_name_.empty()) {
    if (renameat(folder_.number(), temporary_name_.c_str(), folder_.number(), name.c_str()) != 0) return false;
    temporary_name_.clear();
    return true;
  }
  const std::string unnamed = fmt::format("/proc/self/fd/{}", file.number());
  if (linkat(AT_FDCWD, unnamed.c_str(), folder_.number(), name.c_str(), AT_SYMLINK_FOLLOW) != 0) return false;
  add_to_tally(root_, size_in_bytes_);
  return true;
}

CacheFolder::CacheFolder(std::string root, std::string_view program, uint64_t key, uint64_t limit_in_bytes)
    : root_(std::move(root)), subfolder_(subfolder_name(program, key)), limit_in_bytes_(limit_in_bytes) {}

Descriptor CacheFolder::open_existing() const {
  return open_trusted_folder(open_root(root_, IfMissing::Fail), subfolder_, IfMissing::Fail);
}

std::vector<CacheFolder::Entry> CacheFolder::entries() const {
  const Descriptor folder = open_existing();
  std::vector<std::string> names = folder.names();
  std::ranges::sort(names, std::greater());
  std::vector<Entry> entries;
  for (const std::string& name : names) {
    if (!is_entry_name(name)) continue;
    if (Descriptor file = open_trusted_file(folder, name, O_RDONLY)) entries.push_back({name, std::move(file)});
  }
  return entries;
}

std::unique_ptr<CacheFolder::Draft> CacheFolder::begin() const {
  std::unique_ptr<Draft> draft(new Draft);
  draft->largest_size_in_bytes_ = trimmed_size(limit_in_bytes_);
  draft->root_ = open_root(root_, IfMissing::Create);
  tag_if_empty(draft->root_);
  draft->folder_ = open_trusted_folder(draft->root_, subfolder_, IfMissing::Create);
  draft->file_ = draft->folder_.open_inside(".", O_WRONLY | O_APPEND | O_TMPFILE);
  if (draft->file_) return draft;

  std::string name = new_draft_name();
  draft->file_ = draft->folder_.open_inside(name, O_WRONLY | O_APPEND | O_CREAT | O_EXCL);
  if (!draft->file_) return nullptr;
  draft->temporary_name_ = std::move(name);
  return draft;
}

void CacheFolder::note_used(const std::string& name) const {
  if (!is_entry_name(name)) return;
  // The usual case is one call. What it finds is only a reason to do nothing, so it needs no trust.
  struct stat status{};
  if (lstat(fmt::format("{}/{}/{}", root_, subfolder_, name).c_str(), &status) != 0) return;
  if (std::abs(std::time(nullptr) - status.st_mtim.tv_sec) < use_resolution.count()) return;
  if (const Descriptor folder = open_existing()) utimensat(folder.number(), name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

void CacheFolder::remove(const std::string& name) const {
  if (!is_entry_name(name)) return;
  if (const Descriptor folder = open_existing()) unlinkat(folder.number(), name.c_str(), 0);
}

void CacheFolder::trim() const {
  if (const Descriptor root = open_root(root_, IfMissing::Fail)) trim_cache(root, limit_in_bytes_);
}

}  // namespace hunch::runtime
