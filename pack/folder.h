#pragma once

#include <filesystem>
#include <map>
#include <variant>
#include <vector>

namespace hunch::pack {

// The files of a packed app, by their paths within it. Nothing is written until all are known.
class Folder {
 public:
  // The file that lists the others.
  static constexpr const char* list_name = ".hunch-pack.json";

  using Contents =
      std::variant<std::filesystem::path, std::vector<uint8_t>>;  // A file or an empty folder to copy, or the bytes.

  using Sizes = std::map<std::filesystem::path, uintmax_t>;

  // The first file of a name wins.
  void add(const std::filesystem::path& name, Contents contents) { files_.emplace(name, std::move(contents)); }
  void replace(const std::filesystem::path& name, Contents contents) { files_.at(name) = std::move(contents); }

  void add_program(const std::filesystem::path& name, std::vector<uint8_t> contents);

  const std::map<std::filesystem::path, Contents>& files() const { return files_; }
  Sizes sizes() const;
  static std::vector<uint8_t> bytes_of(const Contents& contents);

  // Replaces what an earlier packing wrote there, and leaves other files alone. Throws an Error, before it changes
  // anything, if one of those is in the way. A lone single-file app needs no list.
  void write(const std::filesystem::path& directory) const;

 private:
  std::map<std::filesystem::path, Contents> files_;
  std::filesystem::path program_;
};

bool is_native_library(const std::filesystem::path& file);

}  // namespace hunch::pack
