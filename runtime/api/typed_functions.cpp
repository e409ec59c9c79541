// The C functions that stand for methods, in both directions. jit/marshal/host_calls.cpp makes their code.

#include "runtime/api/boundary.h"
#include "runtime/api/signatures.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/guarded.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/interop/callbacks.h"
#include "vm/interop/interop_services.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/managed_threads/thread_registry.h"
#include "vm/services/class_initialization.h"
#include "vm/types/casting.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::runtime::api {
namespace {

Embedding& embedding_of(vm::World& world) { return static_cast<Embedding&>(*world.host); }
Embedding& current_embedding() { return embedding_of(vm::Thread::current().world()); }

// Why the method cannot be a typed function, or nothing.
std::string find_obstacle(vm::Method* method) {
  const auto crosses = [](vm::Type* type) { return type->is_reference_type() || is_plain(type); };
  const auto explain = [&](vm::Type* type) {
    return fmt::format("{} cannot be a typed function, because {} cannot cross to C", method->display_name(),
                       type->display_name());
  };
  for (vm::Type* type : vm::argument_types(method)) {
    if (!(type->is_byref() ? is_plain(type->element()) : crosses(type))) return explain(type);
  }
  vm::Type* result = method->signature().return_type;
  return result->is_void() || crosses(result) ? "" : explain(result);
}

Handle new_handle(vm::Object* object) {
  return object != nullptr ? current_embedding().handles.add(HandleKind::Object, {object}, gc::HandleKind::Strong) : 0;
}

void release(Handle handle) {
  if (kind_of(handle) == HandleKind::Object) current_embedding().handles.remove(handle);
}

int32_t resolve(Handle handle, vm::Type* type, int32_t allows_null, vm::Object** slot) {
  const vm::CalledByManagedCode called;
  if (handle == 0 && allows_null != 0) return HUNCH_OK;
  Embedding& embedding = current_embedding();
  if (HandleTable::Entry entry;
      kind_of(handle) == HandleKind::Object && embedding.handles.find(handle, entry) && entry.object->type == type) {
    *slot = entry.object;
    return HUNCH_OK;
  }
  try {
    const char* name = allows_null != 0 ? "object" : "this";
    const Call call(embedding);
    const vm::Root<> object(call.resolve(reinterpret_cast<HunchObject*>(handle), name));
    if (object->type != type && !vm::is_instance_of(object->type, type))
      refuse_argument("`{}` is a {}, and must be a {}", name, object->type->display_name(), type->display_name());
    *slot = object;
    return HUNCH_OK;
  } catch (...) {
    return report_caught_exception(&embedding);
  }
}

void raise(int32_t status) { rethrow_last_error(current_embedding(), static_cast<HunchStatus>(status)); }

bool attach(vm::World& world, vm::CallbackFrame* frame) noexcept {
  try {
    world.threads->attach();
    return true;
  } catch (...) {
    frame->generals[0] = report_caught_exception(nullptr);
    return false;
  }
}

// What the thunk of a typed function calls, unless it can do without. Its stub has been compiled.
void run_host_entry(const vm::Callback* callback, vm::CallbackFrame* frame) noexcept {
  const vm::Thread* thread = vm::Thread::current_or_null();
  if ((thread == nullptr || &thread->world() != &callback->world) && !attach(callback->world, frame)) [[unlikely]]
    return;
  const vm::HostCall can_be_aborted;
  const vm::ManagedScope managed;
  if (vm::is_aborting()) [[unlikely]] {
    vm::raise_abort();  // The method may have no poll at which to notice.
  } else {
    vm::enter_managed_code(callback->stub->entry.load(std::memory_order_acquire), frame, nullptr);
  }
  if (vm::Thread::current().pending_exception != nullptr) [[unlikely]]
    frame->generals[0] = report_pending_exception(embedding_of(callback->world));
}

// Ends a call that the thunk began by itself.
void finish_host_entry(const vm::Callback* callback, vm::CallbackFrame* frame) noexcept {
  vm::Thread& thread = vm::Thread::current();
  const vm::HostCall ends_here(thread, std::adopt_lock);
  if (thread.pending_exception != nullptr) frame->generals[0] = report_pending_exception(embedding_of(callback->world));
  thread.enter_native_mode();
}

// The method's function, which is made once.
const void* address_of(Embedding& embedding, vm::Method* method) {
  std::unique_lock lock(embedding.mutex);
  if (const auto known = embedding.function_addresses.find(method); known != embedding.function_addresses.end())
    return known->second;
  lock.unlock();

  vm::LoadContext& context = method->context();
  vm::CodeProvider& provider = embedding.world.code->provider;
  vm::Method* stub = method->stub(vm::StubKind::HostEntry);
  provider.code_for(stub);
  const void* address = provider.make_callback_thunk(
      context.make<vm::Callback>(embedding.world, stub, nullptr, &context, run_host_entry, finish_host_entry));
  context.on_unload([&embedding, method, address] {
    const std::lock_guard unloading(embedding.mutex);
    embedding.function_addresses.erase(method);
    embedding.functions.erase(address);
  });
  lock.lock();
  embedding.functions.emplace(address, Embedding::Function{method});
  return embedding.function_addresses.emplace(method, address).first->second;
}

}  // namespace

vm::Host::Helpers host_helpers() {
  return {vm::Guarded<new_handle>::call, vm::Guarded<release>::call, resolve, vm::Guarded<raise>::call};
}

vm::HostFunction Embedding::find_function(vm::Method* extern_method) {
  const std::string name =
      fmt::format("{}::{}", vm::qualified_definition_name(extern_method->owner()), extern_method->name());
  const std::string signature = signature_text(extern_method);
  if (std::string obstacle = find_obstacle(extern_method); !obstacle.empty())
    vm::fail(vm::FailureKind::NotSupported, std::move(obstacle) + ".");

  const std::lock_guard lock(mutex);
  std::string others;
  if (const auto overloads = host_functions.find(name); overloads != host_functions.end()) {
    if (const auto found = overloads->second.find(compact(signature)); found != overloads->second.end())
      return found->second;
    for (const auto& overload : overloads->second) others += (others.empty() ? ", only as " : " and ") + overload.first;
  }
  vm::fail(vm::FailureKind::MissingMethod,
           fmt::format("The host has not registered {} as {}{}.", name, signature, others));
}

extern "C" {

HunchStatus hunch_get_function(HunchMethod* method, const char* signature, HunchFunction* out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Method* target = call.resolve(method);
    check_callable(target);
    if (const std::string real = signature_text(target); compact(real) != compact(require(signature, "signature")))
      refuse_argument("{} is {}, and not {}", target->display_name(), real, signature);
    if (const std::string obstacle = find_obstacle(target); !obstacle.empty())
      refuse(HUNCH_UNSUPPORTED, "{}", obstacle);
    if (target->token() != 0) vm::ensure_module_initialized(target->module());

    const void* address = address_of(call.embedding, target);
    const std::lock_guard lock(call.embedding.mutex);
    Embedding::Function& function = call.embedding.functions.at(address);
    if (function.uses == 0) function.anchor = new_handle(target->context().anchor());
    function.uses++;
    *out = reinterpret_cast<HunchFunction>(const_cast<void*>(address));
  });
}

HunchStatus hunch_release_function(HunchFunction function) {
  if (function == nullptr) return HUNCH_OK;
  return enter([&](Call& call) {
    const std::lock_guard lock(call.embedding.mutex);
    const auto found = call.embedding.functions.find(reinterpret_cast<const void*>(function));
    if (found == call.embedding.functions.end() || found->second.uses == 0)
      refuse(HUNCH_STALE_HANDLE, "`function` was released, or did not come from this runtime");
    if (--found->second.uses == 0) release(found->second.anchor);
  });
}

HunchStatus hunch_register_function(HunchRuntime* runtime, const char* name, const char* signature,
                                    HunchFunction function, void* data) {
  return enter([&](Call& call) {
    call.check(runtime);
    const vm::HostFunction added{reinterpret_cast<const void*>(require(function, "function")), data};
    if (std::string_view(require(name, "name")).find("::") == std::string_view::npos)
      refuse_argument("'{}' is not like Namespace.Class::Method", name);
    const std::string key = compact(require(signature, "signature"));
    if (key.starts_with('(') || key.find('(') == std::string::npos || !key.ends_with(')'))
      refuse_argument("'{}' is not a signature like void(int, string)", signature);
    const std::lock_guard lock(call.embedding.mutex);
    if (!call.embedding.host_functions[name].emplace(key, added).second)
      refuse_argument("{} is registered as {} already", name, signature);
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
