#include "base/bundle.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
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

size_t room_needed_by(const BundleEntry& entry) {
  return entry.is_compressed() ? align_up(entry.size_in_bytes, alignment_of_unpacked_files) : 0;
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
  if (!is_unpacked_ && !inflate_exactly(stored, room_))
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
  for (const BundleEntry& entry : manifest_.entries) size += room_needed_by(entry);
  if (size != 0) room_ = {static_cast<uint8_t*>(os::map(size)), size};
  if (size != 0 && room_.data() == nullptr) throw std::bad_alloc();
  size_t offset = 0;
  for (const BundleEntry& entry : manifest_.entries) {
    const std::span room = room_.subspan(offset, entry.is_compressed() ? entry.size_in_bytes : 0);
    files_.push_back(std::make_unique<BundledFile>(*this, entry, room));
    offset += room_needed_by(entry);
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
