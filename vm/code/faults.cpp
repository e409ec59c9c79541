#include "vm/code/faults.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/os_signals.h"
#include "vm/code/code_services.h"
#include "vm/code/helpers.h"
#include "vm/failure.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

constexpr uintptr_t null_area_size = 64 << 10;
constexpr uintptr_t stack_guard_reach = 64 << 10;

// Frames are named by their outermost methods alone, since a fault need not be at a site.
[[noreturn]] void die(const char* headline, const CodeServices& services, const void* context) {
  constexpr int max_frames = 24;
  std::fprintf(stderr, "%s\n", headline);
  const Code* code = services.space.find(os::interrupted_address(context));
  const auto* frame = reinterpret_cast<const uintptr_t*>(os::interrupted_frame_pointer(context));
  for (int shown = 0; code && shown < max_frames; shown++) {
    std::fprintf(stderr, "   at %s\n", code->methods[0].method->display_name().c_str());
    code = services.space.find(frame[1]);
    frame = reinterpret_cast<const uintptr_t*>(frame[0]);
  }
  std::abort();
}

// Returns whether the fault was ours.
bool claim_fault(const siginfo_t& info, void* context) {
  Thread* thread = Thread::current_or_null();
  const bool was_sent = info.si_code <= 0;
  if (was_sent || !thread || !thread->stack.entry) return false;
  const auto accessed = reinterpret_cast<uintptr_t>(info.si_addr);
  const CodeServices& services = *thread->world().code;
  if (!thread->world().containment && accessed - (thread->stack_low - stack_guard_reach) < 2 * stack_guard_reach) {
    die("Stack overflow.", services, context);
  }
  const uintptr_t address = os::interrupted_address(context);
  const Code* code = services.space.find(address);
  if (!code) return false;
  if (accessed >= null_area_size || !code->find_site(address + 1)) {
    die("Fatal error.\nSystem.AccessViolationException: Attempted to read or write protected memory.", services,
        context);
  }
  thread->stack.helper_arguments[0] = static_cast<uint64_t>(FailureKind::NullReference);
  os::divert_to_call(context, services.stubs.runtime, address + 1, static_cast<uint32_t>(Helper::ThrowKind));
  return true;
}

}  // namespace

FaultHandler::FaultHandler() : claim_(SIGSEGV, claim_fault) {}

}  // namespace hunch::vm
