#include "runtime/runtime.h"

#include <fmt/core.h>

#include "base/bundle.h"
#include "base/memory_reserve.h"
#include "base/os_limits.h"
#include "base/os_memory.h"
#include "runtime/compile_all.h"
#include "runtime/corelib/mirrored_layouts.h"
#include "runtime/corelib/native_library.h"
#include "runtime/debugger/debug_server.h"
#include "runtime/diagnostics/diagnostics.h"
#include "runtime/hosting/framework.h"
#include "runtime/program/program.h"
#include "runtime/reflection/reflection_natives.h"
#include "runtime/tiering/tiering.h"
#include "vm/exceptions/exceptions.h"
#include "vm/helpers/faults.h"
#include "vm/interop/interop_services.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/services/containment.h"
#include "vm/services/finalizer.h"
#include "vm/services/object_services.h"

namespace hunch::runtime {
namespace {

void print_heap_statistics(const gc::Statistics& heap) {
  const auto megabytes = [](uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); };
  fmt::print(
      stderr, "collections: {}, of which {} major, {} concurrent and {} compacting, {:.1f} ms, the longest {:.1f} ms\n",
      heap.collections, heap.major_collections, heap.concurrent_collections, heap.compactions,
      static_cast<double>(heap.pause_nanoseconds) / 1e6, static_cast<double>(heap.longest_pause_nanoseconds) / 1e6);
  fmt::print(stderr, "pauses: {:.1f} ms of work, {:.1f} ms on the critical path\n",
             static_cast<double>(heap.work_nanoseconds) / 1e6, static_cast<double>(heap.critical_nanoseconds) / 1e6);
  fmt::print(stderr, "heap: {:.1f} MB allocated, {:.1f} MB promoted, {:.1f} MB defragmented, a nursery of {:.1f} MB\n",
             megabytes(heap.allocated_bytes), megabytes(heap.promoted_bytes), megabytes(heap.defragmented_bytes),
             megabytes(heap.nursery_budget_bytes));
}

Error lack_of_room(std::string_view cause) {
  const size_t limit = os::mapping_limit();
  if (limit == SIZE_MAX) return {std::string(cause)};
  return {fmt::format("{}, since ulimit -{} allows only {} MB", cause, os::address_space_limit() == limit ? 'v' : 'd',
                      limit >> 20)};
}

void tell_program(vm::ProgramSettings& program, const LaunchPlan& plan) {
  program.is_server = plan.settings.is_server;
  program.heap_limit_in_bytes = plan.settings.heap_limit_in_bytes;
  program.total_memory_in_bytes = plan.settings.total_memory_in_bytes;
  program.high_memory_percent = plan.settings.high_memory_percent;
  program.default_stack_in_bytes = plan.settings.default_stack_in_bytes;
  program.runtime_identifiers = plan.runtime_identifiers;
  program.app_folders = plan.app_folders;
}

}  // namespace

Runtime::Runtime(Options options, LaunchPlan plan)
    : options_(plan.settings.applied_to(std::move(options))),
      plan_(std::move(plan)),
      world_(std::make_unique<vm::World>()),
      faults_(std::make_unique<vm::FaultHandler>()) {
  if (options_.is_embedded) containment_ = std::make_unique<vm::Containment>(*world_);
  world_->containment = containment_.get();
  interop_ = std::make_unique<vm::InteropServices>(*world_, plan_.native_search_directories());
  interop_->load_library_of = load_library_of;
  world_->interop = interop_.get();
  threads_ = std::make_unique<vm::ThreadRegistry>(*world_);
  world_->threads = threads_.get();

  const gc::HeapOptions heap_options{.limit_in_bytes = plan_.settings.heap_limit_in_bytes,
                                     .nursery_in_bytes = plan_.settings.nursery_in_bytes,
                                     .workers = plan_.settings.collector_workers,
                                     .is_server = plan_.settings.is_server,
                                     .is_concurrent = plan_.settings.is_concurrent,
                                     .stress = options_.stress_gc};
  objects_ = std::make_unique<vm::ObjectServices>(*world_, heap_options);
  tell_program(*world_->settings, plan_);

  debug_server_ = std::make_unique<debugger::DebugServer>(*world_, [this] { tiering_->review_code(); });
  diagnostics_ = std::make_unique<Diagnostics>(
      *world_, options_, plan_, [this](Descriptor& connection) { return debug_server_->accept(connection); });
  tiering_ = std::make_unique<Tiering>(*world_, options_);
}

Runtime::~Runtime() {
  while (containment_ && !shut_down()) continue;
  {
    const vm::NativeScope blocking;
    debug_server_->close();
  }
  diagnostics_->finish();
  world_->finalizer->stop();
  const vm::Thread* thread = vm::Thread::current_or_null();
  if (thread != nullptr && &thread->world() == world_.get()) threads_->detach();
  // A thread that has been joined still touches the world for a moment.
  threads_->roster().wait_for_own_threads(std::chrono::seconds(1));
}

Result<std::unique_ptr<Runtime>> Runtime::create(Options options, LaunchPlan plan) {
  std::unique_ptr<Runtime> runtime;
  set_aside_memory_reserve();
  try {
    runtime.reset(new Runtime(std::move(options), std::move(plan)));
    runtime->load_core_library();
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return lack_of_room("out of memory");
  } catch (const vm::Failure& failure) {
    if (!runtime)
      return failure.kind == vm::FailureKind::OutOfMemory ? lack_of_room(failure.message) : Error{failure.message};
    return Error{
        fmt::format("cannot use the class library in {}: {}", runtime->plan_.framework_directory, failure.message)};
  }
  runtime->threads_->attach();
  return runtime;
}

void Runtime::load_core_library() {
  // The first of a name wins.
  for (const std::string& path : plan_.further_assembly_paths) {
    if (find_bundled(path) != nullptr) world_->add_trusted_assembly(path);
  }
  for (std::string& path : plan_.assembly_paths()) world_->add_trusted_assembly(std::move(path));
  for (const std::string& path : plan_.further_assembly_paths) world_->add_trusted_assembly(path);
  world_->load_core_library();

  // A folder that the user chose need not be named after its version.
  const auto& version = world_->core_library()->assembly()->identity().version;
  if (!is_supported({version[0], version[1]})) {
    vm::fail(vm::FailureKind::FileLoad,
             fmt::format("it is version {}.{}, and Hunch needs {}", version[0], version[1], supported_versions()));
  }
  check_mirrored_layouts(*world_);
  objects_->start();
}

void Runtime::start_class_library() {
  allow_debugger(!options_.is_embedded && !options_.debugger_socket);
  diagnostics_->open();
  install_binder_hooks(*world_);
  tiering_->open_images();
  set_properties(*world_, plan_.properties);
  diagnostics_->start_managed_sources();
}

void Runtime::allow_debugger(bool is_allowed) {
  debug_server_->allow_attaching(is_allowed && plan_.settings.diagnostics.allows_debugger);
}

vm::Assembly& Runtime::start() {
  const vm::ManagedScope managed;
  world_->entry_assembly = world_->default_context().load_file(plan_.app_path);
  start_class_library();
  return *world_->entry_assembly;
}

std::optional<Error> Runtime::start_without_app() {
  const vm::ManagedScope managed;
  try {
    start_class_library();
    return std::nullopt;
  } catch (const vm::Failure& failure) {
    return Error{failure.message};
  } catch (const vm::PendingException&) {
    return Error{"the class library failed to start: " + vm::describe_exception(vm::take_pending_exception())};
  } catch (const std::bad_alloc&) {
    const MemoryReserveScope for_the_message;
    return lack_of_room("out of memory");
  }
}

Result<int> Runtime::run_app(std::span<const std::string> arguments) {
  const vm::ManagedScope managed;
  try {
    vm::Method* main = find_main(start());
    const vm::Root<> main_arguments(set_command_line(*world_, plan_.program_path(), arguments));
    if (options_.debugger_socket) debug_server_->wait_for_launcher(*options_.debugger_socket);
    run_main(main, main_arguments, plan_.properties);
    raise_process_exit(*world_);
    return world_->settings->exit_code.load();
  } catch (const vm::Failure& failure) {
    return Error{failure.message};
  } catch (const vm::PendingException&) {
    return Error{"the class library failed to start: " + vm::describe_exception(vm::take_pending_exception())};
  } catch (const std::bad_alloc&) {
    const MemoryReserveScope for_the_message;
    return lack_of_room("out of memory");
  }
}

Result<int> Runtime::compile_app() {
  try {
    return compile_all(*world_->default_context().load_file(plan_.app_path)) == 0 ? 0 : 1;
  } catch (const vm::Failure& failure) {
    return Error{failure.message};
  }
}

Result<int> Runtime::save_image() {
  try {
    if (!plan_.app_path.empty()) world_->default_context().load_file(plan_.app_path);
    const ImageSummary summary = tiering_->save_image();
    fmt::print("{}: {} methods in {} KB, and {} left to the JIT\n", options_.saved_image_path, summary.method_count,
               summary.size_in_bytes / 1024, summary.left_out_count);
    return 0;
  } catch (const Error& error) {
    return error;
  } catch (const vm::Failure& failure) {
    return Error{failure.message};
  }
}

void Runtime::finish() {
  const vm::NativeScope blocking;
  std::call_once(finished_, [this] {
    debug_server_->close();
    diagnostics_->finish();
    tiering_->finish();
    if (options_.stats) print_heap_statistics(world_->heap->statistics());
  });
}

bool Runtime::has_files_to_finish() const {
  return !options_.saved_profile_path.empty() || diagnostics_->writes_files();
}

void Runtime::finish_for_exit() {
  diagnostics_->finish_for_exit();
  if (options_.stats || options_.shows_compilations() || options_.writes_perf_map ||
      !options_.saved_profile_path.empty())
    return finish();
  const vm::NativeScope blocking;
  tiering_->close_cache();
}

bool Runtime::shut_down() {
  finish();
  return containment_->shut_down();
}

}  // namespace hunch::runtime
