#include "vm/services/system_shim.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "vm/execution/abort.h"
#include "vm/loader/world.h"
#include "vm/services/containment.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

using Word = intptr_t;

// The library's own function behind each wrapper.
template <auto wrapper>
constinit std::atomic<const void*> wrapped = nullptr;

template <auto wrapper, typename... Args>
auto call_wrapped(Args... args) {
  return reinterpret_cast<decltype(wrapper)>(const_cast<void*>(wrapped<wrapper>.load()))(args...);
}

template <auto wrapper>
const void* install(const void* function) {
  wrapped<wrapper> = function;
  return reinterpret_cast<const void*>(wrapper);
}

// These wait in plain system calls. One that waits through the C library's locks must not be here: that aborts at a
// strange error.
constexpr std::string_view blocking_calls[] = {"Accept",
                                               "Connect",
                                               "FLock",
                                               "LockFileRegion",
                                               "LowLevelFutex_WaitOnAddress",
                                               "LowLevelFutex_WaitOnAddressTimeout",
                                               "Open",
                                               "OpenAt",
                                               "Poll",
                                               "PRead",
                                               "PWrite",
                                               "Read",
                                               "ReadEvents",
                                               "ReadFromNonblocking",
                                               "ReadStdin",
                                               "ReadV",
                                               "Receive",
                                               "ReceiveMessage",
                                               "Select",
                                               "Send",
                                               "SendFile",
                                               "SendMessage",
                                               "Write",
                                               "WriteToNonblocking",
                                               "WriteV",
                                               "WaitForSocketEvents"};

// Each takes at most nine integers, and both conventions let a caller pass more than the callee reads.
template <size_t index>
Word block(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i) {
  std::atomic<bool>& is_waiting = Thread::current().details().is_in_system_wait;
  is_waiting = true;
  const Word result = call_wrapped<&block<index>>(a, b, c, d, e, f, g, h, i);
  is_waiting = false;
  // CoreLib takes this wait's cancellation for a spurious wake-up, and would wait again while the abort is held back.
  if constexpr (blocking_calls[index].starts_with("LowLevelFutex")) {
    if (abort_reason() == AbortReason::Shutdown) exhaust_abort_budget();
  }
  return result;
}

constexpr auto blocking_installers = []<size_t... index>(std::index_sequence<index...>) {
  return std::array{&install<&block<index>>...};
}(std::make_index_sequence<std::size(blocking_calls)>());

// Each callback takes at most two ints.
using Callback = int32_t (*)(int32_t, int32_t);
enum Event : uint8_t { PosixSignal, ChildExit, TerminalChange, DelayedChildExit, EventCount };

constinit std::array<std::atomic<Callback>, EventCount> callbacks{};
constinit std::atomic<int> running_relays = 0;

// With no callback, a result of 0 leaves the signal to the library's default handling.
template <Event event>
int32_t relay(int32_t first, int32_t second) {
  running_relays++;
  const Callback callback = callbacks[event];
  const int32_t result = callback != nullptr ? callback(first, second) : 0;
  running_relays--;
  // The library leaves this to the callback, in a process that had asked for its children to be reaped.
  if (event == ChildExit && callback == nullptr && first != 0) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  }
  return result;
}

template <Event event>
void set_callback(Callback callback) {
  if (abort_reason() != AbortReason::Shutdown) callbacks[event] = callback;
  call_wrapped<&set_callback<event>>(&relay<event>);
}

}  // namespace

struct SystemShim::Wrappers {
  static SystemShim& shim() { return Thread::current().world().containment->system_shim(); }

  static int32_t create_port(intptr_t* port) {
    const int32_t error = call_wrapped<&create_port>(port);
    const std::lock_guard lock(shim().mutex_);
    if (error == 0) shim().event_ports_.push_back(*port);
    return error;
  }

  static int32_t close_port(intptr_t port) {
    const std::lock_guard lock(shim().mutex_);
    std::erase(shim().event_ports_, port);
    return call_wrapped<&close_port>(port);
  }

  static int32_t create_buffer(int32_t count, void** buffer) {
    const int32_t error = call_wrapped<&create_buffer>(count, buffer);
    const std::lock_guard lock(shim().mutex_);
    if (error == 0) shim().event_buffers_.push_back(*buffer);
    return error;
  }

  static int32_t free_buffer(void* buffer) {
    const std::lock_guard lock(shim().mutex_);
    std::erase(shim().event_buffers_, buffer);
    return call_wrapped<&free_buffer>(buffer);
  }
};

SystemShim::~SystemShim() {
  for (const intptr_t port : event_ports_) close(static_cast<int>(port));
  for (void* buffer : event_buffers_) std::free(buffer);
}

const void* SystemShim::wrap(std::string_view name, const void* function) {
  constexpr std::string_view prefix = "SystemNative_";
  if (!name.starts_with(prefix)) return function;
  name.remove_prefix(prefix.size());
  for (size_t index = 0; index < std::size(blocking_calls); index++) {
    if (name == blocking_calls[index]) return blocking_installers[index](function);
  }
  if (name == "SetPosixSignalHandler") return install<&set_callback<PosixSignal>>(function);
  if (name == "RegisterForSigChld") return install<&set_callback<ChildExit>>(function);
  if (name == "SetTerminalInvalidationHandler") return install<&set_callback<TerminalChange>>(function);
  if (name == "SetDelayedSigChildConsoleConfigurationHandler")
    return install<&set_callback<DelayedChildExit>>(function);
  if (name == "CreateSocketEventPort") return install<&Wrappers::create_port>(function);
  if (name == "CloseSocketEventPort") return install<&Wrappers::close_port>(function);
  if (name == "CreateSocketEventBuffer") return install<&Wrappers::create_buffer>(function);
  if (name == "FreeSocketEventBuffer") return install<&Wrappers::free_buffer>(function);
  return function;
}

void SystemShim::disconnect_callbacks() {
  for (std::atomic<Callback>& callback : callbacks) callback = nullptr;
}

bool SystemShim::is_calling_back() { return running_relays != 0; }

}  // namespace hunch::vm
