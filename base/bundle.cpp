#include "base/bundle.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <lz4.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <system_error>

#include "base/bits.h"
#include "base/inflate.h"
#include "base/os_memory.h"
#include "base/result.h"

namespace hunch {
namespace {

// As much as an assembly's data may ask for.
constexpr size_t alignment_of_unpacked_files = 64;

constinit std::atomic<const Bundle*> newest_mounted = nullptr;

size_t alignment_for(const BundleEntry& entry) {
  return entry.size_in_bytes >= os::huge_page_size ? os::huge_page_size : alignment_of_unpacked_files;
}

// Taking page faults one at a time would cost as much as LZ4 does.
void prepare_to_fill(std::span<uint8_t> room) {
  if (room.size() >= os::huge_page_size) madvise(room.data(), room.size() & -os::huge_page_size, MADV_HUGEPAGE);
  const size_t lead = reinterpret_cast<uintptr_t>(room.data()) % getpagesize();
  os::populate(room.data() - lead, room.size() + lead);
}

bool unpack(std::span<const uint8_t> stored, std::span<uint8_t> room, bool is_lz4) {
  prepare_to_fill(room);
  if (!is_lz4) return inflate_exactly(stored, room);
  return std::max(stored.size(), room.size()) <= INT_MAX &&
         LZ4_decompress_safe(reinterpret_cast<const char*>(stored.data()), reinterpret_cast<char*>(room.data()),
                             static_cast<int>(stored.size()), static_cast<int>(room.size())) == std::ssize(room);
}

bool holds(std::span<const uint8_t> memory, const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory.data()) < memory.size();
}

}  // namespace

std::string BundledFile::path() const { return bundle_.path_ + '/' + entry_.name; }

std::string BundledFile::outside_path() const {
  return bundle_.path_.substr(0, bundle_.path_.rfind('/') + 1) + entry_.name;
}

std::span<const uint8_t> BundledFile::contents() const {
  const std::span stored = bundle_.file_->contents().subspan(entry_.offset, entry_.stored_size_in_bytes());
  if (!entry_.is_compressed()) return stored;
  const std::lock_guard lock(unpacking_mutex_);
  if (!is_unpacked_ && !unpack(stored, room_, (bundle_.manifest_.flags & BundleManifest::uses_lz4) != 0))
    throw Error{fmt::format("the single-file app is damaged: {} cannot be decompressed", entry_.name)};
  is_unpacked_ = true;
  return room_;
}

FileStamp BundledFile::stamp() const {
  FileStamp stamp = bundle_.stamp();
  stamp.device ^= entry_.offset << 32 | entry_.offset >> 32;
  stamp.size_in_bytes = entry_.size_in_bytes;
  return stamp;
}

int BundledFile::copy_to_memory_file() const {
  std::span<const uint8_t> rest = contents();
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < rest.size()) {
    errno = EFBIG;  // Trying would raise a signal.
    return -1;
  }
  constexpr size_t longest_name = 200;
  const int first = memfd_create(entry_.name.substr(0, longest_name).c_str(), MFD_CLOEXEC);
  if (first < 0) return -1;
  // It must not stand for a stdin, stdout or stderr that is closed.
  const int descriptor = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(first);
  while (descriptor >= 0 && !rest.empty()) {
    const ssize_t count = write(descriptor, rest.data(), rest.size());
    if (count >= 0) {
      rest = rest.subspan(count);
    } else if (errno != EINTR) {
      close(descriptor);
      return -1;
    }
  }
  return descriptor;
}

Bundle::Bundle(std::string path, std::unique_ptr<MappedFile> file, BundleManifest manifest)
    : path_(std::move(path)), file_(std::move(file)), manifest_(std::move(manifest)) {
  size_t size = 0;
  for (const BundleEntry& entry : manifest_.entries) {
    if (entry.is_compressed()) size += entry.size_in_bytes + alignment_for(entry);
  }
  if (size != 0) room_ = {static_cast<uint8_t*>(os::map(size)), size};
  if (size != 0 && room_.data() == nullptr) throw std::bad_alloc();
  auto next = reinterpret_cast<uintptr_t>(room_.data());
  for (const BundleEntry& entry : manifest_.entries) {
    std::span<uint8_t> room;
    if (entry.is_compressed()) {
      next = align_up(next, alignment_for(entry));
      room = {reinterpret_cast<uint8_t*>(next), entry.size_in_bytes};
      next += room.size();
    }
    files_.push_back(std::make_unique<BundledFile>(*this, entry, room));
  }
}

const Bundle* Bundle::mount(const std::string& path) {
  std::unique_ptr<MappedFile> file;
  try {
    file = std::make_unique<MappedFile>(path);
  } catch (const std::system_error&) {
    return nullptr;
  }
  std::optional<BundleManifest> manifest = read_bundle_manifest(file->contents());
  if (!manifest) return nullptr;
  auto* bundle = new Bundle(path, std::move(file), std::move(*manifest));
  bundle->next_ = newest_mounted;
  while (!newest_mounted.compare_exchange_weak(bundle->next_, bundle)) continue;
  return bundle;
}

bool Bundle::any_holds(const void* address) {
  for (const Bundle* bundle = newest_mounted; bundle != nullptr; bundle = bundle->next_) {
    if (holds(bundle->file_->contents(), address) || holds(bundle->room_, address)) return true;
  }
  return false;
}

const BundledFile* Bundle::find(std::string_view name) const {
  for (const std::unique_ptr<BundledFile>& file : files_) {
    if (file->entry().name == name) return file.get();
  }
  return nullptr;
}

const BundledFile* find_bundled(std::string_view path) {
  for (const Bundle* bundle = newest_mounted; bundle != nullptr; bundle = bundle->next_) {
    const size_t length = bundle->path_.size();
    if (path.size() > length && path[length] == '/' && path.starts_with(bundle->path_))
      return bundle->find(path.substr(length + 1));
  }
  return nullptr;
}

std::string path_outside_bundle(const std::string& path) {
  const BundledFile* file = find_bundled(path);
  return file != nullptr ? file->outside_path() : path;
}

}  // namespace hunch
