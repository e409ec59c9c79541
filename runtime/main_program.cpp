#include "runtime/main_program.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/bundle.h"
#include "base/checked_mode.h"
#include "base/crash.h"
#include "base/os_stack.h"
#include "runtime/hosting/launch_plan.h"
#include "runtime/options/cache_choice.h"
#include "runtime/runtime.h"
#include "runtime/stop_signals.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/types/contract_check.h"

namespace hunch::runtime {
namespace {

// Never destroyed: the program's background threads use it until the process ends.
Runtime* running = nullptr;

// Environment.Exit ends the process from within the program, so this is an exit handler.
void finish() {
  running->finish_for_exit();
  std::fflush(nullptr);
}

// A server is stopped by a signal, which runs no exit handler.
void finish_on_new_thread() {
  running->world().threads->attach();
  const vm::ManagedCodeBan ban;
  running->finish();
  running->world().threads->detach();
}

}  // namespace

int run_main_program(const MainProgram& program, const HostEnvironment& environment) try {
  const auto refuse = [&](std::string_view reason) {
    fmt::print(stderr, "{}: {}\n", program.name, reason);
    return EXIT_FAILURE;
  };
  std::signal(SIGPIPE, SIG_IGN);  // The class library expects EPIPE.
  os::widen_main_stack();
  Result<LaunchPlan> plan = plan_launch(program.app_path, program.options, environment);
  if (!plan) return refuse(plan.error().reason);
  Options options = program.options;
  if (program.library_image_for) options.library_image_path = program.library_image_for(plan->release());
  if (program.rebuilds_image) {
    if (plan->settings.image_path.empty())
      return refuse("it was packed without a profile, so it has no image to rebuild");
    if (find_bundled(plan->settings.image_path) != nullptr)
      return refuse("its image is part of the executable, so only packing it again can rebuild that");
    options.saved_image_path = plan->settings.image_path;
  }
  const bool saves_image = !options.saved_image_path.empty();
  if (!saves_image && !program.compiles_all) {
    if (const std::optional<Error> error = choose_cache(options, program.cache_choice)) return refuse(error->reason);
  }
  if (is_checked_mode()) vm::enforce_contract();
  Result<std::unique_ptr<Runtime>> runtime = Runtime::create(std::move(options), std::move(*plan));
  if (!runtime) return refuse(runtime.error().reason);
  running = runtime->release();
  std::at_quick_exit(finish);
  if (running->has_files_to_finish()) before_stop_signal(finish_on_new_thread);

  Result<int> exit_code = saves_image            ? running->save_image()
                          : program.compiles_all ? running->compile_app()
                                                 : running->run_app(program.arguments);
  // exit() would destroy static objects under the threads that are still running.
  std::quick_exit(exit_code ? *exit_code : refuse(fmt::format("{}: {}", program.app_path, exit_code.error().reason)));
} catch (const std::bad_alloc&) {
  print_formatted("{}: out of memory\n", program.name);
  std::quick_exit(EXIT_FAILURE);
}

}  // namespace hunch::runtime
