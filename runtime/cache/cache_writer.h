#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/cache_folder/cache_folder.h"
#include "runtime/image/image_writer.h"

namespace hunch::runtime {

// Writes portable code to new images as it is compiled, on a thread of its own. Whatever goes wrong, it only stops.
class CacheWriter {
 public:
  // Is handed each whole image, with its size, and returns whether it kept it.
  using Commit = std::function<bool(CacheFolder::Draft&, size_t)>;

  CacheWriter(vm::World& world, FileHashes& hashes, CacheFolder& folder, Commit commit)
      : world_(world), hashes_(hashes), folder_(folder), commit_(std::move(commit)) {}
  CacheWriter(const CacheWriter&) = delete;
  CacheWriter& operator=(const CacheWriter&) = delete;
  ~CacheWriter();

  // Any thread, for these four. The third may wait, so its thread is in native mode.
  bool is_open() const { return !is_closing_.load(std::memory_order_relaxed); }
  void note_first_call(vm::Method* method);
  void add(CompiledMethod compiled);
  // Commits what it has been given, and takes no more.
  void close();

  size_t saved_count() const { return saved_count_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Image {
    Image(std::unique_ptr<CacheFolder::Draft> draft, vm::World& world, FileHashes& hashes);
    void append(std::span<const uint8_t> bytes) const;

    std::unique_ptr<CacheFolder::Draft> draft;
    ImageWriter writer;
    Clock::time_point start = Clock::now();
  };

  void start_thread();
  void run();
  bool write_next_batch();
  Image& image();
  bool is_due(const Image& image, bool is_quiet) const;
  void commit();

  vm::World& world_;
  FileHashes& hashes_;
  CacheFolder& folder_;
  const Commit commit_;
  std::atomic<size_t> saved_count_ = 0;

  std::mutex first_calls_mutex_;
  std::vector<uint32_t> first_calls_;

  std::mutex mutex_;
  std::condition_variable has_news_;
  std::vector<CompiledMethod> waiting_;
  std::atomic<bool> is_closing_ = false;
  bool is_asleep_ = false;  // With no time limit.
  bool is_stalled_ = false;
  bool is_running_ = false;
  std::thread thread_;

  // The thread's own.
  std::unique_ptr<Image> image_;
  Clock::time_point next_commit_;
  Clock::duration commit_interval_{};
};

}  // namespace hunch::runtime
