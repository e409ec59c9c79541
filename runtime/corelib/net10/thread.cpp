#include "base/text.h"
#include "runtime/corelib/net10/natives.h"
#include "runtime/natives/qcall.h"
#include "vm/managed_threads/managed_thread.h"

namespace hunch::runtime::net10 {
namespace {

using vm::Deadline;
using vm::ManagedThread;

void start(ManagedThread* thread, int32_t stack_size, int32_t /*priority*/, Bool32 /*is_pooled*/,
           const char16_t* name) {
  thread->start(stack_size, name != nullptr ? to_utf8(name) : std::string());
}

Bool32 join(ObjectHandleOnStack thread, int32_t milliseconds) {
  return ManagedThread::of(thread.get()).join(Deadline::after_milliseconds(milliseconds));
}

void interrupt(ManagedThread* thread) { thread->interrupt(); }
void sleep_for(int32_t milliseconds) { ManagedThread::current().sleep(Deadline::after_milliseconds(milliseconds)); }

}  // namespace

NativeList thread_natives() {
  static const Native natives[] = {
      leaf<interrupt>("ThreadNative_Interrupt"),
      native<join>("ThreadNative_Join"),
      native<sleep_for>("ThreadNative_Sleep"),
      native<start>("ThreadNative_Start"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
