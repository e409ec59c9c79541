#include "vm/execution/stopped_code.h"

#include "vm/execution/abort.h"
#include "vm/frames/frame_walker.h"
#include "vm/loader/load_context.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

bool is_script_of(const LoadContext& context, const Method* method) {
  return &method->context().binder() == &context && !is_in_class_library(method);
}

// A method that is running has its signature and its owner's parents loaded.
bool is_action_of_task(Method* method) {
  if (method->kind() != MethodKind::Defined || !is_in_class_library(method) ||
      !method->signature().return_type->is_void())
    return false;
  for (Type* type = method->owner(); type != nullptr; type = type->parent()) {
    if (type->is_named("System.Threading.Tasks", "Task")) return true;
  }
  return false;
}

// What runs a state machine counts as its code, since it may have inlined all of that, with no poll.
bool is_code_of(const LoadContext& context, Method* method) {
  return is_script_of(context, method) ||
         (&method->context() == &context && method->owner()->name() == "AsyncStateMachineBox`1" &&
          is_action_of_task(method));
}

// The stub of a delegate or a box is no activation, but it may have inlined its target.
Method* method_behind_stub(const FrameWalker& frame) {
  const Method* method = frame.code().methods[0].method;
  const bool passes_on = method->stub_kind() == StubKind::OpenDelegate || method->stub_kind() == StubKind::Unboxing;
  return passes_on ? method->stub_target() : nullptr;
}

// The innermost.
Method* find_in_frame(const FrameWalker& frame, FunctionRef<bool(Method*)> is_wanted) {
  Method* found = nullptr;
  frame.for_each_activation([&](const LogicalFrame& activation) {
    if (is_wanted(activation.method)) found = activation.method;
    return found == nullptr;
  });
  if (found != nullptr) return found;
  Method* target = method_behind_stub(frame);
  return target != nullptr && is_wanted(target) ? target : nullptr;
}

}  // namespace

Method* find_running_script(const Thread& thread, const LoadContext& context) {
  Method* found = nullptr;
  for_each_frame(thread, [&](const FrameWalker& frame) {
    found = find_in_frame(frame, [&](Method* method) { return is_script_of(context, method); });
    return found == nullptr;
  });
  return found;
}

std::optional<StopEdge> find_stop_edge(const Thread& thread, const LoadContext& context) {
  std::optional<StopEdge> edge;
  for_each_frame(thread, [&](const FrameWalker& frame) {
    if (find_in_frame(frame, [&](Method* method) { return is_code_of(context, method); }) != nullptr)
      edge = {frame.frame_pointer(), is_action_of_task(frame.code().methods[0].method)};
    return true;
  });
  return edge;
}

bool is_at_stopping_place(const LoadContext& context) {
  Method* newest = nullptr;
  for_each_frame(Thread::current(), [&](const FrameWalker& frame) {
    newest = find_in_frame(frame, [](Method*) { return true; });
    return false;
  });
  return newest != nullptr && is_code_of(context, newest);
}

}  // namespace hunch::vm
