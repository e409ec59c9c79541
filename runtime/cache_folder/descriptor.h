#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/function_ref.h"

namespace hunch::runtime {

// An open file or folder, or nothing. It is used behind the back of a running program, which must not notice: it is
// closed on exec, never stands for a closed stdin, stdout or stderr, and raises no signal.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)), part_(other.part_) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    part_ = other.part_;
    return *this;
  }
  ~Descriptor();

  // These set errno if they fail. A file that they create is for its owner alone. Neither waits, as for a FIFO.
  static Descriptor open(const std::string& path, int flags);
  Descriptor open_inside(const std::string& name, int flags) const;  // Follows no link.

  // Also for a file in a mounted bundle, of which only `size_in_bytes` and `read` may be asked. Throws an Error if
  // that is damaged.
  static Descriptor open_to_read(const std::string& path);

  // Takes what `make` returns, which must be closed on exec.
  static Descriptor from(FunctionRef<int()> make);

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  std::optional<struct stat> status() const;
  std::optional<struct stat> status_inside(const std::string& name) const;  // Follows no link.

  uint64_t size_in_bytes() const;  // 0 if it is unknown.

  // Fails unless it fills `bytes`. Threads may share the descriptor.
  bool read(uint64_t offset, std::span<uint8_t> bytes) const;

  // All that is in a folder, without "." and "..".
  std::vector<std::string> names() const;

  // Both fail rather than pass RLIMIT_FSIZE. `append` needs O_APPEND.
  bool append(std::span<const uint8_t> bytes) const;
  bool resize(uint64_t size_in_bytes) const;

 private:
  struct Part {
    uint64_t offset;
    uint64_t size_in_bytes;
  };

  explicit Descriptor(int number) : number_(number) {}
  static Descriptor open_at(int folder, const char* path, int flags);

  int number_ = -1;
  std::optional<Part> part_;
};

}  // namespace hunch::runtime
