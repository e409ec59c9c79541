#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/os_limits.h"
#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/natives/qcall.h"
#include "runtime/program/program.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/frames/frames.h"
#include "vm/objects/allocation.h"
#include "vm/program_settings.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::runtime {
namespace {

int32_t exit_code() { return this_world().settings->exit_code; }
void set_exit_code(int32_t code) { this_world().settings->exit_code = code; }

void exit_process(int32_t code) {
  if (this_world().containment != nullptr) {
    vm::fail(vm::FailureKind::PlatformNotSupported,
             fmt::format("A script cannot end its host's process with Environment.Exit({}).", code));
  }
  set_exit_code(code);
  raise_process_exit(this_world());
  const vm::NativeScope lets_other_threads_collect;
  this_world().settings->exit_process(exit_code());
}

void fail_fast(void* /*stack_mark*/, const char16_t* message, ObjectHandleOnStack exception, const char16_t* source) {
  // The class library comes here when it finds its state broken, which an abort may well have done.
  vm::throw_if_aborting();
  std::string report = "Process terminated.";
  for (const char16_t* text : {source, message}) {
    if (text != nullptr) report += '\n' + to_utf8(text);
  }
  // The class library's own stack traces may have been trimmed away.
  vm::for_each_logical_frame([&](const vm::LogicalFrame& frame) {
    report += "\n   at " + vm::name_with_parameters(frame.method);
    return true;
  });
  if (exception.get() != nullptr) report += '\n' + vm::describe_exception(exception.get());
  vm::report_error(report, true);
  std::abort();
}

}  // namespace

NativeList environment_natives() {
  static const Native natives[] = {
      native<exit_process>("Environment_Exit"),
      native<fail_fast>("Environment_FailFast"),
      native<os::processor_count>("Environment_GetProcessorCount"),

      leaf<exit_code>("System.Environment::get_ExitCode"),
      leaf<set_exit_code>("System.Environment::set_ExitCode"),
  };
  return natives;
}

}  // namespace hunch::runtime
