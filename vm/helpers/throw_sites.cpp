#include "vm/helpers/throw_sites.h"

#include "base/check.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/stack_trace.h"
#include "vm/loader/world.h"
#include "vm/types/literal_names.h"

namespace hunch::vm {
namespace {

Method* method_of(World& world, ThrowSite site) {
  const auto find = [&](std::string_view namespace_name, std::string_view class_name, LiteralName name) {
    return named_method(world.find_core_type(namespace_name, class_name), name);
  };
  constexpr std::string_view services = "System.Runtime.CompilerServices";
  constexpr std::string_view helpers = "Internal.Runtime.CompilerHelpers";
  switch (site) {
    case ThrowSite::Cast: return find(services, "CastHelpers", "ChkCastAny_NoCacheLookup");
    case ThrowSite::Unbox: return find(services, "CastHelpers", "ThrowInvalidCastExceptionInternal");
    case ThrowSite::ArrayStore: return find(services, "CastHelpers", "ThrowArrayMismatchException");
    case ThrowSite::BoundsCheck: return find(helpers, "ThrowHelpers", "ThrowIndexOutOfRangeException");
    case ThrowSite::Overflow: return find(helpers, "ThrowHelpers", "ThrowOverflowException");
    case ThrowSite::ClassConstructor: return find(services, "InitHelpers", "InitClassSlow");
  }
  fatal("unknown throw site");
}

}  // namespace

void begin_pending_trace_at(ThrowSite site) {
  Thread& thread = Thread::current();
  Root<> exception(take_pending_exception());
  try {
    const LogicalFrame frame{.method = method_of(thread.world(), site)};
    if (stored_stack_trace(exception) == nullptr) record_stack_trace(exception, {&frame, 1}, false);
  } catch (...) {
    take_pending_exception();  // Memory or the stack is short. The exception matters more than this frame.
  }
  thread.pending_exception = exception;
  thread.stack.throw_mode = ThrowMode::Continue;
}

}  // namespace hunch::vm
