#include "runtime/program/program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <vector>

#include "base/text.h"
#include "runtime/hosting/launch_plan.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/loader/assembly.h"
#include "vm/loader/library_version.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/program_settings.h"
#include "vm/services/class_initialization.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

// Texts as CoreLib takes them from its host: an array of pointers to NUL-terminated UTF-16.
class WideTexts {
 public:
  void add(std::string_view text) { pointers_.push_back(texts_.emplace_back(to_utf16(text)).c_str()); }
  const char16_t* const* data() const { return pointers_.data(); }
  int32_t count() const { return static_cast<int32_t>(pointers_.size()); }

 private:
  std::deque<std::u16string> texts_;  // A deque never moves its elements.
  std::vector<const char16_t*> pointers_;
};

vm::Method* system_method(vm::World& world, std::string_view class_name, std::string_view name, int parameter_count) {
  return world.find_core_type("System", class_name)->find_method(name, parameter_count);
}

// Calls a method that is there for the runtime alone, with arguments that are not objects.
template <typename... Args>
void call_entry_point(vm::World& world, std::string_view class_name, std::string_view name, Args... args) {
  if (!vm::dialect_of(world).has_unmanaged_entry_points)
    return vm::call(system_method(world, class_name, name, sizeof...(Args)), args...);
  vm::Root<> exception;
  vm::call(system_method(world, class_name, name, sizeof...(Args) + 1), args..., exception.address());
  if (exception != nullptr) vm::throw_exception(exception);
}

// Whether CoreLib has filled a static field that starts as null. A trimmed one may lack the field.
bool has_used(vm::World& world, vm::QualifiedName class_name, std::string_view name) {
  vm::Type* type = world.core_library()->find_type(class_name);
  vm::Field* field = type != nullptr ? type->try_find_field(name) : nullptr;
  return field != nullptr && std::atomic_ref(*static_cast<vm::Object**>(field->static_address())).load() != nullptr;
}

bool can_be_main(vm::Method* method) {
  if (!method->is_static() || method->contains_generic_parameters()) return false;
  const vm::Signature& signature = method->signature();
  const vm::Type* result = signature.return_type;
  if (!result->is_void() && !result->is(vm::CoreType::Int32) && !result->is(vm::CoreType::UInt32)) return false;
  const vm::TypeList parameters = signature.parameters;
  return parameters.empty() ||
         (parameters.size() == 1 && parameters[0]->is_vector() && parameters[0]->element()->is_string());
}

void run_startup_hooks(vm::World& world) {
  const char16_t* hooks_from_a_debugger = u"";
  call_entry_point(world, "StartupHookProvider", "ManagedStartup", hooks_from_a_debugger);
}

// An async Main needs nothing special: the compiler wraps it in an entry point that waits for the task.
void call_main(vm::Method* main, const vm::Root<>& arguments) {
  const vm::Signature& signature = main->signature();
  const bool takes_arguments = !signature.parameters.empty();
  vm::treat_next_call_as_outermost();
  const auto result = takes_arguments ? vm::call<int32_t>(main, arguments.get()) : vm::call<int32_t>(main);
  if (!signature.return_type->is_void()) main->world().settings->exit_code = result;
}

}  // namespace

vm::Method* find_main(vm::Assembly& assembly) {
  vm::Method* main = assembly.entry_point();
  if (main == nullptr)
    vm::fail(vm::FailureKind::MissingMethod, "it has no entry point: it is a library, not a program");
  if (!can_be_main(main)) {
    vm::fail(vm::FailureKind::BadImageFormat,
             fmt::format("its entry point {} must be static and not generic, take nothing or a string[], and return "
                         "nothing or an int",
                         main->display_name()));
  }
  return main;
}

void set_properties(vm::World& world, const Properties& properties) {
  WideTexts names;
  WideTexts values;
  for (const auto& [name, value] : properties) {
    names.add(name);
    values.add(value);
  }
  world.settings->properties = &properties;
  call_entry_point(world, "AppContext", "Setup", names.data(), values.data(), names.count());
}

vm::Object* set_command_line(vm::World& world, const std::string& app_path, std::span<const std::string> arguments) {
  WideTexts texts;
  for (const std::string& argument : arguments) texts.add(argument);
  return vm::call<vm::Object*>(system_method(world, "Environment", "InitializeCommandLineArgs", 3),
                               to_utf16(app_path).c_str(), texts.count(), texts.data());
}

void run_main(vm::Method* main, const vm::Root<>& arguments, const Properties& properties) {
  vm::World& world = main->world();
  try {
    if (properties.contains(startup_hooks_property)) run_startup_hooks(world);
    vm::ensure_module_initialized(main->module());
    call_main(main, arguments);
    world.threads->wait_for_foreground_threads();
  } catch (const vm::Failure& failure) {
    vm::report_unhandled_exception(vm::create_exception(failure));
  } catch (const vm::PendingException&) {
    vm::report_unhandled_exception(vm::take_pending_exception());
  }
}

void raise_process_exit(vm::World& world) {
  const vm::Thread* first = nullptr;
  if (!world.settings->exiting_thread.compare_exchange_strong(first, &vm::Thread::current())) {
    if (first == &vm::Thread::current()) return;
    const vm::NativeScope until_the_process_ends;
    for (;;) pause();
  }
  try {
    if (has_used(world, {"System.Diagnostics.Tracing", "EventListener"}, "s_EventSources") ||
        has_used(world, {"System.Runtime.Loader", "AssemblyLoadContext"}, "s_allContexts")) {
      vm::call(system_method(world, "AppContext", "OnProcessExit", 0));
    } else {
      // The rest of it would take two dozen methods to find that it has nothing to do.
      vm::call(system_method(world, "AppDomain", "OnProcessExit", 0));
    }
  } catch (const vm::PendingException&) {
    vm::report_unhandled_exception(vm::take_pending_exception());
  }
}

}  // namespace hunch::runtime
