#include "runtime/cache/cache_writer.h"

#include <csignal>
#include <system_error>
#include <utility>

#include "base/result.h"
#include "runtime/cache/tuning.h"
#include "vm/loader/world.h"

namespace hunch::runtime {

CacheWriter::Image::Image(std::unique_ptr<CacheFolder::Draft> draft, vm::World& world, FileHashes& hashes)
    : draft(std::move(draft)), writer(world, hashes, world.containment != nullptr) {}

void CacheWriter::Image::append(std::span<const uint8_t> bytes) const {
  if (!draft->append(bytes)) throw Error{"the cache cannot be written"};
}

CacheWriter::~CacheWriter() {
  close();
  if (thread_.joinable()) thread_.join();
}

// The lock is held. Signals are for the program's threads.
void CacheWriter::start_thread() {
  if (thread_.joinable()) return;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    thread_ = std::thread([this] { run(); });
    is_running_ = true;
  } catch (const std::exception&) {
    is_closing_ = true;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void CacheWriter::note_first_call(vm::Method* method) try {
  const uint32_t hash = index_hash(method);
  const std::lock_guard lock(first_calls_mutex_);
  if (first_calls_.size() < tuning::max_first_calls) first_calls_.push_back(hash);
} catch (const std::bad_alloc&) {
  return;
}

void CacheWriter::add(CompiledMethod compiled) try {
  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return is_closing_ || waiting_.size() < tuning::max_waiting_methods; };
  is_stalled_ = is_stalled_ ? !has_room() : !has_news_.wait_for(lock, tuning::longest_wait_for_room, has_room);
  if (is_closing_ || is_stalled_) return;
  waiting_.push_back(std::move(compiled));
  start_thread();
  if (std::exchange(is_asleep_, false) || waiting_.size() == tuning::methods_per_batch) has_news_.notify_all();
} catch (const std::bad_alloc&) {
  return;
}

void CacheWriter::close() {
  std::unique_lock lock(mutex_);
  if (!is_closing_ && hashes_.has_new_stamps()) start_thread();
  is_closing_ = true;
  has_news_.notify_all();
  has_news_.wait_for(lock, tuning::longest_wait_at_exit, [&] { return !is_running_; });
}

void CacheWriter::run() {
  try {
    while (write_next_batch()) continue;
  } catch (const Error&) {
    image_ = nullptr;
  } catch (const std::bad_alloc&) {
    image_ = nullptr;
  }
  const std::lock_guard lock(mutex_);
  waiting_.clear();
  is_closing_ = true;
  is_running_ = false;
  has_news_.notify_all();
}

// Returns whether more may come.
bool CacheWriter::write_next_batch() {
  std::unique_lock lock(mutex_);
  is_asleep_ = !image_ && waiting_.empty();
  has_news_.wait(lock, [&] { return is_closing_ || !is_asleep_; });
  has_news_.wait_for(lock, tuning::quiet_before_commit,
                     [&] { return is_closing_ || waiting_.size() >= tuning::methods_per_batch; });
  const std::vector<CompiledMethod> batch = std::exchange(waiting_, {});
  const bool is_last = is_closing_;
  lock.unlock();
  if (batch.size() >= tuning::max_waiting_methods) has_news_.notify_all();

  if (!batch.empty() || hashes_.has_new_stamps()) {
    Image& open = image();
    for (const CompiledMethod& compiled : batch) open.writer.add(compiled);
    open.writer.flush([&](std::span<const uint8_t> bytes) { open.append(bytes); });
  }
  if (image_ && (is_last || is_due(*image_, batch.empty()))) commit();
  return !is_last;
}

CacheWriter::Image& CacheWriter::image() {
  if (image_) return *image_;
  std::unique_ptr<CacheFolder::Draft> draft = folder_.begin();
  if (!draft) throw Error{"the cache cannot be written"};
  return *(image_ = std::make_unique<Image>(std::move(draft), world_, hashes_));
}

bool CacheWriter::is_due(const Image& image, bool is_quiet) const {
  const Clock::time_point now = Clock::now();
  return image.writer.size_in_bytes() > tuning::max_image_in_bytes ||
         (now >= next_commit_ && (is_quiet || now - image.start > tuning::age_before_commit));
}

void CacheWriter::commit() {
  ImageWriter& writer = image_->writer;
  if (writer.method_count() > 0 || hashes_.has_new_stamps()) {
    std::unique_lock lock(first_calls_mutex_);
    const std::vector<uint32_t> first_calls = first_calls_;
    lock.unlock();
    writer.finish([&](std::span<const uint8_t> bytes) { image_->append(bytes); }, first_calls);
    if (commit_(*image_->draft, writer.size_in_bytes())) saved_count_ += writer.method_count();
  }
  image_ = nullptr;
  commit_interval_ = std::max<Clock::duration>(4 * commit_interval_, tuning::least_time_between_commits);
  next_commit_ = Clock::now() + commit_interval_;
}

}  // namespace hunch::runtime
