#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "runtime/corerun/command_line.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/runtime.h"
#include "vm/interop/icu_preload.h"

namespace hunch::runtime {
namespace {

// Never destroyed: the program's background threads use it until the process ends.
Runtime* running = nullptr;

int refuse(std::string_view reason) {
  fmt::print(stderr, "corerun: {}\n", reason);
  return EXIT_FAILURE;
}

// Environment.Exit ends the process from within the program, so this is an exit handler.
void finish() {
  if (running->has_reports()) running->finish();  // Otherwise there is no need to wait for the background compiler.
  std::fflush(nullptr);
}

int run(const CommandLine& command_line) {
  std::signal(SIGPIPE, SIG_IGN);  // The class library expects EPIPE.
  const Options& options = command_line.options;
  Result<LaunchPlan> plan = plan_launch(command_line.app_path, options, HostEnvironment::of_this_process());
  if (!plan) return refuse(plan.error().reason);
  if (plan->settings.uses_system_icu) vm::preload_icu(plan->framework_directory);
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(options, std::move(*plan));
  if (!runtime) return refuse(runtime.error().reason);
  running = runtime->release();
  std::at_quick_exit(finish);

  Result<int> exit_code =
      command_line.compiles_all ? running->compile_app() : running->run_app(command_line.app_arguments);
  // exit() would destroy static objects under the threads that are still running.
  std::quick_exit(exit_code ? *exit_code
                            : refuse(fmt::format("{}: {}", command_line.app_path, exit_code.error().reason)));
}

int obey(Result<CommandLine> command_line) {
  if (!command_line) return refuse(command_line.error().reason + " (see corerun --help)");
  switch (command_line->action) {
    case CommandLine::Action::Run: return run(*command_line);
    case CommandLine::Action::ShowHelp: fmt::print("{}", help_text()); break;
    case CommandLine::Action::ShowVersion: fmt::print("Hunch {}\n", HUNCH_VERSION); break;
  }
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace hunch::runtime

int main(int argc, char** argv) { return hunch::runtime::obey(hunch::runtime::parse_command_line(argc, argv)); }
