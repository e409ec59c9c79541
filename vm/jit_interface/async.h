#pragma once

#include <cstdint>
#include <string_view>

#include "vm/types/async_methods.h"
#include "vm/types/suspension_point.h"

// What the importer needs of the half of runtime async that CoreLib has.
namespace hunch::vm {

class Field;

// The overload of that name in AsyncHelpers that serves such a task, with its result as the argument if it is generic.
Method* async_helper(World& world, std::string_view name, TaskType task);
Method* async_helper(World& world, std::string_view name);  // One with no overloads.
Field* await_state_field(World& world);                     // It is thread-static.

// Task.FromResult<T> or its like, which makes such a task that has completed.
Method* completed_task_maker(World& world, TaskType task);
bool is_completed_task_maker(const Method* method);

// Where a continuation has the fields that CoreLib knows, from its first field. 0 for one that it lacks.
struct KnownFields {
  uint32_t execution_context;
  uint32_t scheduler;
  uint32_t exception;
  uint32_t result;
};

// The value of its Flags, which say that.
int32_t continuation_flags(const KnownFields& fields, bool continues_on_thread_pool);

}  // namespace hunch::vm
