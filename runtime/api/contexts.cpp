// Load contexts and their assemblies. A context that the host makes is an AssemblyLoadContext like any other, and its
// handle holds that object. The object does not keep the context alive, and is disconnected when it dies.

#include "runtime/api/contexts.h"

#include <filesystem>

#include "base/files.h"
#include "runtime/api/library_caches.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/execution/stopped_code.h"
#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/metadata/pe_file.h"
#include "vm/objects/allocation.h"
#include "vm/objects/fields.h"
#include "vm/services/context_activity.h"
#include "vm/services/finalizer.h"
#include "vm/types/method.h"
#include "vm/unloading/describe_holder.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime::api {
namespace {

namespace fs = std::filesystem;

// Null once it has died.
vm::LoadContext* context_of(vm::Object* managed) {
  return vm::field<vm::LoadContext*>(managed, "_nativeAssemblyLoadContext");
}

// Returns the handle of the assembly that `load` finds in the context.
HunchAssembly* load_into(const Call& call, HunchContext* handle, FunctionRef<vm::Assembly*(vm::LoadContext&)> load) {
  vm::LoadContext& context = resolve_context(call, handle);
  const vm::Root<> stays_loaded(context.anchor());
  return call.handle_of(load(context));
}

// A mapping would change, or vanish, when the next build overwrites the file.
std::unique_ptr<vm::PeFile> read_file(const fs::path& path) try {
  return vm::PeFile::copy_of(hunch::read_file(path), {}, path);
} catch (const Error& error) {
  vm::fail(vm::FailureKind::FileLoad, error.reason);
}

// Returns what is still going at `end`.
std::optional<std::string> stop(Embedding& embedding, vm::LoadContext& context,
                                std::chrono::steady_clock::time_point end) {
  std::unique_lock turn(embedding.stop_mutex, std::defer_lock);
  if (const vm::NativeScope blocking; !turn.try_lock_until(end)) return "another thread is stopping a context";
  std::optional<std::string> activity = vm::stop_activity(context, end);
  embedding.main_thread.drop_work_of(context);
  return activity;
}

// A finalizer can wake a script that was stopped, as a PeriodicTimer's does when its timer has been closed.
void stop_again(Embedding& embedding, const vm::Root<>& managed) {
  vm::LoadContext* context = context_of(managed);
  if (context == nullptr || vm::find_running_script(vm::Thread::current(), *context) != nullptr) return;
  const vm::Root<> stays_loaded(context->anchor());
  stop(embedding, *context, std::chrono::steady_clock::now() + std::chrono::seconds(1));
}

bool was_stopped(Embedding& embedding, HunchContext* context) {
  const std::lock_guard lock(embedding.mutex);
  return embedding.stopped_contexts.contains(context);
}

// The class library's caches serve other contexts too, so they are cleared only if the context is still there.
void clear_caches_of(const vm::Root<>& managed) {
  vm::LoadContext* context = context_of(managed);
  if (context == nullptr) return;
  const vm::Root<> stays_loaded(context->anchor());
  clear_library_caches(*context);
}

// A dead object that has a finalizer holds its type until that has run, and may hand on to another.
bool collect_until_dead(const Call& call, const vm::Root<>& managed, bool is_stopped) {
  constexpr int rounds = 4;
  for (int round = 0; round < rounds && context_of(managed) != nullptr; round++) {
    if (round > 0) call.world.finalizer->wait_until_idle();
    if (round > 0 && is_stopped) stop_again(call.embedding, managed);
    if (round == 1) clear_caches_of(managed);
    if (round == rounds - 1) drop_untaken_exceptions(call.embedding);
    call.world.heap->collect(gc::Collection::Major);
  }
  return context_of(managed) == nullptr;
}

// Nothing if the context has died after all.
std::optional<std::string> find_holder(const Call& call, const vm::Root<>& managed) {
  const vm::Unloader::Postponement stays_in_memory(*call.world.unloader);
  vm::LoadContext* context = context_of(managed);
  if (context == nullptr) return std::nullopt;
  vm::Method* method = nullptr;
  {
    const std::lock_guard lock(call.embedding.mutex);
    for (const auto& [address, function] : call.embedding.functions) {
      if (function.uses != 0 && &function.method->context() == context) method = function.method;
    }
  }
  if (method != nullptr) return fmt::format("the function for {}: see hunch_release_function", method->display_name());
  if (const std::optional<std::string> activity = vm::describe_activity(*context))
    return fmt::format("what it has set going, since {}: see hunch_stop_context", *activity);
  if (call.embedding.main_thread.has_work_involving(*context))
    return "a continuation that waits for the main thread: see hunch_run_continuations and hunch_stop_context";
  std::optional<std::string> holder = vm::describe_holder(*context);
  if (holder && holder->starts_with("a GC handle")) *holder += " (each HunchObject and HunchPin is a GC handle)";
  return holder;
}

}  // namespace

vm::LoadContext& resolve_context(const Call& call, HunchContext* context) {
  const HandleTable::Entry entry = call.find(context, HandleKind::Context, "context");
  if (entry.record != nullptr) return call.world.default_context();
  if (vm::field<int32_t>(entry.object, "_state") != 0) refuse(HUNCH_STALE_HANDLE, "`context` is unloading");
  return *context_of(entry.object);
}

extern "C" {

HunchStatus hunch_get_default_context(HunchRuntime* runtime, HunchContext** out) {
  return enter([&](Call& call) {
    call.check(runtime);
    vm::LoadContext& context = call.world.default_context();
    *require(out, "out") =
        reinterpret_cast<HunchContext*>(call.embedding.intern(HandleKind::Context, &context, context));
  });
}

HunchStatus hunch_create_context(HunchRuntime* runtime, const char* name, HunchContext** out) {
  return enter([&](Call& call) {
    call.check(runtime);
    require(out, "out");
    vm::Type* type = call.world.find_core_type("System.Runtime.Loader", "AssemblyLoadContext");
    vm::Method* constructor = type->find_method(".ctor", 2);
    const vm::Root<> managed(vm::new_object(type));
    vm::String* text = name != nullptr ? vm::new_string(name) : nullptr;
    vm::call(constructor, managed.get(), text, /*isCollectible=*/true);
    *out = reinterpret_cast<HunchContext*>(
        call.embedding.handles.add(HandleKind::Context, {managed}, gc::HandleKind::Strong));
  });
}

HunchStatus hunch_stop_context(HunchContext* context, int64_t microseconds) {
  return enter([&](Call& call) {
    const HandleTable::Entry entry = call.find(context, HandleKind::Context, "context");
    if (entry.record != nullptr) refuse_argument("the default context cannot be stopped");
    vm::LoadContext* stopped = context_of(entry.object);
    if (stopped == nullptr) return;
    const vm::Root<> stays_loaded(stopped->anchor());
    if (vm::Method* caller = vm::find_running_script(vm::Thread::current(), *stopped))
      refuse_argument("a context cannot stop itself, and this thread is in {}", caller->display_name());
    vm::throw_if_aborting();
    if (const std::optional<std::string> activity = stop(call.embedding, *stopped, time_after(microseconds)))
      refuse(HUNCH_BUSY, "the context has not stopped yet: {}", *activity);
    const std::lock_guard lock(call.embedding.mutex);
    call.embedding.stopped_contexts.insert(context);
  });
}

HunchStatus hunch_unload_context(HunchContext* context) {
  return enter([&](Call& call) {
    const HandleTable::Entry entry = call.find(context, HandleKind::Context, "context");
    if (entry.record != nullptr) refuse_argument("the default context cannot unload");
    const vm::Root<> managed(entry.object);
    vm::throw_if_aborting();
    vm::Method* unload = managed->type->find_method("Unload", 0);
    vm::call(unload, managed.get());
    if (!collect_until_dead(call, managed, was_stopped(call.embedding, context))) {
      if (const std::optional<std::string> holder = find_holder(call, managed))
        refuse(HUNCH_HELD, "the context is held by {}", *holder);
    }
    call.embedding.handles.remove(reinterpret_cast<Handle>(context));
    const std::lock_guard lock(call.embedding.mutex);
    call.embedding.stopped_contexts.erase(context);
  });
}

HunchStatus hunch_load_file(HunchContext* context, const char* path, HunchAssembly** out) {
  return enter([&](Call& call) {
    require(path, "path");
    require(out, "out");
    *out = load_into(call, context, [&](vm::LoadContext& into) {
      std::error_code error;
      const fs::path full_path = fs::canonical(path, error);
      if (error) refuse(HUNCH_NOT_FOUND, "{}: {}", path, error.message());
      try {
        return into.is_collectible() ? into.load(read_file(full_path)) : into.load_file(full_path);
      } catch (vm::Failure& failure) {
        failure.message = fmt::format("{}: {}", path, failure.message);
        throw;
      }
    });
  });
}

HunchStatus hunch_load_bytes(HunchContext* context, const void* image, size_t image_size, const void* symbols,
                             size_t symbols_size, HunchAssembly** out) {
  return enter([&](Call& call) {
    require(out, "out");
    if (symbols_size != 0) require(symbols, "symbols");
    if (image_size > UINT32_MAX || symbols_size > UINT32_MAX) refuse_argument("no image is over 4 GB");
    const vm::Bytes contents(static_cast<const uint8_t*>(require(image, "image")), image_size);
    *out = load_into(call, context, [&](vm::LoadContext& into) {
      return into.load(vm::PeFile::copy_of(contents, {static_cast<const uint8_t*>(symbols), symbols_size}));
    });
  });
}

HunchStatus hunch_find_assembly(HunchContext* context, const char* name, HunchAssembly** out) {
  return enter([&](Call& call) {
    require(name, "name");
    require(out, "out");
    *out = load_into(call, context, [&](vm::LoadContext& in) {
      vm::Assembly* assembly = *name != '\0' ? in.try_bind({.name = name}) : nullptr;
      if (assembly == nullptr) refuse(HUNCH_NOT_FOUND, "there is no assembly named '{}'", name);
      return assembly;
    });
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
