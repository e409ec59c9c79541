#include <sched.h>
#include <unistd.h>

#include "base/os_processor.h"
#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "vm/failure.h"
#include "vm/managed_threads/managed_thread.h"
#include "vm/objects/fields.h"

namespace hunch::runtime {
namespace {

using vm::ManagedThread;

void initialize(ObjectHandleOnStack thread) { std::make_shared<ManagedThread>(this_world())->bind(thread.get()); }
void current_thread(ObjectHandleOnStack result) { result.set(ManagedThread::current().object()); }
uint64_t current_native_id() { return gettid(); }

int32_t state(const ManagedThread* thread) { return thread->state(); }
Bool32 is_background(const ManagedThread* thread) { return thread->is_background(); }
void set_background(ManagedThread* thread, Bool32 value) { thread->set_background(value != 0); }

void set_name(ManagedThread* thread, const char16_t* name, int32_t length) {
  thread->set_name(to_utf8({name, static_cast<size_t>(length)}));
}

// Linux schedules all of a process's ordinary threads alike, so a priority is only remembered.
void set_priority(ObjectHandleOnStack thread, int32_t priority) {
  if (priority < 0 || priority > ManagedThread::highest_priority)
    vm::fail(vm::FailureKind::ArgumentOutOfRange, {}, "value");
  if (vm::field<bool>(thread.get(), "_isDead")) {
    vm::fail(vm::FailureKind::ThreadState, "Thread is dead; priority cannot be accessed.");
  }
  vm::field<int32_t>(thread.get(), "_priority") = priority;
}

void spin(int32_t turns) {
  for (int32_t turn = 0; turn < turns; ++turn) {
    os::pause_processor();
    vm::Thread::current().poll();
  }
}

// Where SpinWait stops doubling its turns: a few hundred nanoseconds.
int32_t most_turns_per_spin() { return 8; }

Bool32 yield() {
  const vm::NativeScope blocking;
  return sched_yield() == 0;
}

bool is_poll_requested() { return vm::Thread::current().poll_requested.load(std::memory_order_relaxed) != 0; }
void poll() { vm::Thread::current().poll(); }

}  // namespace

NativeList thread_natives() {
  static const Native natives[] = {
      native<current_thread>("ThreadNative_GetCurrentThread"),
      leaf<current_native_id>("ThreadNative_GetCurrentOSThreadId"),
      leaf<is_background>("ThreadNative_GetIsBackground"),
      leaf<state>("ThreadNative_GetThreadState"),
      native<set_name>("ThreadNative_InformThreadNameChange"),
      native<initialize>("ThreadNative_Initialize"),
      native<poll>("ThreadNative_PollGC"),
      leaf<set_background>("ThreadNative_SetIsBackground"),
      native<set_priority>("ThreadNative_SetPriority"),
      native<spin>("ThreadNative_SpinWait"),
      native<yield>("ThreadNative_YieldThread"),
      leaf<is_poll_requested>("System.Threading.Thread::CatchAtSafePoint"),
      leaf<most_turns_per_spin>("System.Threading.Thread::get_OptimalMaxSpinWaitsPerSpinIteration"),
      native<ManagedThread::unbind>("System.Threading.Thread::InternalFinalize"),
  };
  return natives;
}

}  // namespace hunch::runtime
