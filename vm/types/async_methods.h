#pragma once

#include <optional>

#include "vm/types/method.h"

// Runtime async, as methods and types. A method that returns a task has an awaited form, which returns an outcome in
// place of the task. That is a Continuation, which is null unless the method was suspended, or else a
// KeyValuePair<Continuation, T> of that and the result.
namespace hunch::vm {

// Task or ValueTask, with a result or without.
struct TaskType {
  bool is_value;
  Type* result;  // Null if there is none.

  bool operator==(const TaskType&) const = default;
};

// Nothing for any other type, even a subclass.
std::optional<TaskType> as_task_type(Type* type);

// Whether a method's own signature says that it returns one of those, whatever its generic arguments are.
bool is_declared_to_return_task(const Method* method);

bool has_runtime_async(const World& world);
Type* continuation_type(World& world);
Type* async_helpers(World& world);
Method* context_restorer(World& world);

// The type of the result in an awaited form's outcome, or null if there is none. For a resumer, that of its target.
Type* awaited_result(Method* form);

// What to call in order to await `target`, where the call site names the awaited form `declaration`.
Method* awaited_target(Method* declaration, Method* target);

// For MethodFactory. The first two load nothing.
AsyncRole role_of_marked_method(const Method* method);
AsyncRole role_of_awaited_form(Method* target, StubKind kind);
const Signature* make_awaited_signature(Method* target, StubKind kind);

}  // namespace hunch::vm
