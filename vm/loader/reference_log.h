#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "vm/metadata/token.h"

namespace hunch::vm {

class Module;

// The AssemblyRefs that permanent files have bound, in order. Code that was compiled when the log had some size can
// rest only on the assemblies that those entries lead to. Any thread may call.
class ReferenceLog {
 public:
  struct Entry {
    Module* from;
    Token reference;
    Module* to;
  };

  // Before anything can use the binding.
  void add(const Entry& entry) {
    const std::lock_guard lock(mutex_);
    entries_.push_back(entry);
    size_ = entries_.size();
  }

  uint32_t size() const { return size_; }

  Entry operator[](uint32_t index) const {
    const std::lock_guard lock(mutex_);
    return entries_[index];
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::atomic<uint32_t> size_ = 0;
};

}  // namespace hunch::vm
