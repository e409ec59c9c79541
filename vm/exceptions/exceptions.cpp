#include "vm/exceptions/exceptions.h"

#include <fmt/core.h>

#include <cstdio>
#include <new>
#include <utility>

#include "base/check.h"
#include "base/crash.h"
#include "base/memory_reserve.h"
#include "vm/dispatch/delegates.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/abort.h"
#include "vm/execution/exception_support.h"
#include "vm/execution/host.h"
#include "vm/execution/invoke.h"
#include "vm/loader/debugger.h"
#include "vm/loader/library_version.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

struct ExceptionClass {
  std::string_view namespace_name;
  std::string_view name;
  std::string_view subject_field;  // Where Failure::subject goes.
};

ExceptionClass class_of(FailureKind kind) {
  constexpr std::string_view file_name = "<FileName>k__BackingField";
  using enum FailureKind;
  switch (kind) {
    case AmbiguousImplementation: return {"System.Runtime", "AmbiguousImplementationException"};
    case AmbiguousMatch: return {"System.Reflection", "AmbiguousMatchException"};
    case Application: return {"System", "ApplicationException"};
    case Argument: return {"System", "ArgumentException", "_paramName"};
    case ArgumentNull: return {"System", "ArgumentNullException", "_paramName"};
    case ArgumentOutOfRange: return {"System", "ArgumentOutOfRangeException", "_paramName"};
    case Arithmetic: return {"System", "ArithmeticException"};
    case ArrayTypeMismatch: return {"System", "ArrayTypeMismatchException"};
    case BadImageFormat: return {"System", "BadImageFormatException", "_fileName"};
    case CustomAttributeFormat: return {"System.Reflection", "CustomAttributeFormatException"};
    case DivideByZero: return {"System", "DivideByZeroException"};
    case DllNotFound: return {"System", "DllNotFoundException"};
    case DuplicateWaitObject: return {"System", "DuplicateWaitObjectException"};
    case EntryPointNotFound: return {"System", "EntryPointNotFoundException"};
    case FieldAccess: return {"System", "FieldAccessException"};
    case FileLoad: return {"System.IO", "FileLoadException", file_name};
    case FileNotFound: return {"System.IO", "FileNotFoundException", file_name};
    case IndexOutOfRange: return {"System", "IndexOutOfRangeException"};
    case InvalidCast: return {"System", "InvalidCastException"};
    case InvalidOperation: return {"System", "InvalidOperationException"};
    case InvalidProgram: return {"System", "InvalidProgramException"};
    case MarshalDirective: return {"System.Runtime.InteropServices", "MarshalDirectiveException"};
    case MemberAccess: return {"System", "MemberAccessException"};
    case MethodAccess: return {"System", "MethodAccessException"};
    case MissingField: return {"System", "MissingFieldException"};
    case MissingMethod: return {"System", "MissingMethodException"};
    case NotImplemented: return {"System", "NotImplementedException"};
    case NotSupported: return {"System", "NotSupportedException"};
    case NullReference: return {"System", "NullReferenceException"};
    case OutOfMemory: return {"System", "OutOfMemoryException"};
    case Overflow: return {"System", "OverflowException"};
    case PlatformNotSupported: return {"System", "PlatformNotSupportedException"};
    case Security: return {"System.Security", "SecurityException"};
    case SynchronizationLock: return {"System.Threading", "SynchronizationLockException"};
    case ThreadInterrupted: return {"System.Threading", "ThreadInterruptedException"};
    case ThreadState: return {"System.Threading", "ThreadStateException"};
    case TypeAccess: return {"System", "TypeAccessException"};
    case TypeLoad: return {"System", "TypeLoadException", "_className"};
    case Verification: return {"System.Security", "VerificationException"};
  }
  fatal("unknown kind of failure");
}

World& world() { return Thread::current().world(); }
ExceptionSupport& support() { return *world().exception_support; }

Object* construct_from(const Failure& failure) {
  const ExceptionClass description = class_of(failure.kind);
  Type* type = world().find_core_type(description.namespace_name, description.name);
  Root<> exception;
  if (failure.message.empty()) {
    exception = new_object(type);
    call(type->default_constructor(), exception.get());
  } else {
    exception = construct_exception(type, failure.message, nullptr);
  }
  if (!failure.subject.empty() && !description.subject_field.empty()) {
    String* subject = new_string(failure.subject);
    const size_t offset = Object::data_offset + type->find_field(description.subject_field)->offset();
    store_reference(&exception->at<String*>(offset), subject);
  }
  return exception;
}

}  // namespace

Object* construct_exception(Type* type, std::string_view text, Object* inner) {
  const Root<> inner_root(inner);
  Type* const parameters[] = {world().core_type(CoreType::String), world().core_type(CoreType::Exception)};
  Method* constructor = type->find_method(".ctor", parameters);
  const Root<> exception(new_object(type));
  String* string = new_string(text);
  call(constructor, exception.get(), string, inner_root.get());
  return exception;
}

Object* create_exception(const Failure& failure) {
  const MemoryReserveScope cannot_fail;
  // Making one exception can raise another, as when the resource that holds its message fails to load.
  constexpr uint32_t deepest_nesting = 6;
  uint32_t& depth = Thread::current().details().exceptions_being_created;
  if (failure.kind == FailureKind::OutOfMemory && depth > 0) return support().last_resort_exception();
  if (depth == deepest_nesting) {
    fatal(fmt::format("cannot construct an exception, because that raises {}: {}", class_of(failure.kind).name,
                      failure.message));
  }

  ++depth;
  Object* exception = nullptr;
  try {
    exception = construct_from(failure);
  } catch (...) {
    set_pending_from_caught_exception();
    exception = take_pending_exception();
  }
  --depth;
  return exception;
}

void set_pending_from_caught_exception() {
  Object* exception = nullptr;
  try {
    throw;
  } catch (const PendingException&) {
    return;
  } catch (const StackExhausted&) {
    return raise_stack_overflow();
  } catch (const Failure& failure) {
    exception = create_exception(failure);
  } catch (const std::bad_alloc&) {
    exception = create_exception({FailureKind::OutOfMemory});
  } catch (const std::exception& error) {
    fatal(error.what());
  }
  Thread::current().pending_exception = exception;
}

void throw_exception(Object* exception) {
  Thread::current().pending_exception = exception;
  throw PendingException{};
}

void notify_first_chance(Root<Object>& exception) {
  const Root<> handlers(support().first_chance_handlers());
  if (handlers == nullptr) return;
  try {
    if (exception->type->find_ancestor(world().core_type(CoreType::Exception)) == nullptr) return;
    const Root<> domain(call<Object*>(world().find_core_type("System", "AppDomain")->find_method("get_CurrentDomain")));
    if (dialect_of(world()).raises_first_chance_event) {
      Type* const parameters[] = {world().core_type(CoreType::Exception), world().core_type(CoreType::Object)};
      Method* raise = world().find_core_type("System", "AppContext")->find_method("OnFirstChanceException", parameters);
      return call(raise, exception.get(), domain.get());
    }
    Type* type = world().find_core_type("System.Runtime.ExceptionServices", "FirstChanceExceptionEventArgs");
    const Root<> arguments(new_object(type));
    call(type->find_method(".ctor", 1), arguments.get(), exception.get());
    call(delegate_invoke_method(handlers->type), handlers.get(), domain.get(), arguments.get());
  } catch (...) {
    // A handler's own exception must not replace the one being thrown.
    take_pending_exception();
  }
}

void note_exception_reached_runtime() {
  if (!behavior_of(world()).flattens_traces_at_runtime || abort_reason() != AbortReason::None) return;
  const Root<> exception(take_pending_exception());
  try {
    Type* base = world().core_type(CoreType::Exception);
    const bool is_shared = support().is_stack_overflow(exception) || exception == support().last_resort_exception();
    if (!is_shared && exception->type->find_ancestor(base) != nullptr)
      call(base->find_method("InternalPreserveStackTrace", 0), exception.get());
  } catch (...) {
    take_pending_exception();  // The exception matters more than the form of its trace.
  }
  Thread::current().pending_exception = exception;
}

std::string describe_exception(Object* exception) {
  const Root<> root(exception);
  try {
    Method* to_string = resolve_virtual(root->type, world().core_type(CoreType::Object)->find_method("ToString"));
    return to_utf8(call<String*>(to_string, root.get()));
  } catch (...) {
    take_pending_exception();
  }
  std::string description = root->type->full_name();
  Type* base = world().core_type(CoreType::Exception);
  if (root->type->find_ancestor(base) == nullptr) return description;
  String* message = root->at<String*>(field_offset(base, "_message"));
  return message != nullptr ? description + ": " + to_utf8(message) : description;
}

Object* try_create_stop_exception() try {
  constexpr uint32_t thread_aborted = 0x80131530;
  const Root<> message(new_string("The host stopped the script."));
  Object* exception = new_object(world().find_core_type("System.Threading", "ThreadAbortException"));
  set_field(exception, "_message", message);
  field<uint32_t>(exception, "_HResult") = thread_aborted;
  return exception;
} catch (...) {
  return nullptr;
}

void announce_unhandled_exception(Object* exception) {
  if (world().containment != nullptr && exception->type->is_named("System.Threading", "ThreadAbortException")) return;
  const MemoryReserveScope cannot_fail;
  const Root<> root(exception);
  if (Debugger* debugger = world().debugger) debugger->exception_thrown(root, Debugger::unhandled);
  try {
    Method* raise_event = world().find_core_type("System", "AppContext")->find_method("OnUnhandledException", 1);
    call(raise_event, root.get());
  } catch (...) {
    take_pending_exception();
  }
  report_error("Unhandled exception. " + describe_exception(root), false);
}

void report_unhandled_exception(Object* exception) {
  announce_unhandled_exception(exception);
  abort_as_explained();
}

void give_up_on_pending_exception() {
  Object* exception = take_pending_exception();
  if (world().containment == nullptr) report_unhandled_exception(exception);
  if (abort_reason() == AbortReason::None) announce_unhandled_exception(exception);
}

void report_error(const std::string& message, bool is_fatal) {
  const NativeScope blocking;
  if (is_fatal) note_abort_explained();
  if (Host* host = world().host) return host->log(message, is_fatal);
  std::fputs((message + '\n').c_str(), stderr);
}

}  // namespace hunch::vm
