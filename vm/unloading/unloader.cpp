#include "vm/unloading/unloader.h"

#include <algorithm>

#include "base/memory_reserve.h"
#include "gc/annex_table.h"
#include "gc/heap.h"
#include "vm/code/code_services.h"
#include "vm/loader/unload_cleanups.h"
#include "vm/loader/world.h"
#include "vm/objects/fields.h"
#include "vm/objects/frozen.h"
#include "vm/objects/thread_statics.h"
#include "vm/threads/suspension.h"
#include "vm/threads/thread_details.h"

namespace hunch::vm {
namespace {

// What a context typically costs outside the heap, so that dead ones bring on a major collection.
size_t typical_size_of(Lifetime lifetime) {
  return lifetime == Lifetime::OfLoadContext ? 256 << 10 : lifetime == Lifetime::OfDynamicAssembly ? 16 << 10 : 4 << 10;
}

// The program may still have the AssemblyLoadContext, which must not lead back here.
void disconnect_managed_object(const LoadContext& context) {
  const auto* handle = reinterpret_cast<const gc::Handle*>(context.managed_handle.load());
  if (handle == nullptr || handle->target == nullptr) return;
  auto* managed = static_cast<Object*>(handle->target);
  Type* base = context.world().find_core_type("System.Runtime.Loader", "AssemblyLoadContext");
  managed->at<LoadContext*>(field_offset(base, "_nativeAssemblyLoadContext")) = nullptr;
}

}  // namespace

Unloader::Postponement::Postponement(Unloader& unloader) : unloader_(unloader) {
  const std::lock_guard lock(unloader_.mutex_);
  unloader_.postponements_.push_back(this);
}

void Unloader::Postponement::narrow_to(const LoadContext& context) {
  const std::lock_guard lock(unloader_.mutex_);
  context_ = &context;
}

Unloader::Postponement::~Postponement() {
  {
    const std::lock_guard lock(unloader_.mutex_);
    std::erase(unloader_.postponements_, this);
  }
  if (!unloader_.has_newly_dead_) return;
  const ManagedScope excludes_collections;
  unloader_.free_dead();
}

// Unlike other frozen objects it is written to: CoreLib keeps its cache of generic methods there.
void Unloader::make_anchor(LoadContext& context) const {
  Type* type = world_.find_core_type("System.Reflection", "LoaderAllocator");
  type->ensure_loaded();
  context.anchor_ = make_frozen_object(context.allocate(type->base_size), type);
  context.add_root(context.anchor_->data(), type->references);
}

LoadContext& Unloader::create_context(Lifetime lifetime, LoadContext* binder) {
  world_.heap->add_memory_pressure(typical_size_of(lifetime));
  auto context = std::make_unique<LoadContext>(world_, lifetime, binder);
  make_anchor(*context);
  const std::lock_guard lock(mutex_);
  return *live_.emplace_back(std::move(context));
}

std::vector<LoadContext*> Unloader::live_contexts() const {
  const std::lock_guard lock(mutex_);
  std::vector<LoadContext*> all;
  all.reserve(live_.size());
  for (const auto& context : live_) all.push_back(context.get());
  return all;
}

LoadContext* Unloader::context_at(const void* address) const {
  return dynamic_cast<LoadContext*>(world_.heap->annexes().find(address));
}

void Unloader::visit_roots(gc::RootVisitor& visitor) const {
  if (visitor.traces_annexes) return;
  for (const auto& context : live_) {
    if (context->is_reached) context->visit_roots(visitor);
  }
}

void Unloader::bury_unreached() {
  const auto unreached = std::ranges::partition(live_, [](const auto& context) { return context->is_reached; });
  if (unreached.empty()) return;
  for (std::unique_ptr<LoadContext>& context : unreached) {
    context->state_ = LoadContext::State::Dead;
    // Their objects are gone, and a running compilation may yet read a readonly static.
    context->roots_.for_each_reference([](Object** slot, const StaticRoot&) { *slot = nullptr; });
    disconnect_managed_object(*context);
    dead_.push_back(std::move(context));
  }
  live_.erase(unreached.begin(), unreached.end());
  world_.suspension->for_each_thread([](Thread& thread) { thread.details().statics->forget_dead(); });
  has_newly_dead_ = true;
}

// A compilation that was running when a context died may have made a live one depend on it. That one keeps its memory.
void Unloader::choose_contexts_to_free() {
  std::vector<LoadContext*> staying;
  staying.reserve(live_.size());
  for (const auto& context : live_) staying.push_back(context.get());
  for (const auto& context : dead_) {
    context->state_ = context->holds == 0 ? LoadContext::State::Freeing : LoadContext::State::Dead;
    if (context->holds != 0) staying.push_back(context.get());
  }
  while (!staying.empty()) {
    const LoadContext* context = staying.back();
    staying.pop_back();
    for (const LoadContext::Dependency* link = context->dependencies_; link != nullptr; link = link->next) {
      if (link->context->state_ != LoadContext::State::Freeing) continue;
      link->context->state_ = LoadContext::State::Dead;
      staying.push_back(link->context);
    }
  }
}

void Unloader::free_dead() {
  if (!has_newly_dead_) return;
  const MemoryReserveScope cannot_stop_halfway;
  const std::lock_guard lock(mutex_);
  if (std::ranges::any_of(postponements_, &Postponement::applies)) return;
  has_newly_dead_ = false;
  choose_contexts_to_free();
  world_.code->provider.forget_dead_methods();
  const auto goes = [](const LoadContext& context) { return context.state_ == LoadContext::State::Freeing; };
  world_.unload_cleanups().run_due(goes);
  std::erase_if(dead_, [&](const auto& context) { return goes(*context); });
}

}  // namespace hunch::vm
