#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "base/result.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/options/options.h"

namespace hunch::vm {
class Assembly;
class Containment;
class FaultHandler;
struct InteropServices;
class ObjectServices;
class ThreadRegistry;
class World;
}  // namespace hunch::vm

namespace hunch::runtime {

namespace debugger {
class DebugServer;
}

class Diagnostics;
class Tiering;

// One instance of .NET: it owns the parts, wires them together, and takes a program from start-up to shutdown.
// Unless it is embedded, it may be destroyed only when no other thread is still attached to it.
class Runtime {
 public:
  // Loads CoreLib and attaches the calling thread as the main one. No managed code runs yet.
  static Result<std::unique_ptr<Runtime>> create(Options options, LaunchPlan plan);

  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  // Loads the plan's app and starts the class library, after which managed code may be called. Throws a Failure or a
  // PendingException. `run_app` begins with this, so call only one of the two.
  vm::Assembly& start();

  // Starts the class library for a plan that has no app. Returns why it could not, if so.
  std::optional<Error> start_without_app();

  // Runs the plan's app on the main thread, waits for its foreground threads, raises ProcessExit and returns the exit
  // code. An error is the reason why the app could not start. An unhandled exception aborts the process.
  Result<int> run_app(std::span<const std::string> arguments);

  // In place of running the plan's app, compiles all of it: see compile_all.h. The exit code is 1 if anything failed.
  Result<int> compile_app();

  // In place of running it, writes the image that the options ask for.
  Result<int> save_image();

  // Stops the runtime's own background work and completes its reports. Any thread; only the first call counts.
  void finish();
  // The same for a process that is about to end. It waits for the background compiler only if there are reports.
  void finish_for_exit();

  // Whether `finish` has files to write, and so had better be called before a signal ends the process.
  bool has_files_to_finish() const;

  // Ends the threads of an embedded runtime: see Containment::shut_down. The destructor calls this until it succeeds.
  bool shut_down();

  // Whether an editor may attach. Until this is called one may, unless the runtime is embedded.
  void allow_debugger(bool is_allowed);

  vm::World& world() { return *world_; }

 private:
  Runtime(Options options, LaunchPlan plan);

  void load_core_library();
  void start_class_library();

  const Options options_;
  const LaunchPlan plan_;
  std::unique_ptr<vm::World> world_;
  std::unique_ptr<vm::FaultHandler> faults_;
  std::unique_ptr<vm::Containment> containment_;
  std::unique_ptr<vm::InteropServices> interop_;
  std::unique_ptr<vm::ThreadRegistry> threads_;
  std::unique_ptr<vm::ObjectServices> objects_;
  std::unique_ptr<debugger::DebugServer> debug_server_;
  std::unique_ptr<Diagnostics> diagnostics_;
  std::unique_ptr<Tiering> tiering_;
  std::once_flag finished_;
};

}  // namespace hunch::runtime
