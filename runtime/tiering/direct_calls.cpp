#include "runtime/tiering/direct_calls.h"

#include <algorithm>

#include "base/memory_reserve.h"
#include "jit/codegen/patchable.h"
#include "runtime/tiering/tuning.h"
#include "vm/code/code_space.h"
#include "vm/types/method.h"

namespace hunch::runtime {

void DirectCalls::add(const vm::Code& code, std::span<const jit::DirectCall> calls) {
  if (calls.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const auto [callee, offset] : calls)
    aim(places_[callee].emplace_back(code.start + offset), callee->entry, code.start);
}

void DirectCalls::note_new_entry(const vm::Method* callee) {
  const MemoryReserveScope cannot_fail;
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(callee);
  if (found == places_.end()) return;
  for (const uint8_t* place : found->second) stale_.emplace_back(place, callee);
  if (stale_.size() >= tuning::max_stale_calls) aim_stale_calls();
}

void DirectCalls::catch_up() {
  const std::lock_guard lock(mutex_);
  aim_stale_calls();
}

void DirectCalls::aim_ahead(const vm::Method* callee, const void* code) {
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(callee);
  if (found == places_.end()) return;
  for (const uint8_t* place : found->second) aim(place, code, nullptr);
}

// In order, so that each huge page is opened for writing once.
void DirectCalls::aim_stale_calls() {
  std::ranges::sort(stale_);
  for (size_t i = 0; i < stale_.size(); i++)
    aim(stale_[i].first, stale_[i].second->entry, i + 1 < stale_.size() ? stale_[i + 1].first : nullptr);
  stale_.clear();
}

void DirectCalls::aim(const uint8_t* place, const void* code, const uint8_t* next_place) const {
  space_.patch(place, jit::aim_call(place, code));
  space_.finish_patching(place, next_place);
}

}  // namespace hunch::runtime
