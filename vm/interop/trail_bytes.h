#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace hunch::gc {
struct Handle;
}

namespace hunch::vm {

class World;
struct Object;

// A BSTR may have an odd number of bytes. The last one does not fit in the string that is made of it, and is kept here
// for as long as that lives, in case it goes back. The thread is in managed mode.
class TrailBytes {
 public:
  explicit TrailBytes(World& world) : world_(world) {}

  void add(Object* string, uint8_t byte);
  std::optional<uint8_t> find(Object* string);

 private:
  struct Entry {
    gc::Handle* string;  // Weak.
    uint8_t byte;
  };

  World& world_;
  std::mutex mutex_;
  std::unordered_multimap<int32_t, Entry> by_hash_;
  size_t next_sweep_ = 0;
};

}  // namespace hunch::vm
