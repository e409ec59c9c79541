#include "runtime/corelib/core_natives.h"
#include "vm/code/code_services.h"
#include "vm/threads/thread_details.h"

namespace hunch::runtime {
namespace {

constexpr int64_t nanoseconds_per_tick = 100;

const vm::CompilationTotals& totals(bool of_this_thread) {
  if (of_this_thread) return vm::Thread::current().details().compiled;
  return this_world().code->compiled;
}

int64_t method_count(bool of_this_thread) { return totals(of_this_thread).methods; }
int64_t il_bytes(bool of_this_thread) { return totals(of_this_thread).il_bytes; }
int64_t time_in_ticks(bool of_this_thread) { return totals(of_this_thread).nanoseconds / nanoseconds_per_tick; }

}  // namespace

NativeList jit_info_natives() {
  static const Native natives[] = {
      leaf<time_in_ticks>("System.Runtime.JitInfo::GetCompilationTimeInTicks"),
      leaf<il_bytes>("System.Runtime.JitInfo::GetCompiledILBytes"),
      leaf<method_count>("System.Runtime.JitInfo::GetCompiledMethodCount"),
  };
  return natives;
}

}  // namespace hunch::runtime
