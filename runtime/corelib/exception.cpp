#include "runtime/corelib/core_natives.h"
#include "runtime/natives/load_errors.h"
#include "runtime/natives/qcall.h"
#include "vm/contract/values.h"
#include "vm/dispatch/delegates.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/in_flight.h"
#include "vm/exceptions/stack_trace.h"
#include "vm/execution/exception_support.h"
#include "vm/execution/invoke.h"
#include "vm/objects/allocation.h"
#include "vm/threads/thread_details.h"
#include "vm/types/field.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

enum class MessageKind : int32_t {
  ThreadAbort = contract::thread_abort_message,
  ThreadInterrupted = contract::thread_interrupted_message,
  OutOfMemory = contract::out_of_memory_message,
};

vm::ExceptionSupport& support() { return *this_world().exception_support; }

bool is_shared(vm::Object* exception) { return support().is_shared(exception); }
uint32_t throw_count() { return support().throw_count; }
void prepare_foreign_throw() { vm::Thread::current().details().next_throw_is_foreign = true; }

// The filter around a thread's body, a work item and a finalizer. A contained world goes on with the next one.
bool is_handled_globally(vm::Object* thrown) {
  const vm::Root<> exception(thrown);
  vm::Type* owner = this_world().find_core_type("System.Runtime.ExceptionServices", "ExceptionHandling");
  const vm::Root<> handler(*static_cast<vm::Object**>(owner->find_field("s_handler")->static_address()));
  if (handler != nullptr) {
    vm::Method* invoke = vm::delegate_invoke_method(handler->type);
    if (vm::call<uint8_t>(invoke, handler.get(), exception.get()) != 0) return true;
  }
  if (this_world().containment == nullptr) return false;
  vm::announce_unhandled_exception(exception);
  return true;
}

// A trace never changes, so it is its own snapshot.
void snapshot_trace(ObjectHandleOnStack exception, ObjectHandleOnStack result) {
  result.set(vm::stored_stack_trace(exception.get()));
}

std::string_view default_message(MessageKind kind) {
  switch (kind) {
    case MessageKind::ThreadAbort: return "Thread was being aborted.";
    case MessageKind::ThreadInterrupted: return "Thread was interrupted from a waiting state.";
    default: return "Insufficient memory to continue the execution of the program.";
  }
}

void get_default_message(MessageKind kind, StringHandleOnStack result) {
  result.set(vm::new_string(default_message(kind)));
}

// The runtime writes the messages of its own failures. These formats serve exceptions that were made with none.
void type_load_format(int32_t /*resource*/, StringHandleOnStack result) {
  result.set(vm::new_string("Could not load type '{0}' from assembly '{1}'."));
}

void file_load_format(uint32_t /*error*/, StringHandleOnStack result) {
  result.set(vm::new_string("Could not load file or assembly '{0}'. {1}"));
}

void describe_error(uint32_t error, StringHandleOnStack result) { result.set(vm::new_string(load_error_text(error))); }

// Test frameworks ask these two whether a finally block runs because of an exception. The answers are in Windows'
// terms.
constexpr uint32_t managed_exception_code = 0xE0434352;

uint32_t code_in_flight() { return vm::is_exception_in_flight() ? managed_exception_code : 0; }

// An EXCEPTION_POINTERS, which leads to a record that starts with the code, and to no registers.
const void* pointers_in_flight() {
  static constexpr uint32_t record[38] = {managed_exception_code};
  static constexpr const void* pointers[] = {record, nullptr};
  return vm::is_exception_in_flight() ? static_cast<const void*>(pointers) : nullptr;
}

}  // namespace

NativeList exception_natives() {
  static const Native natives[] = {
      native<snapshot_trace>("ExceptionNative_GetFrozenStackTrace"),
      native<get_default_message>("ExceptionNative_GetMessageFromNativeResources"),
      native<describe_error>("FileLoadException_GetMessageForHR"),
      native<file_load_format>("GetFileLoadExceptionMessage"),
      native<type_load_format>("GetTypeLoadExceptionMessage"),
      leaf<throw_count>("System.Exception::GetExceptionCount"),
      leaf<is_shared>("System.Exception::IsImmutableAgileException"),
      leaf<prepare_foreign_throw>("System.Exception::PrepareForForeignExceptionRaise"),
      native<is_handled_globally>("System.Runtime.ExceptionServices.ExceptionHandling::IsHandledByGlobalHandler"),
      native<code_in_flight>("System.Runtime.InteropServices.Marshal::GetExceptionCode"),
      native<pointers_in_flight>("System.Runtime.InteropServices.Marshal::GetExceptionPointers"),
  };
  return natives;
}

}  // namespace hunch::runtime
