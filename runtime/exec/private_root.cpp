#include "runtime/exec/private_root.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/mapped_file.h"
#include "runtime/api/private_root.h"
#include "runtime/cache_folder/trust.h"
#include "runtime/exec/mirror.h"
#include "runtime/hosting/framework.h"
#include "runtime/options/cache_choice.h"
#include "vm/loader/intern_table.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;

fs::path own_folder_in(const fs::path& root) { return root / own_folder_in_private_root; }

bool has_supported_release(const fs::path& installation) {
  std::error_code ignored;
  const auto is_usable = [](const fs::path& framework) {
    const std::optional<Version> version = Version::parse(framework.filename().native());
    return version && is_supported(*version) && file_exists(framework / core_library_file);
  };
  return std::ranges::any_of(fs::directory_iterator(installation / "shared" / base_framework_name, ignored), is_usable);
}

// A folder's time changes with its list of files, and .NET is updated by adding folders.
void add_stamps(std::string& text, const fs::path& path, int depth) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return;
  const FileStamp stamp = stamp_of(status);
  text += fmt::format("{} {} {}\n", path.native(), stamp.size_in_bytes, stamp.changed_in_nanoseconds);
  if (depth == 0) return;
  std::error_code ignored;
  for (const fs::path& inner : std::set<fs::path>(fs::directory_iterator(path, ignored), {}))
    add_stamps(text, inner, depth - 1);
}

std::string stamp_of_sources(const fs::path& installation, const HunchFiles& hunch) {
  std::string text;
  add_stamps(text, hunch.library, 0);
  add_stamps(text, installation, 0);
  add_stamps(text, installation / "sdk", 1);
  add_stamps(text, installation / "host", 2);
  add_stamps(text, installation / "shared", 2);
  return text;
}

bool is_up_to_date(const fs::path& root, std::string_view stamp) {
  const fs::path path = own_folder_in(root) / "stamp";
  return file_exists(path) && vm::as_text(read_file(path)) == stamp;
}

void write_launcher(const fs::path& path, const std::string& corerun) {
  std::string quoted;
  for (const char letter : corerun) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  fs::create_directory(path.parent_path());
  write_new_file(path, vm::as_bytes(fmt::format("#!/bin/sh\nexec '{}' \"$@\"\n", quoted)));
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

// If this fails it says why, and only first runs are slower.
void precompile(const fs::path& root, const HunchFiles& hunch) {
  const pid_t child = fork();
  if (child > 0) waitpid(child, nullptr, 0);
  if (child != 0) return;
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  unsetenv("HUNCH_CHECKED");
  void* library = dlopen(hunch.library.c_str(), RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, "precompile_private_root") : nullptr;
  if (function != nullptr)
    _exit(reinterpret_cast<decltype(&precompile_private_root)>(function)(root.c_str(), hunch.profile_folder.c_str()));
  fmt::print(stderr, "hunch-exec: the class library was not precompiled: {}\n", dlerror());
  _exit(EXIT_FAILURE);
}

void make(const fs::path& root, const fs::path& installation, const HunchFiles& hunch, std::string_view stamp) {
  const fs::path draft = root.native() + ".draft";
  fs::remove_all(draft);
  fs::create_directories(own_folder_in(draft));
  fs::permissions(draft, fs::perms::owner_all);
  mirror_installation(installation, hunch.library, draft);
  fs::create_symlink(installation, own_folder_in(draft) / "installation");
  write_launcher(corerun_in(draft), hunch.corerun);
  precompile(draft, hunch);
  write_new_file(own_folder_in(draft) / "stamp", vm::as_bytes(stamp));
  // Programs that run from the old one go on finding their files.
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, root.c_str(), RENAME_EXCHANGE) != 0) {
    fs::remove_all(root);
    fs::rename(draft, root);
  }
  fs::remove_all(draft);
}

Descriptor open_folder_of_roots(const std::string& folder) {
  const auto refusal = [](std::string_view why) {
    return Error{fmt::format("needs a private folder, but {} (XDG_CACHE_HOME chooses it)", why)};
  };
  if (folder.empty()) throw refusal("there is no home");
  // Lists of paths have colons between them, on PATH and within .NET.
  if (folder.find(':') != std::string::npos) throw refusal(folder + " has a colon in its name");
  Result<Descriptor> opened = open_trusted_root(folder, IfMissing::Create);
  if (!opened) throw refusal(opened.error().reason);
  if (!*opened) throw refusal(fmt::format("a link on the way to {} leads nowhere", folder));
  return std::move(*opened);
}

}  // namespace

std::string corerun_in(const std::string& root) { return own_folder_in(root) / "launcher/corerun"; }

std::string find_installation() {
  std::string places;
  for (const fs::path root : HostEnvironment::of_this_process().dotnet_roots) {
    const fs::path mirrored = own_folder_in(root) / "installation";
    std::error_code error;
    const fs::path installation = fs::canonical(fs::is_symlink(mirrored, error) ? mirrored : root, error);
    if (!error && file_exists(installation / "dotnet") && has_supported_release(installation)) return installation;
    places += (places.empty() ? "" : ", ") + root.native();
  }
  throw Error{fmt::format("needs dotnet with .NET {}; looked in {}", supported_versions(), places)};
}

std::string prepare_private_root(const std::string& installation, const HunchFiles& hunch) try {
  if (!file_exists(hunch.library)) throw Error{fmt::format("{} is missing", hunch.library)};
  const std::string folder = cache_path_for(folder_in_user_cache("hunch-exec"));
  const Descriptor lock = open_folder_of_roots(folder);
  const fs::path root = fmt::format("{}/{:016x}", folder, vm::hash_name(installation + '\n' + hunch.library));
  const std::string stamp = stamp_of_sources(installation, hunch);
  if (is_up_to_date(root, stamp)) return root;

  if (flock(lock.number(), LOCK_EX) != 0) throw Error{fmt::format("cannot lock {}: {}", folder, std::strerror(errno))};
  if (is_up_to_date(root, stamp)) return root;
  fmt::print(stderr, "hunch-exec: setting up {} for {}, which takes a few seconds\n", root.native(), installation);
  make(root, installation, hunch, stamp);
  return root;
} catch (const fs::filesystem_error& error) {
  throw Error{
      fmt::format("{}: {}", (error.path2().empty() ? error.path1() : error.path2()).native(), error.code().message())};
}

}  // namespace hunch::runtime
