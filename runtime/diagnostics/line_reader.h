#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace hunch::runtime {

// Reads a file of /proc without allocating, so a signal handler may.
class LineReader {
 public:
  explicit LineReader(const char* path);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  // Good until the next call. The end of a very long line is left out.
  std::optional<std::string_view> next();

 private:
  int file_;
  std::array<char, 2048> buffer_;
  std::string_view unread_;
  std::array<char, 256> line_;
};

// The number that `text` starts with, or 0.
uint64_t hexadecimal(std::string_view text);

}  // namespace hunch::runtime
