#pragma once

#include <string>
#include <string_view>

#include "vm/failure.h"
#include "vm/objects/root.h"

// Making and reporting managed exceptions. The thread is in managed mode, and any of these may run managed code.
namespace hunch::vm {

// Never throws: if the exception cannot be made, the result is the exception that says why.
Object* create_exception(const Failure& failure);

// Constructs an exception of a CoreLib class through its (string, Exception) constructor.
Object* construct_exception(Type* type, std::string_view text, Object* inner);

// The ThreadAbortException that ends a stop (see stopped_code.h), or null if the heap is full. Runs no managed code.
Object* try_create_stop_exception();

// Makes `exception` the thread's pending exception and throws PendingException.
[[noreturn]] void throw_exception(Object* exception);

// Raises AppDomain.FirstChanceException, if it has handlers. Never throws.
void notify_first_chance(Root<Object>& exception);

// The pending exception has left code that the runtime called unasked, such as a class constructor. Some versions of
// .NET then keep its trace so far only as text. Never throws.
void note_exception_reached_runtime();

// What `exception.ToString()` returns, or its class and message if that throws.
std::string describe_exception(Object* exception);

// Raises AppDomain.UnhandledException and prints the exception as .NET does. A contained world logs it, unless it
// only ends a stop.
void announce_unhandled_exception(Object* exception);

// Does that, and aborts.
[[noreturn]] void report_unhandled_exception(Object* exception);

// For the pending exception of a thread that has no one to throw it to. Clears it, and reports it unless it is an
// abort. Returns only in a contained world.
void give_up_on_pending_exception();

// Prints a line on stderr, or gives it to the host's log. After a fatal one, the caller aborts.
void report_error(const std::string& message, bool is_fatal);

}  // namespace hunch::vm
