#include "vm/managed_threads/shared_mutex.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace hunch::vm {

struct SharedMutex::Contents {
  static constexpr uint8_t mutex_kind = 0;
  static constexpr uint8_t known_version = 1;

  uint8_t kind;
  uint8_t version;
  alignas(8) pthread_mutex_t lock;
  uint32_t owner_process;  // Only .NET uses these two.
  uint64_t owner_thread;
  bool is_abandoned;
};

namespace {

constexpr uint32_t no_process = ~0U;
constexpr uint64_t no_thread = ~uint64_t{0};

[[noreturn]] void fail_with(int error, const std::string& path) {
  throw std::system_error(error, std::generic_category(), path);
}

int check(int result, const std::string& path) {
  if (result < 0) fail_with(errno, path);
  return result;
}

void make_folder(const std::string& path, bool is_private) {
  const mode_t mode = is_private ? 0700 : 0777;
  if (mkdir(path.c_str(), mode) == 0) {
    check(chmod(path.c_str(), mode), path);  // In spite of the umask.
    return;
  }
  if (errno != EEXIST) fail_with(errno, path);
  struct stat status{};
  check(lstat(path.c_str(), &status), path);
  const bool is_ours = status.st_uid == geteuid() && (status.st_mode & 0077) == 0;
  if (!S_ISDIR(status.st_mode) || (is_private && !is_ours)) fail_with(EACCES, path);
}

class FolderLock {
 public:
  explicit FolderLock(const std::string& path) : folder_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    do {
      error_ = folder_ >= 0 && flock(folder_, LOCK_EX) == 0 ? 0 : errno;
    } while (error_ == EINTR);
  }
  ~FolderLock() { close(folder_); }

  int error() const { return error_; }

 private:
  const int folder_;
  int error_ = 0;
};

bool has_no_other_user(int file) { return flock(file, LOCK_EX | LOCK_NB) == 0; }

void initialize(pthread_mutex_t& lock, const std::string& path) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  const int error = pthread_mutex_init(&lock, &attributes);
  pthread_mutexattr_destroy(&attributes);
  if (error != 0) fail_with(error, path);
}

}  // namespace

std::unique_ptr<SharedMutex> SharedMutex::open(const Name& name, Opening opening) {
  std::unique_ptr<SharedMutex> mutex(new SharedMutex);
  mutex->root_ = name.folder + "/shm";
  const std::string folder = mutex->root_ + (name.is_global ? "/global" : fmt::format("/session{}", getsid(0)));
  mutex->path_ = folder + "/" + name.file;
  make_folder(name.folder, name.is_private_to_user);
  make_folder(mutex->root_, name.is_private_to_user);

  // This goes before `mutex` does, whose destructor takes the same lock.
  const FolderLock lock(mutex->root_);
  if (lock.error() != 0) fail_with(lock.error(), mutex->root_);
  const bool creates = opening != Opening::Existing;
  if (creates) make_folder(folder, name.is_private_to_user);
  mutex->file_ = ::open(mutex->path_.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | (creates ? O_CREAT : 0), 0600);
  if (mutex->file_ < 0 && errno == ENOENT && !creates) return nullptr;
  mutex->is_new_ = has_no_other_user(check(mutex->file_, mutex->path_));
  check(flock(mutex->file_, LOCK_SH), mutex->path_);
  if (mutex->is_new_ && !creates) {
    unlink(mutex->path_.c_str());
    close(std::exchange(mutex->file_, -1));
    return nullptr;
  }
  mutex->map(name);
  if (mutex->is_new_ && opening == Opening::CreateLocked) mutex->try_lock_for({});
  return mutex;
}

void SharedMutex::map(const Name& name) {
  const off_t size = getpagesize();
  if (is_new_) {
    fchmod(file_, name.is_private_to_user ? 0600 : 0666);  // It fails on another user's, which is already so.
    // On a full disk, a page with no block behind it would fault when written.
    if (const int error = posix_fallocate(file_, 0, size)) fail_with(error, path_);
  } else if (lseek(file_, 0, SEEK_END) < size) {
    fail_with(EPROTO, path_);
  }
  void* memory = mmap(nullptr, sizeof(Contents), PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (memory == MAP_FAILED) fail_with(errno, path_);
  contents_ = static_cast<Contents*>(memory);
  if (is_new_) {
    *contents_ = {Contents::mutex_kind, Contents::known_version, {}, no_process, no_thread, false};
    initialize(contents_->lock, path_);
  }
  if (contents_->kind != Contents::mutex_kind || contents_->version != Contents::known_version)
    fail_with(EPROTO, path_);
}

SharedMutex::~SharedMutex() {
  if (contents_ != nullptr) munmap(contents_, sizeof(Contents));
  if (file_ < 0) return;
  const FolderLock lock(root_);
  if (lock.error() == 0 && has_no_other_user(file_)) {
    unlink(path_.c_str());
    rmdir(path_.substr(0, path_.rfind('/')).c_str());  // If that was its last.
  }
  close(file_);
}

SharedMutex::Attempt SharedMutex::try_lock_for(std::chrono::nanoseconds time) {
  const std::chrono::nanoseconds end = std::chrono::system_clock::now().time_since_epoch() + time;
  const timespec deadline{end / std::chrono::seconds(1), (end % std::chrono::seconds(1)).count()};
  const int error = pthread_mutex_timedlock(&contents_->lock, &deadline);
  if (error != 0 && error != EOWNERDEAD) return Attempt::TimedOut;
  if (error == EOWNERDEAD) pthread_mutex_consistent(&contents_->lock);
  return std::exchange(contents_->is_abandoned, false) || error != 0 ? Attempt::LockedAbandoned : Attempt::Locked;
}

void SharedMutex::unlock() { pthread_mutex_unlock(&contents_->lock); }

void SharedMutex::abandon() {
  contents_->is_abandoned = true;
  unlock();
}

}  // namespace hunch::vm
