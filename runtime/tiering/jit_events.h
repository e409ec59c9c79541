#pragma once

#include <deque>
#include <mutex>

#include "jit/compiler.h"

namespace hunch::vm {
struct MissCounter;
class World;
}  // namespace hunch::vm

namespace hunch::runtime {

struct Session;
class Tracing;

// What the JIT tells a tracing session: .NET's events for each method, and those of the provider Hunch. Any thread may
// call.
class JitEvents {
 public:
  explicit JitEvents(vm::World& world);
  ~JitEvents();

  void compiling(const jit::Unit& unit) const;
  void compiled(const jit::Unit& unit, const jit::Compilation& compilation);
  void bound(const vm::Code& code) const;
  void exit_taken(const jit::Unit& continuation) const;
  void assumption_failed(const vm::Code& code) const;

  // On the thread whose code has called the runtime for that reason.
  void guess_missed(const vm::MissCounter& counter, const void* target) const;
  void guess_went_stale() const;

 private:
  struct PastGuess {
    vm::Method* compiled;
    jit::Guess guess;
  };

  void recall(Session& session);

  Tracing& tracing_;
  std::mutex mutex_;
  std::deque<PastGuess> guesses_;  // A program that has been up for a while compiles little, so a session gets these.
};

}  // namespace hunch::runtime
