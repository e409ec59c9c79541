// System.Runtime.Loader.AssemblyLoadContext, whose native handle is a LoadContext*, and the loader's calls into it.

#include "runtime/reflection/assembly_load_context.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "base/text.h"
#include "gc/heap.h"
#include "runtime/events/tracing.h"
#include "runtime/natives/load_errors.h"
#include "runtime/reflection/assembly_name.h"
#include "runtime/reflection/native_lists.h"
#include "runtime/reflection/reflection_natives.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/host.h"
#include "vm/execution/invoke.h"
#include "vm/loader/library_version.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/second_copy.h"
#include "vm/loader/trimmed_names.h"
#include "vm/program_settings.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

namespace fs = std::filesystem;
using vm::LoadContext;

Type* managed_class(vm::World& world) { return world.find_core_type("System.Runtime.Loader", "AssemblyLoadContext"); }

// Safe in either mode: it only compares the reference with null.
bool has_handlers(vm::World& world, std::string_view event) {
  auto* slot = static_cast<Object**>(managed_class(world)->find_field(event)->static_address());
  return std::atomic_ref(*slot).load(std::memory_order_relaxed) != nullptr;
}

// A thread that cannot raise the event leaves the assembly for one that can.
void require_announcer(vm::World& world) {
  if (has_handlers(world, "AssemblyLoad")) vm::ManagedCodeBan::check();
}

void refuse_if_collectible(const LoadContext& context, const Assembly* answer, std::string_view message) {
  if (answer != nullptr && answer->context().is_collectible() && !context.is_collectible())
    throw_new("System", "NotSupportedException", message);
}

Assembly* ask(LoadContext& context, std::string_view method_name, const vm::AssemblyName& name) {
  if (context.managed_handle == 0) return nullptr;
  Method* method = managed_class(context.world())->find_method(method_name, 1);
  Object* wanted = new_assembly_name(name);
  Assembly* answer = assembly_of(vm::call<Object*>(method, context_object(context), wanted));
  if (answer != nullptr && answer->is_dynamic()) {
    throw_new("System", "InvalidOperationException",
              "Dynamically emitted assemblies are unsupported for AssemblyLoadContext resolution.");
  }
  refuse_if_collectible(context, answer, "A non-collectible assembly may not reference a collectible assembly.");
  return answer;
}

// What was in APP_PATHS at the start is known already. This finds a file that has been put there since.
Assembly* find_in_app_folders(vm::World& world, const vm::AssemblyName& name) {
  LoadContext& context = world.default_context();
  for (const fs::path folder : world.settings->app_folders) {
    const fs::path file = folder / name.culture / fmt::format("{}.dll", name.name);
    std::error_code ignored;
    if (file.stem() != name.name || !fs::is_regular_file(file, ignored)) continue;
    if (context.find_known({.name = name.name, .culture = name.culture}) == nullptr) {
      require_announcer(world);
      context.load_file(file);
    }
    return context.find_known(name);
  }
  return nullptr;
}

// The order is .NET's: the context's Load method, the default context, satellites, then the Resolving event.
Assembly* ask_contexts(LoadContext& context, const vm::AssemblyName& name) {
  if (name.processor() == vm::AssemblyName::Processor::X86) return nullptr;
  vm::World& world = context.world();
  Assembly* found = nullptr;
  if (&context != &world.default_context()) {
    found = ask(context, "ResolveUsingLoad", name);
    if (found == nullptr && name.culture.empty()) found = world.default_context().find_known(name);
    if (found == nullptr && name.culture.empty()) found = find_in_app_folders(world, name);
    if (found == nullptr && name.culture.empty()) found = ask(world.default_context(), "ResolveUsingEvent", name);
  }
  if (found == nullptr && !name.culture.empty()) {
    vm::call<Object*>(managed_class(world)->find_method("get_Default"));
    found = ask(context, "ResolveSatelliteAssembly", name);
  }
  return found != nullptr ? found : ask(context, "ResolveUsingEvent", name);
}

Assembly* raise_assembly_resolve(LoadContext& context, const vm::AssemblyName& name, Assembly* requester) {
  if (!has_handlers(context.world(), "AssemblyResolve")) return nullptr;
  Method* method = managed_class(context.world())->find_method("OnAssemblyResolve", 2);
  const Root<vm::String> text(vm::new_string(vm::to_utf8(new_full_name(name)).append(name.processor_text())));
  Object* requester_object = requester != nullptr ? assembly_object(requester) : nullptr;
  Assembly* answer = assembly_of(vm::call<Object*>(method, requester_object, text.get()));
  refuse_if_collectible(context, answer, "Resolving to a collectible assembly is not supported.");
  return answer;
}

Assembly* ask_program(LoadContext& context, const vm::AssemblyName& name, Assembly* requester) {
  if (&context == &context.world().default_context()) {
    if (Assembly* added = find_in_app_folders(context.world(), name)) return added;
  }
  if (context.managed_handle == 0 && name.culture.empty() && !has_handlers(context.world(), "AssemblyResolve"))
    return nullptr;
  vm::ManagedCodeBan::check();
  const vm::ManagedScope managed;
  // AppDomain.AssemblyResolve comes last, even if a context has thrown to say that there is no such file.
  Root<> not_found;
  Assembly* found = nullptr;
  try {
    try {
      found = ask_contexts(context, name);
    } catch (const vm::PendingException&) {
      if (!means_not_found(vm::Thread::current().pending_exception)) throw;
      not_found = vm::take_pending_exception();
    }
    if (found == nullptr) found = raise_assembly_resolve(context, name, requester);
  } catch (const vm::PendingException&) {
    vm::note_exception_reached_runtime();
    vm::throw_exception(new_load_error(name.full_name(), vm::take_pending_exception()));
  }
  if (found != nullptr || not_found == nullptr) return found;
  vm::Thread::current().pending_exception = new_load_error(name.full_name(), not_found);
  throw vm::ReportedMissing{};
}

Assembly* resolve(LoadContext& context, const vm::AssemblyName& name, Assembly* requester) {
  // CoreLib has no satellites, and a search for one could need its resources.
  if (name.name == "System.Private.CoreLib.resources") return nullptr;
  Assembly* found = ask_program(context, name, requester);
  vm::Host* host = context.world().host;
  return found != nullptr || host == nullptr ? found : host->resolve_assembly(context, name);
}

void announce(Assembly* assembly) {
  vm::World& world = assembly->context().world();
  Tracing::of(world).assembly_loaded(*assembly);
  world.code->provider.retry_unresolved();
  if (vm::ManagedCodeBan::applies() || !has_handlers(world, "AssemblyLoad")) return;
  const vm::ManagedScope managed;
  Method* method = managed_class(world)->find_method("OnAssemblyLoad", 1);
  vm::call(method, assembly_object(assembly));
}

void ask_to_finish(vm::Module& module, Token type_def) {
  if (!has_handlers(module.world(), "TypeResolve")) return;
  vm::ManagedCodeBan::check();
  const vm::ManagedScope managed;
  const auto [space, name] = module.metadata().type_name(type_def);
  Method* raise = managed_class(module.world())->find_method("OnTypeResolve", 2);
  const Root<> text(vm::new_string(fmt::format("{}{}{}", space, space.empty() ? "" : ".", name)));
  Object* assembly = assembly_object(module.assembly());
  vm::call<Object*>(raise, assembly, text.get());
}

Type* resolve_accessor_type(std::string_view name, Method* accessor) {
  vm::ManagedCodeBan::check();
  const vm::ManagedScope managed;
  return resolve_type_name(name, accessor->module()->assembly(), accessor);
}

intptr_t get_accessor_argument(Method* accessor, Bool32 is_of_method, uint32_t index) {
  const TypeList arguments = is_of_method ? accessor->instantiation() : accessor->owner()->instantiation();
  return index < arguments.size() ? arguments[index]->handle() : 0;
}

LoadContext* initialize(gc::Handle* managed, Bool32 is_default, Bool32 is_collectible) {
  vm::World& world = current_world();
  LoadContext* context = &world.default_context();
  if (is_collectible) {
    context = &world.unloader->create_context(vm::Lifetime::OfLoadContext);
    ++context->holds;
    context->on_unload([&world, managed] { world.heap->free_handle(managed); });
  } else if (!is_default) {
    context = &world.create_context();
  }
  context->managed_handle = reinterpret_cast<intptr_t>(managed);
  return context;
}

// From now on the context keeps the managed object alive, for its code may still ask for assemblies. It is not a
// handle that does so, since the object may well refer to the context's own assemblies.
void begin_unloading(LoadContext* context, gc::Handle* strong_handle) {
  *context->allocate_root() = static_cast<Object*>(strong_handle->target);
  current_world().heap->free_handle(strong_handle);
  --context->holds;
}

intptr_t get_context_of(QCallAssembly handle) {
  LoadContext& context = handle.assembly->context().binder();
  return &context == &current_world().default_context() ? 0 : context.managed_handle.load();
}

// Programs tell a reference assembly from a damaged file by the HRESULT.
Assembly* refusing_references(FunctionRef<Assembly*()> load) {
  try {
    return load();
  } catch (const vm::ReferenceAssemblyFailure& failure) {
    constexpr uint32_t loading_reference_assembly = 0x80131058;
    Object* cause =
        vm::create_exception({FailureKind::BadImageFormat, "Cannot load a reference assembly for execution."});
    hresult_of(cause) = loading_reference_assembly;
    vm::throw_exception(new_load_error(failure.subject, cause));
  }
}

void load_by_name(const AssemblyNameParts* parts, ObjectHandleOnStack requester, const int32_t* mark, Bool32 must_exist,
                  ObjectHandleOnStack load_context, ObjectHandleOnStack result) {
  Assembly* asker = assembly_of(requester.get());
  if (const Method* caller =
          asker == nullptr && mark != nullptr && load_context.get() == nullptr ? find_caller() : nullptr)
    asker = caller->module()->assembly();
  LoadContext* context = asker != nullptr ? &asker->context() : &current_world().default_context();
  if (load_context.get() != nullptr) context = context_of(load_context.get());
  const vm::Pin stays_loaded(context->anchor());
  const OwnedAssemblyName name(*parts);
  Assembly* assembly = refusing_references(
      [&] { return must_exist ? context->bind(name.view(), asker) : context->try_bind(name.view(), asker); });
  if (assembly == nullptr) return vm::fail_if_assembly_was_trimmed(*current_world().core_library(), name.view());
  result.set(assembly_object(assembly));
}

[[noreturn]] void refuse_newer(const vm::AssemblyName& name, const Assembly& older) {
  constexpr uint32_t version_mismatch = 0x80131040;
  if (!vm::behavior_of(current_world()).describes_loaded_copy)
    vm::throw_exception(new_load_error(name.full_name(), version_mismatch));
  Object* exception = vm::create_exception({FailureKind::FileLoad, vm::describe_second_copy(name, older)});
  hresult_of(exception) = version_mismatch;
  vm::throw_exception(exception);
}

// In the default context, the app's own assembly stands in for any other file of its name, even before it has loaded.
Assembly* load_unless_trusted(LoadContext& context, std::unique_ptr<vm::PeFile> file) {
  const bool is_default = &context == &current_world().default_context();
  if (const std::optional<vm::AssemblyName> name = is_default ? vm::AssemblyName::read(*file) : std::nullopt) {
    if (name->name == current_world().core_library()->assembly()->name()) vm::fail_missing_assembly(name->full_name());
    const bool is_trusted = name->culture.empty() && current_world().find_trusted_assembly(name->name) != nullptr;
    if (Assembly* own = is_trusted ? context.find_known(*name) : nullptr) return own;
    if (Assembly* older = is_trusted ? context.find_known({.name = name->name}) : nullptr) refuse_newer(*name, *older);
  }
  return refusing_references([&] { return context.load(std::move(file)); });
}

// The HRESULT for a path that cannot be opened, or 0 if it can be or there is simply no such file.
uint32_t error_of_path(const std::string& path) {
  constexpr uint32_t path_not_found = 0x80070003;
  constexpr uint32_t access_denied = 0x80070005;
  constexpr uint32_t name_too_long = 0x800700CE;
  std::error_code ignored;
  if (access(path.c_str(), R_OK) == 0) return fs::is_directory(path, ignored) ? access_denied : 0;
  switch (errno) {
    case EACCES: return access_denied;
    case ENAMETOOLONG: return name_too_long;
    case ENOTDIR: return path_not_found;
    default: return 0;
  }
}

void load_from_memory(LoadContext* context, const uint8_t* start, uint32_t size, const uint8_t* symbols,
                      uint32_t symbols_size, ObjectHandleOnStack result) {
  if (context->is_collectible()) current_world().heap->add_memory_pressure(size_t{size} + symbols_size);
  result.set(
      assembly_object(load_unless_trusted(*context, vm::PeFile::copy_of({start, size}, {symbols, symbols_size}))));
}

bool is_tracing_enabled() { return false; }

// Start-up profiles are a hint that we have no use for.
void set_profile_root(const char16_t*) {}
void start_profile(const char16_t*, LoadContext*) {}

}  // namespace

Object* context_object(const LoadContext& context) {
  return static_cast<Object*>(reinterpret_cast<gc::Handle*>(context.managed_handle.load())->target);
}

void load_assembly_file(LoadContext* context, const char16_t* path_text, ObjectHandleOnStack result) {
  if (path_text == nullptr) vm::fail(FailureKind::ArgumentNull, {}, "assemblyPath");
  const std::string path = to_utf8(path_text);
  try {
    result.set(assembly_object(load_unless_trusted(*context, vm::PeFile::open(path))));
  } catch (vm::Failure& failure) {
    if (failure.kind == FailureKind::FileLoad && failure.subject.empty()) throw;  // Another build is loaded.
    if (const uint32_t error = error_of_path(path)) vm::throw_exception(new_load_error(path, error));
    if (failure.subject.empty()) failure.subject = path;
    if (failure.kind == FailureKind::FileNotFound) vm::fail_missing_assembly(path);
    failure.message = fmt::format("Could not load file or assembly '{}': {}.", path, failure.message);
    throw;
  }
}

void install_binder_hooks(vm::World& world) {
  world.binder_hooks = {&resolve, &require_announcer, &announce, &ask_to_finish, &resolve_accessor_type};
}

NativeList assembly_load_context_natives() {
  static const Native natives[] = {
      native<&initialize>("AssemblyNative_InitializeAssemblyLoadContext"),
      native<&begin_unloading>("AssemblyNative_PrepareForAssemblyLoadContextRelease"),
      native<&get_context_of>("AssemblyNative_GetLoadContextForAssembly"),
      native<&load_by_name>("AssemblyNative_InternalLoad"),
      native<&load_from_memory>("AssemblyNative_LoadFromStream"),
      native<&get_accessor_argument>("UnsafeAccessors_ResolveGenericParamToTypeHandle"),
      native<&set_profile_root>("MultiCoreJIT_InternalSetProfileRoot"),
      native<&start_profile>("MultiCoreJIT_InternalStartProfile"),
      leaf<&is_tracing_enabled>("System.Runtime.Loader.AssemblyLoadContext::IsTracingEnabled"),
  };
  return natives;
}

}  // namespace hunch::runtime
