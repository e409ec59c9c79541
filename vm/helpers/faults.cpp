#include "vm/helpers/faults.h"

#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/architecture.h"
#include "base/crash.h"
#include "base/os_own_file.h"
#include "vm/code/code_services.h"
#include "vm/failure.h"
#include "vm/frames/crash_stack.h"
#include "vm/helpers/helpers.h"
#include "vm/loader/world.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

constexpr uintptr_t null_area_size = 64 << 10;
constexpr uintptr_t stack_guard_reach = 64 << 10;

[[noreturn]] void die(std::string_view headline, const void* context) {
  const CrashReport report;
  print_raw(headline);
  if (!report.is_nested()) print_crash_stack(context);
  print_how_to_report(Suspect::Program);
  abort_as_explained();
}

void report_signal(const siginfo_t& info, const void* context, Suspect suspect, bool is_in_managed_code) {
  const CrashReport report;
  print_formatted("{} SIG{}", suspect == Suspect::Hunch ? "hunch: internal error:" : "Fatal error.",
                  sigabbrev_np(info.si_signo));
  if (info.si_signo == SIGSEGV || info.si_signo == SIGBUS) print_formatted(" on address {}", info.si_addr);
  if (is_in_managed_code) {
    print_raw(" in managed code\n");
  } else {
    const os::ImageOffset place = os::find_image(os::interrupted_address(context));
    print_formatted(" at {}+{:#x}\n", place.file, place.offset);
  }
  if (!report.is_nested()) print_crash_stack(context);
  print_how_to_report(suspect);
}

bool was_caused_by_this_thread(const siginfo_t& info) {
  if (info.si_signo != SIGABRT) return info.si_code > 0;
  return info.si_code == SI_TKILL && info.si_pid == getpid() && !is_abort_explained();
}

bool is_at_work(const Thread* thread) {
  return thread != nullptr && (thread->stack.entry || thread->is_in_managed_mode() || thread->details().compiling);
}

// With no room for a return address, not even a NullReferenceException can be thrown.
bool is_stack_overflow(const Thread& thread, const siginfo_t& info, const void* context) {
  const uintptr_t guard = thread.stack_low - stack_guard_reach;
  return info.si_signo == SIGSEGV && (reinterpret_cast<uintptr_t>(info.si_addr) - guard < 2 * stack_guard_reach ||
                                      os::interrupted_stack_pointer(context) - guard <= stack_guard_reach);
}

void handle_fault_in_managed_code(Thread& thread, const Code& code, const siginfo_t& info, void* context) {
  if (info.si_signo != SIGSEGV) {
    // A program can earn a SIGBUS, from a mapped file that has shrunk.
    report_signal(info, context, info.si_signo == SIGBUS ? Suspect::Program : Suspect::Hunch, true);
    abort_as_explained();
  }
  const uintptr_t address = os::interrupted_address(context);
  // An address that no pointer can hold, on x64, is reported as zero.
  const bool is_null = info.si_code != SI_KERNEL && reinterpret_cast<uintptr_t>(info.si_addr) < null_area_size;
  if (!is_null || !code.find_safepoint(address + 1))
    die("Fatal error.\nSystem.AccessViolationException: Attempted to read or write protected memory.\n", context);
  thread.stack.helper_arguments[0] = static_cast<uint64_t>(FailureKind::NullReference);
  os::divert_to_call(context, thread.world().code->stubs.runtime, address + 1,
                     static_cast<uint32_t>(Helper::ThrowKind));
}

// Returns whether the fault has been dealt with.
bool handle_fault(const siginfo_t& info, void* context, bool is_last_handler) {
  if (!was_caused_by_this_thread(info)) return false;
  Thread* thread = Thread::current_or_null();
  const uintptr_t address = os::interrupted_address(context);
  const bool is_in_own_code = os::is_in_own_code(address);
  // In a host's process, a thread that is not in a call into the runtime is the host's affair.
  const bool concerns_us = is_at_work(thread) || is_in_own_code || os::is_own_file_the_program();
  if (!concerns_us) return false;

  if (thread != nullptr) {
    if (!thread->world().containment && is_stack_overflow(*thread, info, context)) die("Stack overflow.\n", context);
    if (const Code* code = thread->stack.entry ? thread->world().code->space.find(address) : nullptr) {
      handle_fault_in_managed_code(*thread, *code, info, context);
      return true;
    }
  }
  // Another handler may be expecting faults in other code, and recover from them.
  if (!is_in_own_code && !is_last_handler) return false;
  const bool was_called_by_us = thread != nullptr && (thread->is_in_managed_mode() || thread->details().compiling);
  report_signal(info, context, is_in_own_code || was_called_by_us ? Suspect::Hunch : Suspect::Program, false);
  return false;
}

bool claim_fault(const siginfo_t& info, void* context, bool is_last_handler) {
  if (handle_fault(info, context, is_last_handler)) return true;
  if (is_last_handler) finish_crash(info.si_signo, context);
  return false;
}

}  // namespace

FaultHandler::FaultHandler()
    : claims_{{{SIGSEGV, claim_fault},
               {SIGBUS, claim_fault},
               {SIGILL, claim_fault},
               {SIGFPE, claim_fault},
               {SIGABRT, claim_fault}}} {
  set_whereabouts_printer([] { print_crash_stack(nullptr); });
}

}  // namespace hunch::vm
