#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/corelib/qcall.h"
#include "vm/code/invoke.h"
#include "vm/exceptions/exceptions.h"
#include "vm/objects/allocation.h"
#include "vm/objects/object_services.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

int32_t current_thread_id() { return static_cast<int32_t>(vm::Thread::current().id); }

int32_t exit_code() { return this_world().objects->settings().exit_code; }
void set_exit_code(int32_t code) { this_world().objects->settings().exit_code = code; }

// The processors that the process may run on, and in a container no more than its quota is worth.
int32_t processor_count() {
  constexpr long most_configurable = 0xFFFF;
  if (const char* setting = std::getenv("DOTNET_PROCESSOR_COUNT")) {
    const long configured = std::strtol(setting, nullptr, 10);
    if (configured > 0 && configured <= most_configurable) return static_cast<int32_t>(configured);
  }
  cpu_set_t allowed;
  long count =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  long quota = 0;
  long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    count = std::min(count, (quota + period - 1) / period);
  }
  return static_cast<int32_t>(std::max(count, 1L));
}

void exit_process(int32_t code) {
  set_exit_code(code);
  vm::Method* raise_event = this_world().find_core_type("System", "AppContext")->find_method("OnProcessExit");
  try {
    vm::call(raise_event);
  } catch (const vm::PendingException&) {
    vm::report_unhandled_exception(vm::take_pending_exception());
  }
  // Other threads are still running, so static objects must not be destroyed.
  std::quick_exit(exit_code());
}

void print_error_line(const std::string& line) { std::fputs((line + '\n').c_str(), stderr); }

void fail_fast(void* /*stack_mark*/, const char16_t* message, ObjectHandleOnStack exception, const char16_t* source) {
  print_error_line(source != nullptr ? "Process terminated.\n" + to_utf8(source) : "Process terminated.");
  if (message != nullptr) print_error_line(to_utf8(message));
  try {
    vm::Method* stack_trace = this_world().find_core_type("System", "Environment")->find_method("get_StackTrace");
    print_error_line(vm::to_utf8(vm::call<vm::String*>(stack_trace)));
  } catch (...) {
    vm::take_pending_exception();  // The process must end, with a trace or without.
  }
  if (exception.get() != nullptr) print_error_line(vm::describe_exception(exception.get()));
  std::abort();
}

}  // namespace

NativeList environment_natives() {
  static const Native natives[] = {
      native<exit_process>("Environment_Exit"),
      native<fail_fast>("Environment_FailFast"),
      native<processor_count>("Environment_GetProcessorCount"),
      leaf<current_thread_id>("System.Environment::get_CurrentManagedThreadId"),
      leaf<exit_code>("System.Environment::get_ExitCode"),
      leaf<set_exit_code>("System.Environment::set_ExitCode"),
  };
  return natives;
}

}  // namespace hunch::runtime
