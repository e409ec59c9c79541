#include "base/files.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/bundle.h"
#include "base/result.h"

namespace hunch {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

using File = std::unique_ptr<std::FILE, CloseFile>;

Error last_error(std::string_view verb, const std::string& path) {
  return {fmt::format("cannot {} {}: {}", verb, path, std::strerror(errno))};
}

bool write_all(const File& file, std::span<const uint8_t> contents) {
  return std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
         std::fflush(file.get()) == 0;
}

}  // namespace

std::string read_system_file(const std::string& path) {
  const File file(std::fopen(path.c_str(), "re"));
  std::string text;
  char piece[1024];
  while (const size_t size = file ? std::fread(piece, 1, sizeof piece, file.get()) : 0) text.append(piece, size);
  return text;
}

bool file_exists(const std::string& path) { return find_bundled(path) != nullptr || access(path.c_str(), F_OK) == 0; }

std::vector<uint8_t> read_file(const std::string& path) {
  if (const BundledFile* bundled = find_bundled(path)) return {bundled->contents().begin(), bundled->contents().end()};
  const File file(std::fopen(path.c_str(), "re"));
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw last_error("read", path);
  if (!S_ISREG(status.st_mode))
    throw Error{
        fmt::format("cannot read {}: it is {}", path, S_ISDIR(status.st_mode) ? "a directory" : "not a regular file")};
  std::vector<uint8_t> contents(status.st_size);
  if (contents.empty()) return contents;
  contents.resize(std::fread(contents.data(), 1, contents.size(), file.get()));
  if (std::ferror(file.get()) != 0) throw last_error("read", path);
  return contents;
}

void write_new_file(const std::string& path, std::span<const uint8_t> contents) {
  const File file(std::fopen(path.c_str(), "wxe"));
  if (!file || !write_all(file, contents)) throw last_error("write", path);
}

void replace_file(const std::string& path, std::span<const uint8_t> contents) {
  const std::string temporary = fmt::format("{}.{}.tmp", path, gettid());
  const File file(std::fopen(temporary.c_str(), "wxe"));
  if (!file) throw last_error("write", path);
  if (write_all(file, contents) && fsync(fileno(file.get())) == 0 &&
      std::rename(temporary.c_str(), path.c_str()) == 0) {
    return;
  }
  Error error = last_error("write", path);
  std::remove(temporary.c_str());
  throw Error{std::move(error.reason)};
}

void refuse_to_replace_other_kind(const std::string& path, std::string_view signature, std::string_view kind) {
  if (access(path.c_str(), F_OK) != 0) return;
  const std::vector<uint8_t> contents = read_file(path);
  const std::string_view text(reinterpret_cast<const char*>(contents.data()), contents.size());
  if (!text.empty() && !text.starts_with(signature))
    throw Error{fmt::format("{} is not {}, so it will not be replaced by one", path, kind)};
}

}  // namespace hunch
