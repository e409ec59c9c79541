#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

namespace hunch::vm {

// Hands out managed thread ids, and counts the threads that keep the process alive.
class ThreadRoster {
 public:
  static constexpr unsigned id_bits = 20;  // What a lock word has room for.

  // The smallest id not in use. Fails with OutOfMemory if there is none.
  uint32_t take_id();
  void return_id(uint32_t id);

  void count_foreground_threads(int change);

  // Blocks until at most `count` foreground threads are left.
  void wait_for_foreground_count(int count);

 private:
  std::mutex mutex_;
  std::condition_variable foreground_changed_;
  std::set<uint32_t> returned_ids_;
  uint32_t next_id_ = 1;
  int foreground_count_ = 0;
};

}  // namespace hunch::vm
