// Each thread's last error, and exceptions as the host sees and raises them.

#include <utility>

#include "base/result.h"
#include "runtime/api/boundary.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/metadata/metadata.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/threads/stack_limits.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::api {
namespace {

// Makes the handle of an untaken exception the caller's. Returns false if it has been dropped.
bool claim(Embedding& embedding, Handle exception) {
  const std::lock_guard lock(embedding.mutex);
  return embedding.untaken_exceptions.erase(exception) != 0;
}

struct LastError {
  LastError() = default;
  LastError(const LastError&) = delete;
  LastError& operator=(const LastError&) = delete;
  ~LastError() {
    if (exception != 0 && gate().embedding != nullptr) enter([&](Call& call) { drop_exception(call.embedding); });
  }

  void drop_exception(Embedding& embedding) {
    const Handle old = std::exchange(exception, 0);
    if (old != 0 && claim(embedding, old)) embedding.handles.remove(old);
  }

  HunchStatus status = HUNCH_OK;
  std::string message;
  Handle exception = 0;
};

thread_local LastError last_error;

HunchStatus report(Embedding* embedding, HunchStatus status, std::string message) {
  if (embedding != nullptr) last_error.drop_exception(*embedding);
  last_error.message = std::move(message);
  return last_error.status = status;
}

HunchStatus status_of(vm::FailureKind kind) {
  using enum vm::FailureKind;
  switch (kind) {
    case OutOfMemory: return HUNCH_OUT_OF_MEMORY;
    case Argument:
    case ArgumentNull:
    case ArgumentOutOfRange:
    case InvalidCast:
    case InvalidOperation:
    case Overflow: return HUNCH_BAD_ARGUMENT;
    case MarshalDirective:
    case NotImplemented:
    case NotSupported:
    case PlatformNotSupported: return HUNCH_UNSUPPORTED;
    default: return HUNCH_LOAD_FAILED;
  }
}

vm::Type* exception_class() { return vm::Thread::current().world().core_type(vm::CoreType::Exception); }

vm::Object* require_exception(vm::Object* object) {
  if (object->type->find_ancestor(exception_class()) == nullptr)
    refuse_argument("{} is not an exception", object->type->display_name());
  return object;
}

// A getter that throws leaves the text empty.
std::string read_text(const vm::Root<>& exception, std::string_view getter) {
  try {
    vm::Method* method = vm::resolve_virtual(exception->type, exception_class()->find_method(getter, 0));
    return vm::to_utf8(vm::call<vm::String*>(method, exception.get()));
  } catch (const vm::PendingException&) {
    vm::take_pending_exception();
    return {};
  }
}

HunchStatus report_abort(Embedding& embedding) {
  const vm::AbortReason reason = vm::abort_reason();
  const HunchStatus status = reason == vm::AbortReason::StackOverflow ? HUNCH_STACK_OVERFLOW
                             : reason == vm::AbortReason::TimedOut    ? HUNCH_TIMED_OUT
                                                                      : HUNCH_INTERRUPTED;
  return report(&embedding, status, vm::describe_abort());
}

HunchStatus report_exception(Embedding& embedding, const vm::Root<>& exception) {
  if (vm::abort_reason() != vm::AbortReason::None) return report_abort(embedding);
  // With a full heap, the message may not be computable.
  const bool is_full = exception->type->is_named("System", "OutOfMemoryException");
  const std::string text = is_full ? "the heap is full" : read_text(exception, "get_Message");
  report(&embedding, is_full ? HUNCH_OUT_OF_MEMORY : HUNCH_THREW, exception->type->full_name() + ": " + text);
  last_error.exception = embedding.handles.add(HandleKind::Object, {exception}, gc::HandleKind::Strong);
  const std::lock_guard lock(embedding.mutex);
  embedding.untaken_exceptions.insert(last_error.exception);
  return last_error.status;
}

HunchStatus classify_caught_exception(Embedding* embedding) {
  try {
    throw;
  } catch (Refusal& refusal) {
    return report(embedding, refusal.status, std::move(refusal.message));
  } catch (Error& error) {
    return report(embedding, HUNCH_LOAD_FAILED, std::move(error.reason));
  } catch (const vm::Failure& failure) {
    const HunchStatus status = status_of(failure.kind);
    const char* fallback = status == HUNCH_OUT_OF_MEMORY ? "the heap is full" : hunch_status_name(status);
    return report(embedding, status, failure.message.empty() ? fallback : failure.message);
  } catch (const vm::PendingException&) {
    return report_pending_exception(*embedding);
  } catch (const vm::StackExhausted&) {
    return report(embedding, HUNCH_STACK_OVERFLOW, "the stack overflowed");
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return report(embedding, HUNCH_INTERNAL_ERROR, error.what());
  }
}

struct ExceptionDescription {
  HunchExceptionInfo info;
  std::string type_name, message, stack_trace, text;
};

}  // namespace

HunchStatus report_caught_exception(Embedding* embedding) noexcept {
  try {
    return classify_caught_exception(embedding);
  } catch (...) {
    return report(embedding, HUNCH_OUT_OF_MEMORY, "out of memory");  // Short enough to need no allocation.
  }
}

HunchStatus report_pending_exception(Embedding& embedding) noexcept {
  try {
    return report_exception(embedding, vm::Root<>(vm::take_pending_exception()));
  } catch (...) {
    return report_caught_exception(&embedding);
  }
}

void rethrow_last_error(Embedding& embedding, HunchStatus status) {
  vm::throw_if_aborting();
  const bool is_passed_on = std::exchange(last_error.status, HUNCH_OK) == status;
  if (HandleTable::Entry entry; is_passed_on && embedding.handles.find(last_error.exception, entry)) {
    last_error.drop_exception(embedding);
    vm::throw_exception(entry.object);
  }
  if (status == HUNCH_OUT_OF_MEMORY) vm::fail(vm::FailureKind::OutOfMemory);
  vm::fail(vm::FailureKind::InvalidOperation,
           is_passed_on ? last_error.message : fmt::format("A host function returned {}.", hunch_status_name(status)));
}

void forget_last_status() { last_error.status = HUNCH_OK; }

std::string describe_status(HunchStatus status) {
  return last_error.status == status ? last_error.message : hunch_status_name(status);
}

bool drop_untaken_exceptions(Embedding& embedding) {
  const std::lock_guard lock(embedding.mutex);
  for (const Handle exception : embedding.untaken_exceptions) embedding.handles.remove(exception);
  return !std::exchange(embedding.untaken_exceptions, {}).empty();
}

extern "C" {

const char* hunch_last_error() { return last_error.message.c_str(); }

const char* hunch_status_name(HunchStatus status) {
  static constexpr const char* names[] = {"HUNCH_OK",
                                          "HUNCH_THREW",
                                          "HUNCH_BAD_ARGUMENT",
                                          "HUNCH_STALE_HANDLE",
                                          "HUNCH_NOT_FOUND",
                                          "HUNCH_LOAD_FAILED",
                                          "HUNCH_UNSUPPORTED",
                                          "HUNCH_BUSY",
                                          "HUNCH_HELD",
                                          "HUNCH_INTERRUPTED",
                                          "HUNCH_STACK_OVERFLOW",
                                          "HUNCH_OUT_OF_MEMORY",
                                          "HUNCH_INTERNAL_ERROR",
                                          "HUNCH_TIMED_OUT",
                                          "HUNCH_IO_FAILED"};
  return static_cast<size_t>(status) < std::size(names) ? names[status] : "an unknown status";
}

HunchStatus hunch_take_exception(HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    const Handle exception = std::exchange(last_error.exception, 0);
    if (!claim(call.embedding, exception)) refuse(HUNCH_NOT_FOUND, "this thread has no exception to take");
    *out = reinterpret_cast<HunchObject*>(exception);
  });
}

HunchStatus hunch_describe_exception(HunchObject* exception, const HunchExceptionInfo** out) {
  return enter([&](Call& call) {
    require(out, "out");
    const vm::Root<> object(require_exception(call.resolve(exception, "exception")));
    *out = &call.describe<ExceptionDescription>(exception,
                                                [&](ExceptionDescription& made) {
                                                  made.type_name = object->type->full_name();
                                                  made.message = read_text(object, "get_Message");
                                                  made.stack_trace = read_text(object, "get_StackTrace");
                                                  made.text = vm::describe_exception(object);
                                                  made.info = {call.handle_of(object->type), made.type_name.c_str(),
                                                               made.message.c_str(), made.stack_trace.c_str(),
                                                               made.text.c_str()};
                                                })
                ->info;
  });
}

HunchStatus hunch_throw(const char* class_name, const char* message) {
  return enter([&](Call& call) {
    require(message, "message");
    vm::Type* type = call.world.core_library()->find_type(vm::split_type_name(require(class_name, "class_name")));
    if (type == nullptr || type->find_ancestor(exception_class()) == nullptr)
      refuse(HUNCH_NOT_FOUND, "System.Private.CoreLib has no exception class {}", class_name);
    vm::throw_exception(vm::construct_exception(type, message, nullptr));
  });
}

HunchStatus hunch_throw_object(HunchObject* exception) {
  return enter([&](Call& call) { vm::throw_exception(require_exception(call.resolve(exception, "exception"))); });
}

}  // extern "C"
}  // namespace hunch::runtime::api
