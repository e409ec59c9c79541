#pragma once

#include <span>
#include <string>

#include "runtime/cache_folder/descriptor.h"

namespace hunch::runtime {

// The file from which `perf inject --jit` takes the names and the bytes of compiled code. Its format is in
// tools/perf/Documentation/jitdump-specification.txt of Linux.
class Jitdump {
 public:
  // Fails if it cannot be written.
  explicit Jitdump(const std::string& folder);
  Jitdump(const Jitdump&) = delete;
  Jitdump& operator=(const Jitdump&) = delete;
  ~Jitdump();

  // One thread at a time.
  void add(std::span<const uint8_t> code, const std::string& name);

 private:
  Descriptor file_;
  void* marker_;
  uint64_t count_ = 0;
};

}  // namespace hunch::runtime
