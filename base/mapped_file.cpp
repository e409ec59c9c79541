#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <system_error>

#include "base/bundle.h"

namespace hunch {

FileStamp stamp_of(const struct stat& status) {
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), changed.count()};
}

// Returns 0 or an errno. An empty file cannot be mapped, and leaves the contents empty.
int MappedFile::map(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return 0;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) return errno;
  contents_ = {static_cast<const uint8_t*>(start), size};
  stamp_ = stamp_of(status);
  return 0;
}

MappedFile::MappedFile(const std::string& path) {
  if (const BundledFile* bundled = find_bundled(path)) {
    contents_ = bundled->contents();
    stamp_ = bundled->stamp();
    return;
  }
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 ? errno : map(descriptor);
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

MappedFile::~MappedFile() {
  if (!contents_.empty() && !Bundle::any_holds(contents_.data()))
    munmap(const_cast<uint8_t*>(contents_.data()), contents_.size());
}

}  // namespace hunch
