#include "vm/jit_interface/async.h"

#include "vm/contract/values.h"
#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/contract_check.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

bool serves(Method* helper, TaskType task) {
  if (helper->is_generic() != (task.result != nullptr)) return false;
  const TypeList parameters = helper->signature().parameters;
  const std::optional<TaskType> taken = parameters.empty() ? std::nullopt : as_task_type(parameters[0]);
  return parameters.size() == 1 && (!taken || taken->is_value == task.is_value);
}

}  // namespace

Method* async_helper(World& world, std::string_view name, TaskType task) {
  Type* helpers = async_helpers(world);
  for (uint32_t index = 0; index < helpers->method_count(); index++) {
    Method* helper = helpers->method_at(index);
    if (helper->name() != name || !serves(helper, task)) continue;
    check_named_method(helper);
    return task.result != nullptr ? helper->instantiate(task.result) : helper;
  }
  fail(FailureKind::MissingMethod, "Method not found: 'AsyncHelpers." + std::string(name) + "'.");
}

Method* async_helper(World& world, std::string_view name) { return async_helpers(world)->find_method(name); }
Field* await_state_field(World& world) { return async_helpers(world)->find_field("t_runtimeAsyncAwaitState"); }

Method* completed_task_maker(World& world, TaskType task) {
  Type* owner = world.find_core_type("System.Threading.Tasks", task.is_value ? "ValueTask" : "Task");
  if (task.result == nullptr) return owner->find_method("get_CompletedTask");
  return owner->find_method("FromResult")->instantiate(task.result);
}

bool is_completed_task_maker(const Method* method) {
  return (method->name() == "FromResult" || method->name() == "get_CompletedTask") && method->is_static() &&
         as_task_type(method->owner());
}

int32_t continuation_flags(const KnownFields& fields, bool continues_on_thread_pool) {
  using namespace contract::net11;
  // A field is named by its number among the words that follow Continuation's own, from 1.
  const auto at_bit = [](int bit, uint32_t offset) {
    return offset == 0 ? 0 : static_cast<int32_t>((offset - continuation_data) / sizeof(void*) + 1) << bit;
  };
  return at_bit(execution_context_bit, fields.execution_context) | at_bit(scheduler_bit, fields.scheduler) |
         at_bit(exception_bit, fields.exception) | at_bit(result_bit, fields.result) |
         (continues_on_thread_pool ? continue_on_thread_pool : 0);
}

}  // namespace hunch::vm
