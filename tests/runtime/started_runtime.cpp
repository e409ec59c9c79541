#include "tests/runtime/started_runtime.h"

#include "base/check.h"
#include "tests/support/paths.h"
#include "vm/loader/assembly.h"

namespace hunch::runtime {

StartedRuntime::StartedRuntime(const std::string& assembly_path, Options options) {
  options.clr_path = testing::framework_directory();
  options.properties["System.Globalization.Invariant"] = "true";
  Result<LaunchPlan> plan = plan_launch(assembly_path, options, HostEnvironment::of_this_process());
  if (!plan) fatal(plan.error().reason);
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(options, std::move(*plan));
  if (!runtime) fatal(runtime.error().reason);
  runtime_ = std::move(*runtime);
  assembly_ = &runtime_->start();
}

vm::Type* StartedRuntime::type(std::string_view name) const { return assembly_->module()->find_type({"", name}); }

}  // namespace hunch::runtime
