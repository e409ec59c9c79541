// The hosting functions of libcoreclr.so, for hosts that were written for it: see docs/hosting.md. The runtime that
// they start is not contained. As with CoreCLR, it is the master of its process and is never destroyed.

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/bundle.h"
#include "base/checked_mode.h"
#include "base/files.h"
#include "base/os_stack.h"
#include "runtime/api/private_root.h"
#include "runtime/hosting/host_contract.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/library_image.h"
#include "runtime/options/cache_choice.h"
#include "runtime/program/program.h"
#include "runtime/runtime.h"
#include "vm/exceptions/exceptions.h"
#include "vm/exceptions/guarded.h"
#include "vm/interop/callbacks.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/objects/fields.h"
#include "vm/program_settings.h"
#include "vm/types/contract_check.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime::api {
namespace {

// HRESULTs. Any other is that of the exception that a function ended in.
constexpr int succeeded = 0;
constexpr int null_pointer = static_cast<int>(0x80004003);
constexpr int unspecified_failure = static_cast<int>(0x80004005);
constexpr int invalid_argument = static_cast<int>(0x80070057);
constexpr int file_not_found = static_cast<int>(0x80070002);
constexpr int invalid_operation = static_cast<int>(0x80131022);

constexpr unsigned only_domain = 1;

using ErrorWriter = void (*)(const char* message);

// What a host handle points at.
struct Session {
  std::unique_ptr<Runtime> runtime;
  Properties properties;
  std::string bundle_path;
  std::atomic<bool> has_exited = false;
};

constinit std::atomic<ErrorWriter> error_writer = nullptr;
constinit std::mutex starting_mutex;
constinit std::atomic<Session*> the_session = nullptr;

void write_to_stderr(const char* message) { fmt::print(stderr, "{}\n", message); }

int complain(int status, const std::string& message, ErrorWriter fallback = nullptr) {
  const vm::NativeScope in_host_code;
  const ErrorWriter hosts_own = error_writer;
  if (const ErrorWriter write = hosts_own != nullptr ? hosts_own : fallback) write(message.c_str());
  return status;
}

// Runs `body` in managed mode, and returns what it throws as a status.
int enter(const void* handle, FunctionRef<void(Session&, vm::World&)> body, ErrorWriter fallback = nullptr) noexcept {
  Session* session = the_session;
  if (session == nullptr || handle != session) return invalid_operation;
  vm::World& world = session->runtime->world();
  world.threads->attach();
  const vm::ManagedScope managed;
  try {
    body(*session, world);
    return succeeded;
  } catch (...) {
    vm::set_pending_from_caught_exception();
  }
  vm::Object* exception = vm::take_pending_exception();
  const int status = exception->at<int>(vm::field_offset(world.core_type(vm::CoreType::Exception), "_HResult"));
  return complain(status, vm::describe_exception(exception), fallback);
}

// The folder that the host loaded us from, which is where CoreCLR has its CoreLib.
std::string own_directory() {
  Dl_info self{};
  dladdr(&the_session, &self);
  return std::filesystem::absolute(self.dli_fname).parent_path();
}

// Empty unless hunch-exec put us here, in shared/NAME/VERSION.
std::string folder_of_private_root() {
  const std::filesystem::path folder =
      (std::filesystem::path(own_directory()) / "../../.." / own_folder_in_private_root).lexically_normal();
  return file_exists(folder / "stamp") ? folder.native() : "";
}

// A host of its own gets only what it asks for.
Result<Options> options_for(const LaunchPlan& plan, const std::string& private_folder) {
  Options options;
  if (!private_folder.empty()) {
    if (std::optional<Error> error = choose_cache(options, {})) return *error;
    options.library_image_path = library_image_in(private_folder, plan.release());
    options.stats = is_variable_on("HUNCH_STATS");
  }
  if (const auto cache = plan.properties.find("Hunch.Cache"); cache != plan.properties.end())
    options.cache_path = cache_path_for(cache->second);
  return options;
}

// The cache keeps each program's code apart, by its entry assembly. The host names that only later, if it runs it.
std::optional<Error> start_as(std::string_view program, Runtime& runtime) {
  vm::World& world = runtime.world();
  try {
    const vm::ManagedScope managed;
    if (!program.empty()) world.entry_assembly = world.default_context().find_known({program});
  } catch (const vm::Failure&) {
    world.entry_assembly = nullptr;  // Running it will say what is wrong.
  }
  std::optional<Error> error = runtime.start_without_app();
  world.entry_assembly = nullptr;
  return error;
}

// The host may have atexit handlers. Those destroy static objects, so the background compiler stops first.
[[noreturn]] void exit_process(int code) {
  the_session.load()->runtime->finish();
  std::exit(code);
}

// The host names a bundled assembly as if it lay beside the executable.
std::string path_of_assembly(const Session& session, const std::filesystem::path& path) {
  const BundledFile* bundled = find_bundled(session.bundle_path + '/' + path.filename().native());
  return bundled != nullptr && bundled->outside_path() == path ? bundled->path() : absolute(path).native();
}

int start(Properties given, void** handle, unsigned* domain) {
  const std::lock_guard lock(starting_mutex);
  if (the_session != nullptr) return complain(invalid_operation, "This process has a runtime already.");
  Result<LaunchPlan> plan = plan_from_properties(std::move(given), own_directory(), HostEnvironment::of_this_process());
  if (!plan) return complain(invalid_argument, plan.error().reason);
  auto session = std::make_unique<Session>();
  session->properties = plan->properties;
  session->bundle_path = plan->bundle_path;
  const std::string private_folder = folder_of_private_root();
  Result<Options> options = options_for(*plan, private_folder);
  if (!options) return complain(invalid_argument, options.error().reason);
  const std::string program =
      options->cache_path.empty() ? "" : HostContract::read(plan->properties).entry_assembly_name;
  if (is_checked_mode()) vm::enforce_contract();
  if (!private_folder.empty() && gettid() == getpid()) os::widen_main_stack();
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(std::move(*options), std::move(*plan));
  if (!runtime) return complain(file_not_found, runtime.error().reason);
  session->runtime = std::move(*runtime);
  session->runtime->world().settings->exit_process = exit_process;
  if (const std::optional<Error> error = start_as(program, *session->runtime))
    return complain(unspecified_failure, error->reason);
  std::signal(SIGPIPE, SIG_IGN);  // The class library expects EPIPE.
  *handle = the_session = session.release();
  *domain = only_domain;
  return succeeded;
}

vm::Method* find_static_method(vm::Type* type, std::string_view name) {
  vm::Method* found = nullptr;
  for (uint32_t index = 0; index < type->method_count(); index++) {
    vm::Method* method = type->method_at(index);
    if (method->name() != name) continue;
    if (found != nullptr)
      vm::fail(vm::FailureKind::AmbiguousMatch, fmt::format("{}.{} is overloaded.", type->display_name(), name));
    found = method;
  }
  if (found == nullptr || !found->is_static() || found->contains_generic_parameters()) {
    vm::fail(vm::FailureKind::MissingMethod,
             fmt::format("{} has no method {} that is static and not generic.", type->display_name(), name));
  }
  return found;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int coreclr_set_error_writer(ErrorWriter writer) {
  error_writer = writer;
  return succeeded;
}

int coreclr_initialize(const char* /*executable_path*/, const char* /*domain_name*/, int property_count,
                       const char** names, const char** values, void** handle, unsigned* domain) {
  if (handle == nullptr || domain == nullptr) return null_pointer;
  if (property_count > 0 && (names == nullptr || values == nullptr)) return invalid_argument;
  try {
    Properties properties;
    for (int index = 0; index < property_count; index++) {
      if (names[index] == nullptr || values[index] == nullptr) return invalid_argument;
      properties.emplace(names[index], values[index]);
    }
    return start(std::move(properties), handle, domain);
  } catch (const std::exception& error) {
    return complain(unspecified_failure, error.what());
  }
}

int coreclr_create_delegate(void* handle, unsigned /*domain*/, const char* assembly_name, const char* type_name,
                            const char* method_name, void** function) {
  if (function == nullptr) return null_pointer;
  *function = nullptr;
  if (assembly_name == nullptr || type_name == nullptr || method_name == nullptr) return invalid_argument;
  return enter(handle, [&](Session&, vm::World& world) {
    const std::string_view full_name = assembly_name;
    vm::Assembly* assembly = world.default_context().bind(full_name.substr(0, full_name.find(',')));
    vm::Type* type = assembly->module()->find_type(vm::split_type_name(type_name));
    if (type == nullptr) vm::fail_missing_type(vm::split_type_name(type_name), *assembly);
    *function = const_cast<void*>(vm::callback_address(find_static_method(type, method_name)));
  });
}

int coreclr_execute_assembly(void* handle, unsigned domain, int argument_count, const char** arguments,
                             const char* path, unsigned* exit_code) {
  if (exit_code == nullptr) return invalid_argument;
  *exit_code = ~0U;
  if (domain != only_domain) return invalid_operation;
  if (path == nullptr) return null_pointer;
  if (argument_count < 0 || (argument_count > 0 && arguments == nullptr)) return invalid_argument;
  const auto run = [&](Session& session, vm::World& world) {
    world.entry_assembly = world.default_context().load_file(path_of_assembly(session, path));
    vm::Method* main = find_main(*world.entry_assembly);
    const std::vector<std::string> texts(arguments, arguments + argument_count);
    const std::string& program = session.bundle_path.empty() ? world.entry_assembly->path() : session.bundle_path;
    run_main(main, vm::Root<>(set_command_line(world, program, texts)), session.properties);
    *exit_code = world.settings->exit_code;
  };
  // hostpolicy has taken its writer away by now, and would show only the status.
  return enter(handle, run, write_to_stderr);
}

int coreclr_shutdown_2(void* handle, unsigned /*domain*/, int* exit_code) {
  return enter(handle, [&](Session& session, vm::World& world) {
    if (!session.has_exited.exchange(true)) raise_process_exit(world);
    session.runtime->finish();
    if (exit_code != nullptr) *exit_code = world.settings->exit_code;
  });
}

int coreclr_shutdown(void* handle, unsigned domain) { return coreclr_shutdown_2(handle, domain, nullptr); }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace hunch::runtime::api
