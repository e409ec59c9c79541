#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>

namespace hunch::vm {

class LoadContext;
class ManagedThread;

// Hands out managed thread ids, and counts the threads that keep the process or the world alive.
class ThreadRoster {
 public:
  static constexpr unsigned id_bits = 20;  // What a lock word has room for.

  // The smallest id not in use. Fails with OutOfMemory if there is none.
  uint32_t take_id();
  void return_id(uint32_t id);

  void count_foreground_threads(int change);

  // Blocks until at most `count` foreground threads are left.
  void wait_for_foreground_count(int count);

  // The world's own threads are counted from before they start until after they last touch it.
  void count_own_threads(int change);
  bool wait_for_own_threads(std::chrono::milliseconds timeout);  // Returns whether there are none.

  // The same for those that a collectible context has started, in a contained world. Null is ignored.
  void add_thread_of(const LoadContext* owner);
  void remove_thread_of(const LoadContext* owner);
  bool has_thread_of(const LoadContext& owner);

  // Holds a record on behalf of its Thread object.
  void keep(std::shared_ptr<ManagedThread> record);
  void drop(const std::shared_ptr<ManagedThread>& record);

 private:
  std::mutex mutex_;
  std::condition_variable count_changed_;
  std::set<std::shared_ptr<ManagedThread>> kept_;
  std::multiset<const LoadContext*> owners_;
  std::set<uint32_t> returned_ids_;
  uint32_t next_id_ = 1;
  int foreground_count_ = 0;
  int own_count_ = 0;
};

}  // namespace hunch::vm
