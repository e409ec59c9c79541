#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

namespace hunch::vm {

// A lock that processes share by name: a robust pthread mutex in a mapped file. The files' places and contents are
// those of .NET, so a name means the same lock to a program on either runtime.
//
// Each user of a file holds a shared flock on it. So a file that can be locked exclusively is left over from dead
// processes and counts as absent, and the last user removes it. A flock on the folder orders all of that.
class SharedMutex {
 public:
  struct Name {
    std::string folder;  // Where the class library's version keeps the files of this user, or of all.
    std::string file;
    bool is_global;  // Otherwise it belongs to the terminal session.
    bool is_private_to_user;

    auto operator<=>(const Name&) const = default;
  };

  enum class Opening : uint8_t { Existing, Create, CreateLocked };
  enum class Attempt : uint8_t { Locked, LockedAbandoned, TimedOut };

  // Returns null if there is none and none is to be made. Throws std::system_error, whose code is EPROTO if the
  // file holds something else.
  static std::unique_ptr<SharedMutex> open(const Name& name, Opening opening);

  SharedMutex(const SharedMutex&) = delete;
  SharedMutex& operator=(const SharedMutex&) = delete;
  ~SharedMutex();

  bool is_new() const { return is_new_; }

  // The thread that locks must be the one that unlocks.
  Attempt try_lock_for(std::chrono::nanoseconds time);
  void unlock();
  void abandon();

 private:
  struct Contents;

  SharedMutex() = default;
  void map(const Name& name);

  std::string root_;
  std::string path_;
  int file_ = -1;
  Contents* contents_ = nullptr;
  bool is_new_ = false;
};

}  // namespace hunch::vm
