#include "runtime/tiering/direct_calls.h"

#include <algorithm>

#include "base/memory_reserve.h"
#include "jit/codegen/patchable.h"
#include "runtime/tiering/tuning.h"
#include "vm/code/code_services.h"
#include "vm/loader/load_context.h"
#include "vm/threads/unseen_order.h"
#include "vm/types/method.h"

namespace hunch::runtime {

void DirectCalls::add(const vm::Code& code, std::span<const jit::DirectCall> calls) {
  if (calls.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const auto [callee, offset] : calls)
    aim(callers_[callee].places.emplace_back(code.start + offset), callee->entry, code.start);
}

void DirectCalls::add(Slot& slot, vm::LoadContext& owner, const vm::Method* callee) {
  if (owner.is_collectible()) owner.on_unload([this, &slot, callee] { forget(&slot, callee); });
  const std::lock_guard lock(mutex_);
  callers_[callee].slots.push_back(&slot);
  aim(slot, callee->entry);
}

void DirectCalls::forget(const Slot* slot, const vm::Method* callee) {
  const std::lock_guard lock(mutex_);
  const auto found = callers_.find(callee);
  if (found == callers_.end()) return;
  std::erase(found->second.slots, slot);
  if (found->second.slots.empty() && found->second.places.empty()) callers_.erase(found);
}

void DirectCalls::note_new_entry(const vm::Method* callee) {
  const MemoryReserveScope cannot_fail;
  const std::lock_guard lock(mutex_);
  const auto found = callers_.find(callee);
  if (found == callers_.end()) return;
  for (Slot* slot : found->second.slots) aim(*slot, callee->entry);
  for (const uint8_t* place : found->second.places) stale_.emplace_back(place, callee);
  if (stale_.size() >= tuning::max_stale_calls) aim_stale_calls();
}

void DirectCalls::catch_up() {
  const std::lock_guard lock(mutex_);
  aim_stale_calls();
}

void DirectCalls::aim_ahead(const vm::Method* callee, const void* code) {
  const std::lock_guard lock(mutex_);
  const auto found = callers_.find(callee);
  if (found == callers_.end()) return;
  for (Slot* slot : found->second.slots) aim(*slot, code);
  for (const uint8_t* place : found->second.places) aim(place, code, nullptr);
}

// In order, so that each huge page is opened for writing once.
void DirectCalls::aim_stale_calls() {
  std::ranges::sort(stale_);
  for (size_t i = 0; i < stale_.size(); i++)
    aim(stale_[i].first, stale_[i].second->entry, i + 1 < stale_.size() ? stale_[i + 1].first : nullptr);
  stale_.clear();
}

// A virtual call does not pass its target, which the compiling stub needs.
void DirectCalls::aim(Slot& slot, const void* code) const {
  vm::go_to_managed_code();
  slot.store(code == code_.stubs.compile ? code_.stubs.resolve : code, std::memory_order_release);
}

void DirectCalls::aim(const uint8_t* place, const void* code, const uint8_t* next_place) const {
  code_.space.patch(place, jit::aim_call(place, code));
  code_.space.finish_patching(place, next_place);
}

}  // namespace hunch::runtime
