// AssemblyDependencyResolver asks libhostpolicy to read a plug-in's deps.json. That library works only in a process
// that dotnet started, so Hunch answers in its place.

#include <fmt/core.h>

#include <filesystem>

#include "base/result.h"
#include "base/text.h"
#include "runtime/corelib/core_natives.h"
#include "runtime/hosting/search_paths.h"
#include "runtime/natives/qcall.h"
#include "vm/dispatch/delegates.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/program_settings.h"

namespace hunch::runtime {
namespace {

SearchPaths paths_of_component(const std::string& assembly_path) {
  try {
    std::error_code error;
    std::filesystem::path path = std::filesystem::canonical(assembly_path, error);
    if (error) throw Error{error.message()};
    SearchPaths paths(this_world().settings->runtime_identifiers);
    paths.add_component({path.parent_path(), path.replace_extension(".deps.json")});
    return paths;
  } catch (const Error& error) {
    vm::fail(vm::FailureKind::InvalidOperation,
             fmt::format("Dependency resolution failed for component {}: {}", assembly_path, error.reason));
  }
}

int32_t resolve_component_dependencies(vm::String* assembly_path, vm::Object* receiver) {
  const SearchPaths paths = paths_of_component(to_utf8(assembly_path->view()));
  vm::call(vm::delegate_invoke_method(receiver->type), receiver, paths.assemblies().c_str(),
           paths.native_directories().c_str(), paths.resource_roots().c_str());
  return 0;
}

// Errors are thrown, so there is never a writer.
intptr_t set_error_writer(intptr_t) { return 0; }

}  // namespace

NativeList host_policy_natives() {
  static const Native natives[] = {
      native<resolve_component_dependencies>("Interop+HostPolicy::corehost_resolve_component_dependencies"),
      leaf<set_error_writer>("Interop+HostPolicy::corehost_set_error_writer"),
  };
  return natives;
}

}  // namespace hunch::runtime
