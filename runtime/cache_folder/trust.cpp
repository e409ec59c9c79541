#include "runtime/cache_folder/trust.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace hunch::runtime {
namespace {

constexpr int most_links = 8;

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Many systems give each user a group of their own and a umask of 002, so the user's own group is no stranger here.
bool strangers_can_rename_in(const struct stat& folder) {
  if ((folder.st_mode & S_ISVTX) != 0) return false;
  return (folder.st_mode & S_IWOTH) != 0 || ((folder.st_mode & S_IWGRP) != 0 && folder.st_gid != getegid());
}

void make_private_folder(int parent, const char* name) {
  // The umask may have taken the owner's rights.
  if (mkdirat(parent, name, S_IRWXU) == 0) fchmodat(parent, name, S_IRWXU, 0);
}

Error last_error(const std::string& path) { return {fmt::format("{}: {}", path, std::strerror(errno))}; }

// Checks each step of `path` from the top, so that none can change once it has passed. Returns whether all exist.
Result<bool> walk(const std::string& path, IfMissing if_missing, int links_left) {
  for (size_t end = 0; end < path.size();) {
    end = end == 0 ? 1 : std::min(path.find('/', end + 1), path.size());
    const std::string step = path.substr(0, end);
    struct stat status{};
    if (lstat(step.c_str(), &status) != 0) {
      if (errno != ENOENT) return last_error(step);
      if (if_missing == IfMissing::Fail) return false;
      make_private_folder(AT_FDCWD, step.c_str());
      if (lstat(step.c_str(), &status) != 0) return last_error(step);
    }
    if (status.st_uid != 0 && status.st_uid != geteuid()) return Error{fmt::format("{} belongs to another user", step)};
    if (S_ISDIR(status.st_mode) && strangers_can_rename_in(status))
      return Error{fmt::format("others can write to {}", step)};
    if (!S_ISLNK(status.st_mode)) continue;

    std::error_code error;
    const std::filesystem::path target = std::filesystem::read_symlink(step, error);
    if (error || links_left == 0) return Error{fmt::format("cannot follow the link {}", step)};
    Result<bool> exists = walk(std::filesystem::path(step).parent_path() / target, IfMissing::Fail, links_left - 1);
    if (!exists || !*exists) return exists;
  }
  return true;
}

Descriptor if_private(Descriptor opened, mode_t kind) {
  const std::optional<struct stat> status = opened.status();
  if (!status || (status->st_mode & S_IFMT) != kind || !is_private(*status)) return {};
  return opened;
}

}  // namespace

Result<Descriptor> open_trusted_root(const std::string& path, IfMissing if_missing) {
  // With setuid or file capabilities, the user's own files are less trusted than the process.
  if (getauxval(AT_SECURE) != 0) return Error{"this process has privileges that its user lacks"};
  if (!path.starts_with('/')) return Error{fmt::format("'{}' is not an absolute path", path)};
  Result<bool> exists = walk(path, if_missing, most_links);
  if (!exists) return exists.error();
  if (!*exists) return Descriptor();

  Descriptor root = Descriptor::open(path, O_RDONLY | O_DIRECTORY);
  const std::optional<struct stat> status = root.status();
  if (!status) return last_error(path);
  if (status->st_uid != geteuid()) return Error{fmt::format("{} belongs to another user", path)};
  if (!is_private(*status)) return Error{fmt::format("others can write to {}", path)};
  return root;
}

Descriptor open_trusted_folder(const Descriptor& parent, const std::string& name, IfMissing if_missing) {
  if (parent && if_missing == IfMissing::Create) make_private_folder(parent.number(), name.c_str());
  return if_private(parent.open_inside(name, O_RDONLY | O_DIRECTORY), S_IFDIR);
}

Descriptor open_trusted_file(const Descriptor& parent, const std::string& name, int flags) {
  return if_private(parent.open_inside(name, flags), S_IFREG);
}

}  // namespace hunch::runtime
