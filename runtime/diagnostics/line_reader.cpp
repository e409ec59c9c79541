#include "runtime/diagnostics/line_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>

namespace hunch::runtime {

LineReader::LineReader(const char* path) : file_(open(path, O_RDONLY | O_CLOEXEC)) {}

LineReader::~LineReader() { close(file_); }

std::optional<std::string_view> LineReader::next() {
  for (size_t length = 0;;) {
    if (unread_.empty()) {
      const ssize_t size = read(file_, buffer_.data(), buffer_.size());
      if (size <= 0) return std::nullopt;
      unread_ = {buffer_.data(), static_cast<size_t>(size)};
    }
    const char character = unread_.front();
    unread_.remove_prefix(1);
    if (character == '\n') return std::string_view(line_.data(), length);
    if (length < line_.size()) line_[length++] = character;
  }
}

uint64_t hexadecimal(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return number;
}

}  // namespace hunch::runtime
