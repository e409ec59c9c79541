#pragma once

#include <cstdint>
#include <string>
#include <utility>

// C++ code gives up by throwing one of the two types below. They unwind C++ frames only: each function that
// managed code can call catches them (see `guarded`), and its stub then throws the managed exception.
namespace hunch::vm {

// Each names the managed exception class `<kind>Exception`.
enum class FailureKind : uint8_t {
  AmbiguousImplementation,
  AmbiguousMatch,
  Application,
  Argument,
  ArgumentNull,
  ArgumentOutOfRange,
  Arithmetic,
  ArrayTypeMismatch,
  BadImageFormat,
  CustomAttributeFormat,
  DivideByZero,
  DllNotFound,
  DuplicateWaitObject,
  EntryPointNotFound,
  FieldAccess,
  FileLoad,
  FileNotFound,
  IndexOutOfRange,
  InvalidCast,
  InvalidOperation,
  InvalidProgram,
  MarshalDirective,
  MemberAccess,
  MethodAccess,
  MissingField,
  MissingMethod,
  NotImplemented,
  NotSupported,
  NullReference,
  OutOfMemory,
  Overflow,
  PlatformNotSupported,
  Security,
  SynchronizationLock,
  ThreadInterrupted,
  ThreadState,
  TypeAccess,
  TypeLoad,
  Verification,
};

// A managed exception that has not been allocated yet, so threads that cannot touch the heap can raise it too.
struct Failure {
  FailureKind kind;
  std::string message;  // Empty for the class's own default message.
  std::string subject;  // The type's name for TypeLoad, the file's for the file kinds, the parameter's for Argument.
  bool is_provisional = false;  // The same request may succeed on another thread: see ManagedCodeBan.
};

// A managed exception object is on its way: it is the current thread's pending exception.
struct PendingException {};

[[noreturn]] inline void fail(FailureKind kind, std::string message = {}, std::string subject = {}) {
  throw Failure{kind, std::move(message), std::move(subject)};
}

}  // namespace hunch::vm
