#include "runtime/diagnostics/diagnostics.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/architecture.h"
#include "runtime/corelib/environment_variable.h"
#include "runtime/diagnostics/crash_aftermath.h"
#include "runtime/diagnostics/process_description.h"
#include "runtime/hosting/platform.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"

namespace hunch::runtime {
namespace {

Descriptor create_file(const std::string& path) {
  Descriptor file = Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  if (!file) vm::fail(vm::FailureKind::FileLoad, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  return file;
}

}  // namespace

bool Diagnostics::writes_files() const {
  return plan_.settings.diagnostics.trace_file || !options_.flame_graph_path.empty();
}

void Diagnostics::open() {
  const vm::NativeScope blocking;
  const DiagnosticSettings& settings = plan_.settings.diagnostics;
  prepare_for_crash(settings.dump, *tracing_.world.heap);
  if (!options_.flame_graph_path.empty()) flame_graph_file_ = create_file(options_.flame_graph_path);
  if (settings.trace_file) start_trace_file(*settings.trace_file);
  if (settings.has_socket) {
    // A host may end its process with the runtime still in it.
    [[maybe_unused]] static const int once = std::atexit(remove_socket_files);
    if (!plan_.app_path.empty()) remove_socket_files_at_stop_signal();
    std::unique_lock lock(server_mutex_);
    server_ = std::make_unique<IpcServer>(settings, plan_.app_path.empty(),
                                          [this](const auto& request, auto& socket) { return obey(request, socket); });
    lock.unlock();
    server_->wait_until_resumed();
  }
  if (!flame_graph_file_) return;
  try {
    tracing_.sampler.add(flame_graph_.emplace(tracing_.frames));
  } catch (const std::system_error& error) {
    vm::fail(vm::FailureKind::OutOfMemory, fmt::format("cannot start the profiler's thread: {}", error.what()));
  }
}

void Diagnostics::start_trace_file(const TraceFileSettings& settings) {
  SessionRequest request{.buffer_in_megabytes = settings.buffer_in_megabytes,
                         .rundown_keywords = settings.has_rundown ? SessionRequest::usual_rundown_keywords : 0,
                         .wants_stacks = settings.has_stacks};
  try {
    request.providers = parse_providers(settings.providers);
  } catch (const Error& error) {
    vm::fail(vm::FailureKind::Argument, error.reason);
  }
  std::string path = settings.path;
  constexpr std::string_view pattern = "{pid}";
  for (size_t at = 0; (at = path.find(pattern)) != std::string::npos;)
    path.replace(at, pattern.size(), std::to_string(getpid()));
  Descriptor file = create_file(path);
  if (!streams_.start_for_file(std::move(request), file))
    vm::fail(vm::FailureKind::OutOfMemory, fmt::format("cannot start the thread that writes {}", path));
}

void Diagnostics::finish_flame_graph() {
  tracing_.sampler.stop();
  if (!flame_graph_) return;
  if (!flame_graph_file_.append(vm::as_bytes(flame_graph_->draw(plan_.app_path))))
    fmt::print(stderr, "hunch: cannot write {}: {}\n", options_.flame_graph_path, std::strerror(errno));
}

void Diagnostics::finish() {
  const vm::NativeScope blocking;
  {
    const std::lock_guard lock(server_mutex_);
    if (server_) server_->stop();
  }
  std::call_once(has_finished_files_, [&] {
    streams_.stop_all();
    finish_flame_graph();
  });
}

void Diagnostics::finish_for_exit() {
  remove_socket_files();
  if (writes_files()) return finish();
  const vm::NativeScope blocking;
  streams_.stop_all();
}

std::vector<uint8_t> Diagnostics::obey(const ipc::Request& request, Descriptor& connection) {
  if (const auto* session = std::get_if<SessionRequest>(&request))
    return streams_.start_for_client(*session, connection) ? std::vector<uint8_t>() : refuse(ipc::Refusal::Failed);
  if (std::holds_alternative<ipc::Debug>(request)) return accept_debugger_(connection);
  if (const auto* stop = std::get_if<ipc::StopTracing>(&request))
    return streams_.stop(stop->session_id) ? ipc::success(stop->session_id) : refuse(ipc::Refusal::BadArgument);
  if (const auto* description = std::get_if<ipc::DescribeProcess>(&request))
    return describe_process(description->version);
  if (const auto* variable = std::get_if<ipc::SetVariable>(&request)) {
    set_environment_variable(tracing_.world, variable->name,
                             variable->value.empty() ? std::nullopt : std::optional(variable->value));
    return ipc::success(uint32_t{0});
  }
  return list_variables();
}

std::vector<uint8_t> Diagnostics::describe_process(int version) const {
  vm::World& world = tracing_.world;
  ipc::Reply reply;
  if (version >= 3) reply.write(uint32_t{1});  // The version of the fields that follow.
  reply.write(static_cast<uint64_t>(getpid()));
  reply.write(IpcServer::cookie());
  reply.add_text(command_line_text());
  reply.add_text(system_name);
  reply.add_text(architecture_name());
  if (version >= 2) {
    const vm::Assembly* app = std::atomic_ref(world.entry_assembly).load();
    reply.add_text(app != nullptr ? app->name() : "");
    // Only an installed framework's folder says which patch release it is.
    const auto& library = world.core_library()->assembly()->identity().version;
    const std::string release = fmt::format("{}.{}.", library[0], library[1]);
    const std::string folder = plan_.framework_directory.substr(plan_.framework_directory.rfind('/') + 1);
    reply.add_text(folder.starts_with(release) ? folder : release + "0");
  }
  if (version >= 3) reply.add_text(os::runtime_identifier);
  return reply.as_success();
}

// They may not fit in a message, so they follow it.
std::vector<uint8_t> Diagnostics::list_variables() const {
  const std::vector<std::string> variables = environment_variables(tracing_.world);
  ipc::Reply list;
  list.write(static_cast<uint32_t>(variables.size()));
  for (const std::string& variable : variables) list.add_text(variable);
  ipc::Reply reply;
  reply.write(list.size());
  reply.write(uint16_t{0});
  std::vector<uint8_t> bytes = reply.as_success();
  bytes.insert(bytes.end(), list.bytes().begin(), list.bytes().end());
  return bytes;
}

}  // namespace hunch::runtime
