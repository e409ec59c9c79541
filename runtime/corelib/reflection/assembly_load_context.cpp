// System.Runtime.Loader.AssemblyLoadContext, whose native handle is a LoadContext*, and the loader's calls into it.

#include <fmt/core.h>

#include "base/text.h"
#include "runtime/corelib/reflection/assembly_name.h"
#include "runtime/corelib/reflection/native_lists.h"
#include "runtime/corelib/reflection/reflection_natives.h"
#include "vm/code/invoke.h"
#include "vm/loader/load_context.h"

namespace hunch::runtime {
namespace {

using vm::LoadContext;

Type* managed_class(vm::World& world) { return world.find_core_type("System.Runtime.Loader", "AssemblyLoadContext"); }

// Safe in either mode: it only compares the reference with null.
bool has_handlers(vm::World& world, std::string_view event) {
  auto* slot = static_cast<Object**>(managed_class(world)->find_field(event)->static_address());
  return std::atomic_ref(*slot).load(std::memory_order_relaxed) != nullptr;
}

Assembly* ask(LoadContext& context, std::string_view method_name, const vm::AssemblyName& name) {
  if (context.managed_handle == 0) return nullptr;
  Method* method = managed_class(context.world())->find_method(method_name, 2);
  return assembly_of(vm::call<Object*>(method, context.managed_handle.load(), new_assembly_name(name)));
}

Assembly* raise_assembly_resolve(vm::World& world, const vm::AssemblyName& name) {
  if (!has_handlers(world, "AssemblyResolve")) return nullptr;
  Method* method = managed_class(world)->find_method("OnAssemblyResolve");
  return assembly_of(vm::call<Object*>(method, intptr_t{0}, vm::new_string(name.full_name())));
}

// The order is .NET's: the context's Load method, the default context, satellites, then the two events.
Assembly* resolve(LoadContext& context, const vm::AssemblyName& name) {
  vm::World& world = context.world();
  // A background compiler runs no managed code. CoreLib has no satellites, and a search could need its resources.
  if (vm::Thread::current_or_null() == nullptr || name.name == "System.Private.CoreLib.resources") return nullptr;
  const vm::ManagedScope managed;
  Assembly* found = nullptr;
  if (&context != &world.default_context()) {
    found = ask(context, "Resolve", name);
    if (found == nullptr) found = world.default_context().find_known(name);
    if (found == nullptr) found = ask(world.default_context(), "ResolveUsingResolvingEvent", name);
  }
  if (found == nullptr && !name.culture.empty()) {
    vm::call(managed_class(world)->find_method("InitializeDefaultContext"));
    found = ask(context, "ResolveSatelliteAssembly", name);
  }
  if (found == nullptr) found = ask(context, "ResolveUsingResolvingEvent", name);
  return found != nullptr ? found : raise_assembly_resolve(world, name);
}

void announce(Assembly* assembly) {
  vm::World& world = assembly->context().world();
  if (vm::Thread::current_or_null() == nullptr || !has_handlers(world, "AssemblyLoad")) return;
  const vm::ManagedScope managed;
  Method* method = managed_class(world)->find_method("OnAssemblyLoad");
  vm::call(method, assembly_object(assembly));
}

Type* resolve_accessor_type(std::string_view name, Method* accessor) {
  if (vm::Thread::current_or_null() == nullptr) {
    vm::fail(FailureKind::TypeLoad, fmt::format("The type '{}' can be loaded only on a managed thread.", name));
  }
  const vm::ManagedScope managed;
  return resolve_type_name(name, accessor->module()->assembly(), accessor);
}

intptr_t get_accessor_argument(Method* accessor, Bool32 is_of_method, uint32_t index) {
  const TypeList arguments = is_of_method ? accessor->instantiation() : accessor->owner()->instantiation();
  return index < arguments.size() ? arguments[index]->handle() : 0;
}

LoadContext* initialize(intptr_t managed_handle, Bool32 is_default, Bool32 is_collectible) {
  LoadContext& context = is_default ? current_world().default_context() : current_world().create_context();
  context.is_collectible = is_collectible != 0;
  context.managed_handle = managed_handle;
  return &context;
}

// We keep an unloaded context's memory, so its code can still run and ask it for assemblies.
void begin_unloading(LoadContext* context, intptr_t strong_handle) { context->managed_handle = strong_handle; }

intptr_t get_context_of(QCallAssembly handle) {
  LoadContext& context = handle.assembly->context();
  return &context == &current_world().default_context() ? 0 : context.managed_handle.load();
}

void load_by_name(const AssemblyNameParts* parts, ObjectHandleOnStack requester, const int32_t* mark, Bool32 must_exist,
                  ObjectHandleOnStack load_context, ObjectHandleOnStack result) {
  LoadContext* context = &current_world().default_context();
  if (load_context.get() != nullptr) {
    context = context_of(load_context.get());
  } else if (requester.get() != nullptr) {
    context = &assembly_of(requester.get())->context();
  } else if (const Method* caller = mark != nullptr ? find_caller() : nullptr) {
    context = &caller->module()->context();
  }
  const OwnedAssemblyName name(*parts);
  Assembly* assembly = must_exist ? context->bind(name.view()) : context->try_bind(name.view());
  if (assembly != nullptr) result.set(assembly_object(assembly));
}

void load_from_path(LoadContext* context, const char16_t* path_text, const char16_t*, ObjectHandleOnStack result) {
  if (path_text == nullptr) vm::fail(FailureKind::ArgumentNull, {}, "assemblyPath");
  const std::string path = to_utf8(path_text);
  try {
    result.set(assembly_object(context->load_file(path)));
  } catch (vm::Failure& failure) {
    failure.message = fmt::format("Could not load file or assembly '{}': {}.", path, failure.message);
    throw;
  }
}

void load_from_memory(LoadContext* context, const uint8_t* start, uint32_t size, const uint8_t*, uint32_t,
                      ObjectHandleOnStack result) {
  result.set(assembly_object(context->load(vm::PeFile::copy_of({start, size}))));
}

bool is_tracing_enabled() { return false; }

// Start-up profiles are a hint that we have no use for.
void set_profile_root(const char16_t*) {}
void start_profile(const char16_t*, LoadContext*) {}

}  // namespace

void install_binder_hooks(vm::World& world) { world.binder_hooks = {&resolve, &announce, &resolve_accessor_type}; }

NativeList assembly_load_context_natives() {
  static const Native natives[] = {
      native<&initialize>("AssemblyNative_InitializeAssemblyLoadContext"),
      native<&begin_unloading>("AssemblyNative_PrepareForAssemblyLoadContextRelease"),
      native<&get_context_of>("AssemblyNative_GetLoadContextForAssembly"),
      native<&load_by_name>("AssemblyNative_InternalLoad"),
      native<&load_from_path>("AssemblyNative_LoadFromPath"),
      native<&load_from_memory>("AssemblyNative_LoadFromStream"),
      native<&get_accessor_argument>("UnsafeAccessors_ResolveGenericParamToTypeHandle"),
      native<&set_profile_root>("MultiCoreJIT_InternalSetProfileRoot"),
      native<&start_profile>("MultiCoreJIT_InternalStartProfile"),
      leaf<&is_tracing_enabled>("System.Runtime.Loader.AssemblyLoadContext::IsTracingEnabled"),
  };
  return natives;
}

}  // namespace hunch::runtime
