// Starting a thread, and those of its waits that would go through WaitSubsystem: see wait_handle.cpp.

#include "base/text.h"
#include "runtime/corelib/net11/natives.h"
#include "runtime/natives/qcall.h"
#include "vm/managed_threads/managed_thread.h"

namespace hunch::runtime::net11 {
namespace {

using vm::Deadline;
using vm::ManagedThread;

Bool32 start(ManagedThread* thread, int32_t stack_size, int32_t /*priority*/, Bool32 /*is_pooled*/,
             const char16_t* name, ObjectHandleOnStack /*failure*/) {
  thread->start(stack_size, name != nullptr ? to_utf8(name) : std::string());
  return 1;
}

// On this version neither Thread.Interrupt nor a SynchronizationContext has a say in it.
bool join(vm::Object* thread, int32_t milliseconds) {
  return ManagedThread::of(thread).wait_for_exit(Deadline::after_milliseconds(milliseconds), vm::Interruptible::No);
}

void interrupt(vm::Object* thread) { ManagedThread::of(thread).interrupt(); }
void sleep_for(int32_t milliseconds) { ManagedThread::current().sleep(Deadline::after_milliseconds(milliseconds)); }

// The runtime does all of that as it detaches the thread.
void ignore_exit() {}

}  // namespace

NativeList thread_natives() {
  static const Native natives[] = {
      native<start>("ThreadNative_Start"),
      native<interrupt>("System.Threading.Thread::Interrupt"),
      native<join>("System.Threading.Thread::JoinInternal"),
      leaf<ignore_exit>("System.Threading.Thread::OnThreadExited/0"),
      native<sleep_for>("System.Threading.Thread::SleepInternal"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
