#pragma once

namespace hunch::vm {

// An alternate stack for the calling thread's signal handlers, so that they can run when its own has overflowed.
// A thread that has one already keeps it. Destroy it on the same thread.
class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

 private:
  void* memory_ = nullptr;
};

}  // namespace hunch::vm
