#include "vm/services/class_initialization.h"

#include <fmt/core.h>

#include "base/memory_reserve.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/exceptions/stack_trace.h"
#include "vm/execution/abort.h"
#include "vm/execution/exception_support.h"
#include "vm/execution/invoke.h"
#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// The values of Type::initialization_state.
constexpr uint8_t not_started = 0;
constexpr uint8_t finished = 1;
constexpr uint8_t running = 2;
constexpr uint8_t failed = 3;

uint8_t state_of(const Type* type) { return type->initialization_state.load(std::memory_order_acquire); }

// Returns the exception that running `constructor` ended in, or null.
Object* run_catching(Method* constructor) {
  try {
    call(constructor);
    return nullptr;
  } catch (...) {
    set_pending_from_caught_exception();
    note_exception_reached_runtime();
    return take_pending_exception();
  }
}

Object* wrap_failure(Type* type, Object* exception) {
  const Root<> inner(exception);
  const std::string_view space = type->namespace_name();
  const std::string name = fmt::format("{}{}{}", space, space.empty() ? "" : ".", type->name());
  try {
    Type* wrapper = type->world().find_core_type("System", "TypeInitializationException");
    return construct_exception(wrapper, name, inner);
  } catch (...) {
    // The class must still be marked as failed, or other threads would wait for it forever.
    take_pending_exception();
    return inner;
  }
}

}  // namespace

void ensure_initialized(Type* type) {
  if (state_of(type) == finished) return;
  Module* module = type->module();
  if (module != nullptr && !module->is_core_library() && type != module->global_type())
    ensure_module_initialized(module);
  type->world().class_initializer->initialize(type);
}

void ensure_module_initialized(Module* module) { ensure_initialized(module->global_type()); }

void ClassInitializer::initialize(Type* type) {
  Method* constructor = type->class_constructor();
  if (constructor == nullptr) return type->initialization_state.store(finished, std::memory_order_release);

  if (claim(type)) {
    Object* exception = run_catching(constructor);
    const MemoryReserveScope must_not_stay_running;
    // A stack overflow says nothing about the class, nor does an abort, which throws the same object. So its next user
    // tries again.
    if (exception != nullptr && type->world().exception_support->is_stack_overflow(exception)) {
      withdraw(type);
      throw_exception(exception);
    }
    finish(type, exception != nullptr ? wrap_failure(type, exception) : nullptr);
  }
  if (state_of(type) != failed) return;
  const std::lock_guard lock(mutex_);
  Object* failure = *failures_.at(type);
  forget_stack_trace(failure);
  throw_exception(failure);
}

bool ClassInitializer::claim(Type* type) {
  Thread* self = &Thread::current();
  const NativeScope blocking;
  std::unique_lock lock(mutex_);
  if (state_of(type) == running && !would_deadlock(type)) {
    waiters_[self] = type;
    const bool has_ended = wait_unless_aborted(finished_, lock, [&] { return state_of(type) != running; });
    waiters_.erase(self);
    if (!has_ended) {
      lock.unlock();
      const ManagedScope managed;
      throw_if_aborting();
    }
  }
  if (state_of(type) != not_started) return false;
  runners_[type] = self;
  type->initialization_state.store(running, std::memory_order_relaxed);
  return true;
}

void ClassInitializer::withdraw(Type* type) {
  const std::lock_guard lock(mutex_);
  type->initialization_state.store(not_started, std::memory_order_relaxed);
  runners_.erase(type);
  finished_.notify_all();
}

// Follows who waits for whom. The chain cannot loop without us, since whoever would have closed it did not wait.
bool ClassInitializer::would_deadlock(Type* wanted) const {
  while (true) {
    const auto runner = runners_.find(wanted);
    if (runner == runners_.end()) return false;
    if (runner->second == &Thread::current()) return true;
    const auto waiter = waiters_.find(runner->second);
    if (waiter == waiters_.end()) return false;
    wanted = waiter->second;
  }
}

void ClassInitializer::finish(Type* type, Object* exception) {
  const std::lock_guard lock(mutex_);
  if (exception != nullptr) {
    Object** cell = failures_[type] = type->context().allocate_root();
    *cell = exception;
    type->context().on_unload([this, type] {
      const std::lock_guard forgetting(mutex_);
      failures_.erase(type);
    });
  }
  type->initialization_state.store(exception != nullptr ? failed : finished, std::memory_order_release);
  runners_.erase(type);
  finished_.notify_all();
}

}  // namespace hunch::vm
