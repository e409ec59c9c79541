#pragma once

#include <condition_variable>
#include <mutex>
#include <unordered_map>

namespace hunch::vm {

class Module;
class Thread;
class Type;
struct Object;

// Runs the static constructor of `type` unless that has been done, after its module's initializer. Managed mode.
//
// Waits if another thread is running it. Returns early, with the type unfinished, if this thread is running it or if
// waiting would deadlock. If the constructor threw, now or before, throws its TypeInitializationException as a
// PendingException.
void ensure_initialized(Type* type);

// Likewise for the static constructor of `<Module>`.
void ensure_module_initialized(Module* module);

// Knows which thread runs which static constructor, and which constructors have failed.
class ClassInitializer {
 public:
  void initialize(Type* type);

 private:
  // Returns whether the calling thread is to run the constructor. Otherwise it has ended, or cannot be waited for.
  bool claim(Type* type);
  bool would_deadlock(Type* wanted) const;
  void withdraw(Type* type);
  void finish(Type* type, Object* exception);

  std::mutex mutex_;
  std::condition_variable finished_;
  std::unordered_map<Type*, Thread*> runners_;
  std::unordered_map<Thread*, Type*> waiters_;
  std::unordered_map<Type*, Object**> failures_;
};

}  // namespace hunch::vm
