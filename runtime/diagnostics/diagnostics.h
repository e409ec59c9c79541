#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/diagnostics/flame_graph.h"
#include "runtime/diagnostics/ipc_server.h"
#include "runtime/diagnostics/trace_streams.h"
#include "runtime/events/tracing.h"
#include "runtime/hosting/launch_plan.h"

namespace hunch::runtime {

// The ways to watch a runtime from outside: the socket, a trace in a file, the flame graph, and what a crash leaves.
class Diagnostics {
 public:
  // Takes a debugger's connection, or else returns the refusal to send.
  using DebuggerHandler = std::function<std::vector<uint8_t>(Descriptor& connection)>;

  // Opens nothing yet.
  Diagnostics(vm::World& world, const Options& options, const LaunchPlan& plan, DebuggerHandler accept_debugger)
      : options_(options),
        plan_(plan),
        accept_debugger_(std::move(accept_debugger)),
        tracing_(world),
        streams_(tracing_) {}

  // Before any managed code runs. Waits for a tool if the settings say so. Fails if a file cannot be written.
  void open();

  // The class library has its properties. Managed mode.
  void start_managed_sources() { tracing_.sources.start(); }

  // Whether `finish` has a file to complete.
  bool writes_files() const;

  // Removes the socket, and completes each trace and the flame graph. Any thread; only the first call counts.
  void finish();
  // The same for a process that is about to end, which need not wait for the socket's thread.
  void finish_for_exit();

 private:
  void start_trace_file(const TraceFileSettings& settings);
  void finish_flame_graph();
  std::vector<uint8_t> obey(const ipc::Request& request, Descriptor& connection);
  std::vector<uint8_t> describe_process(int version) const;
  std::vector<uint8_t> list_variables() const;

  const Options& options_;
  const LaunchPlan& plan_;
  const DebuggerHandler accept_debugger_;
  Tracing tracing_;
  TraceStreams streams_;
  std::optional<FlameGraph> flame_graph_;
  Descriptor flame_graph_file_;
  std::once_flag has_finished_files_;
  std::mutex server_mutex_;
  std::unique_ptr<IpcServer> server_;
};

}  // namespace hunch::runtime
