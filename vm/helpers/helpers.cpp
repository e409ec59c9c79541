#include "vm/helpers/helpers.h"

#include <cerrno>
#include <vector>

#include "vm/code/code_services.h"
#include "vm/code/value_layout.h"
#include "vm/dispatch/delegates.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/frames/tail_calls.h"
#include "vm/helpers/throw_sites.h"
#include "vm/loader/assembly.h"
#include "vm/loader/debugger.h"
#include "vm/loader/world.h"
#include "vm/objects/allocation.h"
#include "vm/objects/barriers.h"
#include "vm/objects/boxing.h"
#include "vm/objects/declared_types.h"
#include "vm/objects/reflection_objects.h"
#include "vm/objects/root.h"
#include "vm/objects/thread_statics.h"
#include "vm/profile/method_state.h"
#include "vm/services/class_initialization.h"
#include "vm/services/dynamic_interfaces.h"
#include "vm/threads/stack_limits.h"
#include "vm/tuning.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// Helpers that only throw set the pending exception themselves, which is far cheaper than a C++ throw.
void set_pending(Object* exception, ThrowMode mode) {
  Thread& thread = Thread::current();
  thread.pending_exception = exception;
  thread.stack.throw_mode = mode;
}

void throw_kind(uint64_t number) {
  const auto kind = static_cast<FailureKind>(number);
  set_pending(create_exception({kind}), ThrowMode::Fresh);
  if (kind == FailureKind::IndexOutOfRange) begin_pending_trace_at(ThrowSite::BoundsCheck);
  if (kind == FailureKind::Overflow) begin_pending_trace_at(ThrowSite::Overflow);
  if (kind == FailureKind::ArrayTypeMismatch) begin_pending_trace_at(ThrowSite::ArrayStore);
}

// Like `guarded`, for a helper whose exceptions seem to come from `site`.
template <ThrowSite site, auto function>
struct ThrowingFrom;

template <ThrowSite site, typename Return, typename... Args, Return (*function)(Args...)>
struct ThrowingFrom<site, function> {
  static Return call(Args... args) noexcept {
    const CalledByManagedCode called;
    try {
      return function(args...);
    } catch (...) {
      set_pending_from_caught_exception();
      begin_pending_trace_at(site);
      return Return();
    }
  }
};

template <ThrowSite site, auto function>
const void* guarded_at() {
  return reinterpret_cast<const void*>(&ThrowingFrom<site, function>::call);
}

void throw_object(Object* exception) {
  if (!exception) return throw_kind(static_cast<uint64_t>(FailureKind::NullReference));
  set_pending(exception, ThrowMode::Fresh);
}

void rethrow_object(Object* exception) { set_pending(exception, ThrowMode::Continue); }

void resume_unwinding(Object* exception, uint64_t target) {
  Thread::current().stack.unwind_target = target;
  set_pending(exception, ThrowMode::Resume);
}

// The stub throws whatever is pending when a helper returns.
void throw_pending() {}

CodeProvider& provider() { return Thread::current().world().code->provider; }

void throw_failure(const StoredFailure* failure) {
  if (failure->retried != nullptr) {
    provider().note_unresolved(failure->retried);
    provider().retry_unresolved();
  }
  fail(failure->kind, std::string(failure->message), std::string(failure->subject));
}

void require_stack_for(uint64_t size_in_bytes) {
  const uintptr_t floor = Thread::current().stack_floor;
  const uintptr_t position = os::stack_position();
  if (floor != 0 && position > floor && size_in_bytes > position - floor) raise_stack_overflow();
}

// Machine code allocates a string as it does a vector.
Object* new_sequence(Type* type, intptr_t length) {
  if (type->is_string()) return new_string_of_length(length);
  return new_vector(type, length);
}

// `new T[a][b]` as one constructor, with a length for each level.
Array* new_jagged_vector(Type* type, std::span<const int32_t> lengths) {
  const Root<Array> outer(new_vector(type, lengths[0]));
  for (int32_t i = 0; lengths.size() > 1 && i < lengths[0]; i++) {
    Array* inner = new_jagged_vector(type->element(), lengths.subspan(1));
    store_reference(outer->elements<Array*>() + i, inner);
  }
  return outer;
}

Array* construct_array(Method* constructor, const int32_t* arguments) {
  Type* type = constructor->owner();
  const std::span<const int32_t> numbers(arguments, constructor->signature().parameters.size());
  if (type->is_vector()) return new_jagged_vector(type, numbers);
  if (numbers.size() == type->rank()) return new_array(type, numbers);
  std::vector<int32_t> lower_bounds;
  std::vector<int32_t> lengths;
  for (size_t i = 0; i < numbers.size(); i++) (i % 2 == 0 ? lower_bounds : lengths).push_back(numbers[i]);
  return new_array(type, lengths, lower_bounds);
}

// The type tests load types, which may run the program's assembly resolvers.
Object* try_cast(Object* object, Type* type) {
  const Root<Object> rooted(object);
  return passes_cast(object, type, false) ? rooted.get() : nullptr;
}

void check_cast(Object* object, Type* type) {
  Type* actual = object->type;
  if (!passes_cast(object, type, true)) fail_cast(actual, type);
}

void check_unbox(Object* object, Type* type) { unbox(type, object); }

void check_store(Object* array, Object* value) {
  if (!passes_cast(value, array->type->element(), false)) fail(FailureKind::ArrayTypeMismatch);
}

void wrap_invocation_error(Object* exception) {
  const Root<Object> inner(exception);
  World& world = Thread::current().world();
  Type* type = world.find_core_type("System.Reflection", "TargetInvocationException");
  Type* parameter = world.core_type(CoreType::Exception);
  const Root<Object> wrapper(new_object(type));
  call(type->find_method(".ctor", {&parameter, 1}), wrapper.get(), inner.get());
  throw_object(wrapper);
}

// Generated P/Invoke wrappers read errno through further calls, and any call may tier up.
class SavedErrno {
 public:
  SavedErrno() = default;
  SavedErrno(const SavedErrno&) = delete;
  SavedErrno& operator=(const SavedErrno&) = delete;
  ~SavedErrno() { errno = value_; }

 private:
  int value_ = errno;
};

class WaitingCallScope {
 public:
  explicit WaitingCallScope(Method* callee)
      : stack_(Thread::current().stack), call_{callee, stack_.exit.registers, stack_.waiting_call} {
    // The collector must find these loaded.
    for (uint32_t index = 0; index < argument_count(callee); index++) argument_layout(callee, index);
    stack_.waiting_call = &call_;
  }
  WaitingCallScope(const WaitingCallScope&) = delete;
  WaitingCallScope& operator=(const WaitingCallScope&) = delete;
  ~WaitingCallScope() { stack_.waiting_call = call_.previous; }

 private:
  StackState& stack_;
  WaitingCall call_;
};

void check_native_object(Object* object, Type* declared, Method* native) {
  const SavedErrno saved;
  check_declared_type(object, declared, native);
}

const void* compile_callee(Method* callee) {
  const SavedErrno saved;
  const WaitingCallScope waiting(callee);
  if (callee->source()->kind() == MethodKind::Defined) ensure_module_initialized(callee->module());
  Stubs& stubs = callee->world().code->stubs;
  if (const void* shared = stubs.forward;
      callee->stub_kind() == StubKind::OpenDelegate && callee->entry.compare_exchange_strong(shared, stubs.compile))
    std::atomic_ref(stubs.forwards_left).store(tuning::forwards_per_compiled_stub, std::memory_order_relaxed);
  return provider().code_for(callee);
}

const void* fill_slot(Method* declaration) {
  const SavedErrno saved;
  const Thread& thread = Thread::current();
  const Stubs& stubs = thread.world().code->stubs;
  Type* type = reinterpret_cast<Object*>(thread.stack.exit.registers[stubs.argument_registers[0]])->type;
  Method* target = [&] {
    const WaitingCallScope waiting(declaration);
    return find_callee(type, declaration);
  }();
  const void* code = target->entry.load(std::memory_order_acquire);
  if (code == stubs.compile) code = compile_callee(target);
  // Unsafe code may bring any object here.
  if (declaration->vtable_slot() < type->vtable_size()) provider().fill_slot(type, declaration->vtable_slot(), target);
  return code;
}

// These three only ask for better code, so without memory the method keeps what it has.
void method_is_hot(MethodState* state) try {
  const SavedErrno saved;
  Thread::current().poll();  // Code that counts its calls has no poll of its own at its entry.
  provider().method_is_hot(*state);
} catch (const std::bad_alloc&) {
  return;
}

uint64_t guess_missed(MissCounter* counter, const void* target) try {
  const SavedErrno saved;
  return provider().guess_missed(*counter, target) ? 1 : 0;
} catch (const std::bad_alloc&) {
  return 0;
}

const void* loop_is_hot(MethodState* state, uint32_t il_offset) try {
  const SavedErrno saved;
  const Thread& thread = Thread::current();
  return provider().loop_is_hot(*state, *thread.world().code->space.find(thread.stack.exit.return_address), il_offset);
} catch (const std::bad_alloc&) {
  return nullptr;
}

void take_side_exit(SideExit* exit) {
  const SavedErrno saved;
  provider().take_side_exit(*exit);
}

const void* leave_loop(const OsrEntry* entry, uint32_t il_offset) {
  const SavedErrno saved;
  return provider().leave_loop(*entry->source->methods[0].method->state.load(), *entry->source, il_offset);
}

void reach_step_point() {
  const SavedErrno saved;
  if (Debugger* debugger = Thread::current().world().debugger) debugger->reach_step_point();
}

void reach_await(Object* continuation, uint64_t is_resumed) {
  if (Debugger* debugger = Thread::current().world().debugger) debugger->reach_await(continuation, is_resumed != 0);
}

const void* function_of(Helper helper) {
  switch (helper) {
    case Helper::Throw: return guarded<throw_object>();
    case Helper::Rethrow: return guarded<rethrow_object>();
    case Helper::ResumeUnwinding: return guarded<resume_unwinding>();
    case Helper::ThrowPending: return guarded<throw_pending>();
    case Helper::ThrowKind: return guarded<throw_kind>();
    case Helper::ThrowFailure: return guarded<throw_failure>();
    case Helper::ThrowInvalidCast: return guarded_at<ThrowSite::Unbox, fail_cast>();
    case Helper::Poll: return guarded<answer_poll>();
    case Helper::StackOverflow: return guarded<raise_stack_overflow>();
    case Helper::RequireStack: return guarded<require_stack_for>();
    case Helper::CheckNativeObject: return guarded<check_native_object>();
    case Helper::NewObject: return guarded<new_object>();
    case Helper::NewVector: return guarded<new_sequence>();
    case Helper::NewArray: return guarded<construct_array>();
    case Helper::TryCast: return guarded<try_cast>();
    case Helper::CheckCast: return guarded_at<ThrowSite::Cast, check_cast>();
    case Helper::CheckUnbox: return guarded_at<ThrowSite::Unbox, check_unbox>();
    case Helper::CheckStore: return guarded_at<ThrowSite::ArrayStore, check_store>();
    case Helper::FindTarget: return guarded<resolve_virtual>();
    case Helper::FindDynamicTarget: return guarded<find_dynamic_target>();
    case Helper::FindAwaitedTarget: return guarded<resolve_awaited_delegate>();
    case Helper::InitializeClass: return guarded_at<ThrowSite::ClassConstructor, ensure_initialized>();
    case Helper::ThreadStatic: return guarded_at<ThrowSite::ClassConstructor, thread_static_address>();
    case Helper::MethodHandle: return guarded<runtime_method_stub_object>();
    case Helper::FieldHandle: return guarded<runtime_field_stub_object>();
    case Helper::ConstructDelegate: return guarded<construct_delegate>();
    case Helper::WrapInvocationError: return guarded<wrap_invocation_error>();
    case Helper::PrepareTailCall: return guarded<prepare_tail_call>();
    case Helper::CompileCallee: return guarded<compile_callee>();
    case Helper::FillSlot: return guarded<fill_slot>();
    case Helper::GuessMissed: return guarded<guess_missed>();
    case Helper::TakeSideExit: return guarded<take_side_exit>();
    case Helper::MethodIsHot: return guarded<method_is_hot>();
    case Helper::ReachStepPoint: return guarded<reach_step_point>();
    case Helper::ReachAwait: return guarded<reach_await>();
    case Helper::LeaveLoop: return guarded<leave_loop>();
    case Helper::LoopIsHot: return guarded<loop_is_hot>();
  }
  return nullptr;
}

}  // namespace

bool may_load_later(FailureKind kind, const Method* user) {
  using enum FailureKind;
  if (kind == TypeLoad) return user->module() == nullptr || user->module()->assembly()->is_dynamic();
  return kind == FileNotFound || kind == FileLoad || kind == BadImageFormat;
}

const void* const* helper_table() {
#define HUNCH_FUNCTION(name) function_of(Helper::name),
  static const void* const table[] = {HUNCH_HELPERS(HUNCH_FUNCTION)};
#undef HUNCH_FUNCTION
  return table;
}

}  // namespace hunch::vm
