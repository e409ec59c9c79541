// Events, semaphores and mutexes, and the waits for them, with Win32's handles and result codes.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <system_error>

#include "base/text.h"
#include "runtime/corelib/net10/natives.h"
#include "runtime/corelib/waits.h"
#include "runtime/corelib/win32_error.h"
#include "runtime/natives/qcall.h"
#include "vm/failure.h"

namespace hunch::runtime::net10 {
namespace {

using vm::Waitable;

vm::WaitableTable& table() { return *this_world().waitables; }

intptr_t open(std::shared_ptr<Waitable> object) {
  const intptr_t handle = table().open(std::move(object));
  errno = 0;
  return handle;
}

Bool32 close_handle(intptr_t handle) { return table().close(handle) ? 1 : fail_with(Win32Error::InvalidHandle); }

intptr_t create_event(void* /*security*/, const char16_t* /*name*/, uint32_t flags, uint32_t /*access*/) {
  constexpr uint32_t manual_reset = 1;
  constexpr uint32_t initially_set = 2;
  return open(Waitable::event(flags & manual_reset ? vm::Reset::Manual : vm::Reset::Automatic, flags & initially_set));
}

intptr_t create_semaphore(void* /*security*/, int32_t count, int32_t maximum, const char16_t* /*name*/,
                          uint32_t /*flags*/, uint32_t /*access*/) {
  return open(Waitable::semaphore(count, maximum));
}

// CoreLib's buffer for the reason why a named mutex could not be had.
using ErrorText = std::span<char>;

Win32Error error_for(const std::system_error& error, ErrorText text) {
  *fmt::format_to_n(text.data(), text.size() - 1, "{}", error.what()).out = '\0';
  if (error.code().value() == EPROTO) return Win32Error::InvalidHandle;
  return error.code().value() == EACCES ? Win32Error::AccessDenied : Win32Error::OpenFailed;
}

intptr_t open_named_mutex(const char16_t* wide_name, Bool32 is_private, vm::SharedMutex::Opening opening,
                          ErrorText error_text) {
  error_text[0] = '\0';
  std::string file = to_utf8(wide_name);
  const bool is_global = file.starts_with("Global\\");
  if (is_global || file.starts_with("Local\\")) file.erase(0, file.find('\\') + 1);
  if (file.size() > NAME_MAX) return fail_with(Win32Error::NameTooLong);
  if (file.empty() || file.find_first_of("\\/") != std::string::npos) return fail_with(Win32Error::InvalidName);
  try {
    const std::string folder = is_private != 0 ? fmt::format("/tmp/.dotnet-uid{}", geteuid()) : "/tmp/.dotnet";
    const auto [mutex, is_new] = table().named_mutex({folder, file, is_global, is_private != 0}, opening);
    if (mutex == nullptr) return fail_with(Win32Error::FileNotFound);
    const intptr_t handle = open(mutex);
    if (!is_new) errno = static_cast<int>(Win32Error::AlreadyExists);
    return handle;
  } catch (const std::system_error& error) {
    return fail_with(error_for(error, error_text));
  }
}

intptr_t open_mutex(const char16_t* name, Bool32 is_private, char* error_text, uint32_t error_capacity) {
  return open_named_mutex(name, is_private, vm::SharedMutex::Opening::Existing, {error_text, error_capacity});
}

intptr_t create_mutex(Bool32 is_owned, const char16_t* name, Bool32 is_private, char* error_text,
                      uint32_t error_capacity) {
  using enum vm::SharedMutex::Opening;
  if (name != nullptr && *name != u'\0')
    return open_named_mutex(name, is_private, is_owned != 0 ? CreateLocked : Create, {error_text, error_capacity});
  return open(new_mutex(is_owned != 0));
}

template <bool is_set>
Bool32 put_event(intptr_t handle) {
  const std::shared_ptr<Waitable> event = table().find(handle);
  return event != nullptr && event->put_event(is_set) ? 1 : fail_with(Win32Error::InvalidHandle);
}

Win32Error refusal_of(const Waitable& object) {
  return object.kind == Waitable::Kind::Mutex ? Win32Error::NotOwner : Win32Error::TooManyPosts;
}

template <Waitable::Kind kind>
Bool32 signal_times(intptr_t handle, int32_t count, int32_t* previous_count) {
  const std::shared_ptr<Waitable> object = find_waitable(handle, kind);
  if (object == nullptr) return fail_with(Win32Error::InvalidHandle);
  const std::optional<int32_t> previous = object->signal(count);
  if (!previous) return fail_with(refusal_of(*object));
  if (previous_count != nullptr) *previous_count = *previous;
  return 1;
}

template <Waitable::Kind kind>
Bool32 signal_once(intptr_t handle) {
  return signal_times<kind>(handle, 1, nullptr);
}

std::shared_ptr<Waitable> require(intptr_t handle) {
  std::shared_ptr<Waitable> object = table().find(handle);
  if (object == nullptr) vm::fail(vm::FailureKind::InvalidOperation, "The handle is invalid.");
  return object;
}

int32_t wait_one(intptr_t handle, int32_t milliseconds, Bool32 is_trivial) {
  if (is_trivial == 0) vm::ManagedThread::current().throw_if_interrupted();
  const std::shared_ptr<Waitable> object = require(handle);
  if (object->take_signalled()) return 0;
  return wait_for({&object, 1}, milliseconds, {.interruptible = vm::Interruptible{is_trivial == 0}});
}

int32_t wait_one_first_in_line(intptr_t handle, int32_t milliseconds) {
  const std::shared_ptr<Waitable> object = require(handle);
  return wait_for({&object, 1}, milliseconds, {.goes_first = true, .interruptible = vm::Interruptible::No});
}

int32_t wait_many(const intptr_t* handles, int32_t count, Bool32 needs_all, int32_t milliseconds) {
  constexpr int32_t most_handles = 64;  // SynchronizationContext.Wait checks neither bound.
  if (count == 0 || count > most_handles) vm::fail(vm::FailureKind::Argument, "A wait takes from 1 to 64 handles.");
  std::vector<std::shared_ptr<Waitable>> objects;
  for (const intptr_t handle : std::span(handles, count)) {
    if (needs_all != 0 && std::count(handles, handles + count, handle) > 1)
      vm::fail(vm::FailureKind::DuplicateWaitObject);
    objects.push_back(require(handle));
  }
  return wait_for(objects, milliseconds, {.needs_all = needs_all != 0});
}

int32_t signal_and_wait(intptr_t to_signal, intptr_t to_await, int32_t milliseconds) {
  const std::shared_ptr<Waitable> signalled = require(to_signal);
  const std::shared_ptr<Waitable> awaited = require(to_await);
  if (signalled->signal()) return wait_for({&awaited, 1}, milliseconds, {});
  if (signalled->kind == Waitable::Kind::Mutex) {
    vm::fail(vm::FailureKind::Application, "Attempt to release mutex not owned by caller.");
  }
  return static_cast<int32_t>(Win32Error::TooManyPosts);
}

// There are no texts for Win32's error codes. Given none, CoreLib prints the number.
int32_t format_message() { return fail_with(Win32Error::InvalidParameter); }

}  // namespace

NativeList wait_handle_natives() {
  static const Native natives[] = {
      native<close_handle>("CloseHandle"),
      native<create_event>("CreateEventExW"),
      native<create_semaphore>("CreateSemaphoreExW"),
      leaf<format_message>("FormatMessageW"),
      native<create_mutex>("PAL_CreateMutexW"),
      native<open_mutex>("PAL_OpenMutexW"),
      native<signal_once<Waitable::Kind::Mutex>>("ReleaseMutex"),
      native<signal_times<Waitable::Kind::Semaphore>>("ReleaseSemaphore"),
      native<put_event<false>>("ResetEvent"),
      native<put_event<true>>("SetEvent"),
      native<signal_and_wait>("WaitHandle_SignalAndWait"),
      native<wait_many>("WaitHandle_WaitMultipleIgnoringSyncContext"),
      native<wait_one>("WaitHandle_WaitOneCore"),
      native<wait_one_first_in_line>("WaitHandle_WaitOnePrioritized"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
