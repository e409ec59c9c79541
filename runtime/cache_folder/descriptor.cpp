#include "runtime/cache_folder/descriptor.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "base/bundle.h"

namespace hunch::runtime {
namespace {

constexpr mode_t private_file_mode = S_IRUSR | S_IWUSR;

// Runs `grow`, which fails with EFBIG at RLIMIT_FSIZE, and swallows the SIGXFSZ that comes with that. Asking for the
// limit first would not do: other processes append to some of these files too.
template <typename Grow>
bool without_size_signal(const Grow& grow) {
  sigset_t signal;
  sigset_t previous;
  sigemptyset(&signal);
  sigaddset(&signal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signal, &previous);
  const bool has_grown = grow();
  const timespec no_wait{};
  if (!has_grown && errno == EFBIG) sigtimedwait(&signal, nullptr, &no_wait);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return has_grown;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ < 0) return;
  const int error = errno;
  close(number_);
  errno = error;
}

Descriptor Descriptor::from(FunctionRef<int()> make) {
  // Moving the descriptor afterwards would leave a moment in which the program's output could land in our file. So
  // the gaps are plugged first, with descriptors that fail to read and write just as closed ones do.
  std::array<Descriptor, STDERR_FILENO + 1> plugs;
  for (Descriptor& plug : plugs) {
    Descriptor lowest(::open("/", O_PATH | O_CLOEXEC));
    if (!lowest) return {};
    if (lowest.number_ > STDERR_FILENO) break;
    plug = std::move(lowest);
  }
  return Descriptor(make());
}

Descriptor Descriptor::open_at(int folder, const char* path, int flags) {
  Descriptor opened =
      from([&] { return openat(folder, path, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, private_file_mode); });
  const bool is_new = (flags & O_EXCL) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  if (opened && is_new) fchmod(opened.number_, private_file_mode);  // The umask may have taken the owner's rights.
  return opened;
}

Descriptor Descriptor::open(const std::string& path, int flags) { return open_at(AT_FDCWD, path.c_str(), flags); }

Descriptor Descriptor::open_to_read(const std::string& path) {
  const BundledFile* bundled = find_bundled(path);
  if (bundled == nullptr) return open(path, O_RDONLY);
  if (bundled->entry().is_compressed()) return Descriptor(bundled->copy_to_memory_file());
  Descriptor bundle = open(bundled->bundle().path(), O_RDONLY);
  bundle.part_ = {bundled->entry().offset, bundled->entry().size_in_bytes};
  return bundle;
}

Descriptor Descriptor::open_inside(const std::string& name, int flags) const {
  return *this ? open_at(number_, name.c_str(), flags | O_NOFOLLOW) : Descriptor();
}

std::optional<struct stat> Descriptor::status() const {
  struct stat status{};
  if (!*this || fstat(number_, &status) != 0) return std::nullopt;
  return status;
}

std::optional<struct stat> Descriptor::status_inside(const std::string& name) const {
  struct stat status{};
  if (!*this || fstatat(number_, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

uint64_t Descriptor::size_in_bytes() const {
  if (part_) return part_->size_in_bytes;
  const std::optional<struct stat> known = status();
  return known ? known->st_size : 0;
}

bool Descriptor::read(uint64_t offset, std::span<uint8_t> bytes) const {
  if (part_) {
    if (offset > part_->size_in_bytes || bytes.size() > part_->size_in_bytes - offset) return false;
    offset += part_->offset;
  }
  return pread(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes);
}

std::vector<std::string> Descriptor::names() const {
  std::vector<std::string> names;
  if (!*this || lseek(number_, 0, SEEK_SET) != 0) return names;
  alignas(dirent64) char records[4096];
  for (ssize_t size = 0; (size = getdents64(number_, records, sizeof records)) > 0;) {
    for (const char* next = records; next < records + size;) {
      const auto* record = reinterpret_cast<const dirent64*>(next);
      const std::string_view name = record->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      next += record->d_reclen;
    }
  }
  return names;
}

bool Descriptor::append(std::span<const uint8_t> bytes) const {
  return without_size_signal([&] {
    while (!bytes.empty()) {
      const ssize_t count = write(number_, bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return false;
      bytes = bytes.subspan(static_cast<size_t>(count));
    }
    return true;
  });
}

bool Descriptor::resize(uint64_t size_in_bytes) const {
  return without_size_signal([&] { return ftruncate(number_, static_cast<off_t>(size_in_bytes)) == 0; });
}

}  // namespace hunch::runtime
