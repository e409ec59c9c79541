#include "vm/execution/invoke.h"

#include <utility>

#include "base/check.h"
#include "base/checked_mode.h"
#include "base/crash.h"
#include "base/os_stack.h"
#include "vm/code/code_services.h"
#include "vm/code/value_layout.h"
#include "vm/execution/abort.h"
#include "vm/failure.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/world.h"
#include "vm/objects/declared_types.h"
#include "vm/objects/root.h"
#include "vm/threads/stack_limits.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// A class constructor has no arguments to unpack and no result, so it needs no stub. Start-up runs many.
const void* code_to_invoke(Method* method) {
  const bool is_direct = method->is_class_constructor() && method->is_static() && argument_count(method) == 0 &&
                         method->signature().return_type->is_void();
  return method->world().code->provider.code_for(is_direct ? method : method->stub(StubKind::Invoke));
}

void check_arguments(Method* method, std::span<Object* const> references) {
  const TypeList parameters = method->signature().parameters;
  references = references.last(parameters.size());
  for (size_t i = 0; i < parameters.size(); i++) check_declared_type(references[i], parameters[i], method);
}

}  // namespace

void treat_next_call_as_outermost() { Thread::current().stack.next_entry_is_outermost = true; }

uint64_t enter_managed_code(const void* code, const void* first, const void* second, bool catches) {
  Thread& thread = Thread::current();
  // Recursion through C++ or through the host need not pass a poll.
  if (os::stack_position() < thread.stack_limit && is_past_stack_limit()) [[unlikely]] {
    raise_stack_overflow();
    return 0;
  }
  StackState& stack = thread.stack;
  const Stubs& stubs = thread.world().code->stubs;
  EntryFrame entry{stack.exit, stack.entry, catches};
  stack.entry = &entry;
  stack.runtime_stub = stubs.runtime;
  go_to_managed_code();
  const uint64_t result = stubs.enter(&thread, code, first, second);
  come_from_managed_code();
  if (!catches && thread.pending_exception && !thread.world().containment)
    abort_as_explained();  // The unwinder has said why.
  stack.exit = entry.previous_exit;
  stack.entry = entry.previous;
  return result;
}

void invoke(Method* method, std::span<void*> arguments, void* result) {
  Thread& thread = Thread::current();
  const bool catches = !std::exchange(thread.stack.next_entry_is_outermost, false);
  const RootedInteriors rooted_arguments(arguments);
  const RootedInteriors rooted_result(&result);
  const Pin stays_loaded(method);
  const RecursionGuard::Interlude interlude;
  enter_managed_code(code_to_invoke(method), static_cast<void*>(arguments.data()), static_cast<void*>(&result),
                     catches);
  if (!catches) thread.pending_exception = nullptr;
  if (thread.pending_exception) throw PendingException{};
}

uint64_t invoke_with_words(Method* method, std::span<uint64_t> words, uint32_t reference_mask) {
  constexpr size_t max_words = 16;
  HUNCH_CHECK(words.size() <= max_words && words.size() == argument_count(method));
  Object* references[max_words] = {};
  void* arguments[max_words];
  for (size_t i = 0; i < words.size(); i++) {
    if (&argument_layout(method, i) == &layout_of(Scalar::Byref)) {
      arguments[i] = reinterpret_cast<void*>(words[i]);
    } else if ((reference_mask >> i & 1) != 0) {
      references[i] = reinterpret_cast<Object*>(words[i]);
      arguments[i] = static_cast<void*>(&references[i]);
    } else {
      arguments[i] = &words[i];
    }
  }
  const RootedReferences rooted({references, words.size()});
  if (is_checked_mode()) check_arguments(method, {references, words.size()});
  uint64_t result = 0;
  invoke(method, {arguments, words.size()}, &result);
  return result;
}

}  // namespace hunch::vm
