// CoreLib implements events, semaphores and mutexes itself, in WaitSubsystem. These replace every way into that with
// the runtime's own, so that there is one kind of wait for Thread.Interrupt, an abort or a shutdown to end.

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "runtime/corelib/net11/natives.h"
#include "runtime/corelib/waits.h"
#include "runtime/reflection/handles.h"
#include "vm/code/code_services.h"
#include "vm/contract/values.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/invoke.h"

namespace hunch::runtime::net11 {
namespace {

namespace contract = vm::contract::net11;

using vm::Waitable;
using Opening = vm::SharedMutex::Opening;
using Shared = std::shared_ptr<Waitable>;

vm::WaitableTable& table() { return *this_world().waitables; }

Method* core_method(std::string_view namespace_name, std::string_view type, std::string_view name,
                    int parameter_count) {
  return this_world().find_core_type(namespace_name, type)->find_method(name, parameter_count);
}

Object* new_safe_handle(Shared object) {
  Method* constructor = core_method("Microsoft.Win32.SafeHandles", "SafeWaitHandle", ".ctor", 0);
  const Root<> handle(vm::new_object(constructor->owner()));
  // vm::call would take the loader's lock, to find its stub.
  const void* code = this_world().code->provider.code_for(constructor);
  vm::enter_managed_code(code, handle.get(), nullptr);
  if (vm::Thread::current().pending_exception != nullptr) throw vm::PendingException{};
  vm::field<intptr_t>(handle, "handle") = table().open(std::move(object));
  return handle;
}

void refuse_handle() { vm::call(core_method("System.Threading", "WaitHandle", "ThrowInvalidHandleException", 0)); }

Shared require(Shared object) {
  if (object == nullptr) refuse_handle();
  return object;
}

Shared require(intptr_t handle) { return require(table().find(handle)); }
Shared require(intptr_t handle, Waitable::Kind kind) { return require(find_waitable(handle, kind)); }

Object* create_event(bool is_set, int32_t mode) {
  return new_safe_handle(Waitable::event(vm::Reset{mode != 0}, is_set));
}
Object* create_semaphore(int32_t count, int32_t maximum) {
  return new_safe_handle(Waitable::semaphore(count, maximum));
}
Object* create_mutex(bool is_owned) { return new_safe_handle(new_mutex(is_owned)); }
void close_handle(intptr_t handle) { table().close(handle, vm::LastHandle::KeepsHeld); }

[[noreturn]] void throw_file_error(const std::system_error& error) {
  const int code = error.code().value();
  if (code == EACCES) throw_new("System", "UnauthorizedAccessException", error.what());
  throw_new("System.IO",
            code == EPROTO         ? "InvalidDataException"
            : code == ENAMETOOLONG ? "PathTooLongException"
                                   : "IOException",
            error.what());
}

std::pair<Shared, bool> find_named_mutex(vm::String* name, bool is_private, Opening opening) {
  std::string file = vm::to_utf8(name);
  const bool is_global = file.starts_with("Global\\");
  if (is_global || file.starts_with("Local\\")) file.erase(0, file.find('\\') + 1);
  if (file.find('/') != std::string::npos)
    throw_new("System.IO", "IOException", "The value may not contain directory separator characters.");
  Method* get_folder = core_method("System.IO", "SharedMemoryHelpers",
                                   is_private ? "get_UserSpecificSharedFilesPath" : "get_SharedFilesPath", 0);
  const std::string folder = vm::to_utf8(vm::call<vm::String*>(get_folder)) + "/.dotnet";
  try {
    return table().named_mutex({folder, file, is_global, is_private}, opening);
  } catch (const std::system_error& error) {
    throw_file_error(error);
  }
}

// The addresses that these two store through may lie in the heap.
Object* create_named_mutex(bool is_owned, vm::String* name, bool is_private, void* is_new) {
  const vm::RootedInteriors rooted(&is_new);
  const auto found = find_named_mutex(name, is_private, is_owned ? Opening::CreateLocked : Opening::Create);
  *static_cast<bool*>(is_new) = found.second;
  return new_safe_handle(found.first);
}

int32_t open_named_mutex(vm::String* name, bool is_private, void* result) {
  const vm::RootedInteriors rooted(&result);
  const Shared mutex = find_named_mutex(name, is_private, Opening::Existing).first;
  Object* handle = mutex != nullptr ? new_safe_handle(mutex) : nullptr;
  vm::copy_with_barriers(result, static_cast<void*>(&handle), sizeof(Object*));
  return mutex != nullptr ? contract::name_was_found : contract::name_was_not_found;
}

constexpr std::string_view semaphore_is_full =
    "Adding the specified count to the semaphore would cause it to exceed its maximum count.";

int32_t signal(Waitable& object, int32_t count) {
  if (const std::optional<int32_t> previous = object.signal(count)) return *previous;
  if (object.kind == Waitable::Kind::Semaphore)
    throw_new("System.Threading", "SemaphoreFullException", semaphore_is_full);
  if (object.shared)
    vm::fail(FailureKind::InvalidOperation, "Cannot release a lock that is not owned by the current thread.");
  vm::fail(FailureKind::Application, "Object synchronization method was called from an unsynchronized block of code.");
}

template <bool is_set>
void put_event(intptr_t handle) {
  if (!require(handle)->put_event(is_set)) refuse_handle();
}

void release_mutex(intptr_t handle) { signal(*require(handle), 1); }
int32_t release_semaphore(intptr_t handle, int32_t count) {
  return signal(*require(handle, Waitable::Kind::Semaphore), count);
}

int32_t wait_one(intptr_t handle, int32_t milliseconds, bool is_interruptible) {
  if (is_interruptible) vm::ManagedThread::current().throw_if_interrupted();
  const Shared object = require(handle);
  if (object->take_signalled()) return 0;
  return wait_for({&object, 1}, milliseconds, {.interruptible = vm::Interruptible{is_interruptible}});
}

[[noreturn]] void refuse_duplicate(size_t index) {
  const Root<> exception(vm::create_exception({FailureKind::DuplicateWaitObject}));
  Object* name = vm::new_string(fmt::format("waitHandles[{}]", index));
  vm::set_field(exception, "_paramName", name);
  vm::throw_exception(exception);
}

int32_t wait_many(Span<const intptr_t> handles, bool needs_all, int32_t milliseconds) {
  std::vector<Shared> objects;
  for (const intptr_t handle : std::span(handles.start, handles.length)) {
    const Shared object = require(handle);
    if (needs_all && std::ranges::count(objects, object) != 0) refuse_duplicate(objects.size());
    objects.push_back(object);
  }
  return wait_for(objects, milliseconds, {.needs_all = needs_all});
}

int32_t signal_and_wait(intptr_t to_signal, intptr_t to_await, int32_t milliseconds) {
  const Shared signalled = require(to_signal);
  const Shared awaited = require(to_await);
  vm::ManagedThread::current().throw_if_interrupted();
  try {
    signal(*signalled, 1);
  } catch (const vm::PendingException&) {
    throw_new("System", "InvalidOperationException",
              "The WaitHandle cannot be signaled because it would exceed its maximum count.",
              vm::take_pending_exception());
  }
  return wait_for({&awaited, 1}, milliseconds, {});
}

}  // namespace

NativeList wait_handle_natives() {
  static const Native natives[] = {
      native<create_named_mutex>("System.Threading.WaitSubsystem::CreateNamedMutex"),
      native<close_handle>("System.Threading.WaitSubsystem::DeleteHandle"),
      native<create_event>("System.Threading.WaitSubsystem::NewEvent"),
      native<create_mutex>("System.Threading.WaitSubsystem::NewMutex"),
      native<create_semaphore>("System.Threading.WaitSubsystem::NewSemaphore"),
      native<open_named_mutex>("System.Threading.WaitSubsystem::OpenNamedMutex"),
      native<release_mutex>("System.Threading.WaitSubsystem::ReleaseMutex(nint)"),
      native<release_semaphore>("System.Threading.WaitSubsystem::ReleaseSemaphore(nint, int)"),
      native<put_event<false>>("System.Threading.WaitSubsystem::ResetEvent(nint)"),
      native<put_event<true>>("System.Threading.WaitSubsystem::SetEvent(nint)"),
      native<signal_and_wait>("System.Threading.WaitSubsystem::SignalAndWait(nint, nint, int)"),
      native<wait_one>("System.Threading.WaitSubsystem::Wait(nint, int, bool)"),
      native<wait_many>("System.Threading.WaitSubsystem::Wait(ReadOnlySpan<nint>, bool, int)"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
