#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bundle_format.h"
#include "base/mapped_file.h"

// A bundle is mounted as if it were a folder, so /opt/shop/app/lib.dll is the lib.dll in the executable /opt/shop/app.
// No real file can have such a path. MappedFile, read_file and open_library take one, and so the loader and the images
// need not know. Like a mount, it belongs to the process and lasts as long. Any thread may use all of this.
namespace hunch {

class Bundle;

class BundledFile {
 public:
  BundledFile(const Bundle& bundle, const BundleEntry& entry, std::span<uint8_t> room)
      : bundle_(bundle), entry_(entry), room_(room) {}

  const Bundle& bundle() const { return bundle_; }
  const BundleEntry& entry() const { return entry_; }
  std::string path() const;

  // Where it would lie if it were not bundled: beside the executable.
  std::string outside_path() const;

  // Unpacks it the first time, if it is compressed. Throws an Error whose reason is the cause alone.
  std::span<const uint8_t> contents() const;

  // The bundle's, made its own.
  FileStamp stamp() const;

  // A new descriptor of a nameless file in memory that has its contents, or -1 with errno.
  int copy_to_memory_file() const;

 private:
  const Bundle& bundle_;
  const BundleEntry& entry_;
  const std::span<uint8_t> room_;  // For unpacking it.
  mutable std::mutex unpacking_mutex_;
  mutable bool is_unpacked_ = false;
};

class Bundle {
 public:
  // `path` is absolute. Null if it is not a bundle. Throws an Error whose reason is the cause alone.
  static const Bundle* mount(const std::string& path);

  // Whether the contents of a mounted file are there.
  static bool any_holds(const void* address);

  const std::string& path() const { return path_; }
  const FileStamp& stamp() const { return file_->stamp(); }
  const BundleManifest& manifest() const { return manifest_; }
  const std::vector<std::unique_ptr<BundledFile>>& files() const { return files_; }
  const BundledFile* find(std::string_view name) const;

 private:
  friend class BundledFile;
  friend const BundledFile* find_bundled(std::string_view path);

  Bundle(std::string path, std::unique_ptr<MappedFile> file, BundleManifest manifest);

  const std::string path_;
  const std::unique_ptr<MappedFile> file_;
  const BundleManifest manifest_;
  std::span<uint8_t> room_;
  std::vector<std::unique_ptr<BundledFile>> files_;
  const Bundle* next_ = nullptr;
};

// Null unless the path leads into a mounted bundle, to one of its files.
const BundledFile* find_bundled(std::string_view path);

// BundledFile::outside_path for such a path, and otherwise the path itself.
std::string path_outside_bundle(const std::string& path);

}  // namespace hunch
