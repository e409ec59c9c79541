#include "runtime/api/embedding.h"

#include "jit/codegen/stubs.h"
#include "vm/interop/interop_services.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"

namespace hunch::runtime::api {

namespace {

// Stands for every context that cannot unload. The collector ignores what lies outside its heap.
vm::Object permanent_anchor;

}  // namespace

Embedding::Embedding(std::unique_ptr<Runtime> started, const HunchOptions& options)
    : runtime(std::move(started)),
      world(runtime->world()),
      handles(*world.heap),
      log_(options.log),
      log_data_(options.log_data) {
  helpers = host_helpers();
  helpers.return_from_frame = jit::emit_return_from_frame(*world.code);
  world.heap->add_observer(pause_listener);
  world.host = this;
}

// The runtime goes first, because its threads use the tables.
Embedding::~Embedding() { runtime.reset(); }

// The handle holds the context's anchor weakly, so it goes stale in the very pause in which the context dies.
Handle Embedding::intern(HandleKind kind, void* record, vm::LoadContext& context) {
  std::unique_lock lock(mutex);
  if (const auto known = interned.find(record); known != interned.end()) return known->second;
  const bool can_unload = context.is_collectible();
  const Handle made =
      handles.add(kind, {can_unload ? context.anchor() : &permanent_anchor, record}, gc::HandleKind::WeakTracking);
  interned.emplace(record, made);
  lock.unlock();
  context.on_unload([this, record, made] {
    const std::lock_guard unloading(mutex);
    if (const auto known = interned.find(record); known != interned.end() && known->second == made)
      interned.erase(known);
    handles.remove(made);
  });
  return made;
}

void Embedding::log(const std::string& message, bool is_fatal) {
  if (const HunchLog write = log_) write(log_data_, is_fatal ? HUNCH_LOG_FATAL : HUNCH_LOG_ERROR, message.c_str());
}

}  // namespace hunch::runtime::api
