#include "runtime/events/frame_table.h"

#include <algorithm>

#include "vm/code/code_services.h"
#include "vm/frames/loose_walk.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"
#include "vm/types/method.h"

namespace hunch::runtime {

void FrameTable::add_origins(const vm::Code& code, const jit::CodeOrigins& origins) {
  if (origins.ranges.empty()) return;
  vm::LoadContext& context = code.methods[0].method->context();
  const Origins copy{context.copy(origins.ranges), context.copy(origins.methods)};
  if (context.is_collectible()) {
    context.on_unload([this, &code] {
      const std::lock_guard lock(mutex_);
      origins_.erase(&code);
    });
  }
  const std::lock_guard lock(mutex_);
  origins_[&code] = copy;
}

FrameId FrameTable::number(vm::Method* method) {
  if (!method->context().is_collectible()) {
    const std::lock_guard lock(mutex_);
    if (const auto known = by_method_.find(method); known != by_method_.end()) return known->second;
    methods_.emplace_back(method);
    return by_method_[method] = methods_.size() - 1;
  }
  MethodName name = MethodName::of(method);
  const std::lock_guard lock(mutex_);
  if (methods_.size() == methods_.capacity()) methods_.reserve(2 * methods_.size() + 1);  // So that both get it.
  const auto [entry, is_new] = by_name_.try_emplace(std::move(name), methods_.size());
  if (is_new) methods_.emplace_back(&entry->first);
  return entry->second;
}

std::vector<FrameId> FrameTable::find_frames(const vm::Code& code, uintptr_t address) {
  Origins origins{{}, code.methods};
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = origins_.find(&code); known != origins_.end()) origins = known->second;
  }
  const std::optional<vm::Safepoint> safepoint = code.find_safepoint(address);
  uint16_t index = safepoint ? safepoint->method : 0;
  if (!origins.ranges.empty()) {
    const uintptr_t offset = address - 1 - reinterpret_cast<uintptr_t>(code.start);
    index = std::ranges::upper_bound(origins.ranges, offset, {}, &jit::CodeOrigins::Range::code_offset)[-1].method;
  }

  std::vector<FrameId> frames;
  for (uint32_t il_offset = safepoint ? safepoint->il_offset : 0; index != vm::no_index;) {
    const vm::InlinedMethod& inlined = origins.methods[index];
    if (inlined.method == nullptr) {
      frames.push_back(missed_guess | inlined.caller_il_offset);
    } else if (vm::Method* shown = il_offset < vm::forwarding_offset ? inlined.method->shown_as() : nullptr) {
      frames.push_back(number(shown));
    }
    il_offset = inlined.caller_il_offset;
    index = inlined.caller;
  }
  return frames;
}

std::vector<FrameId> FrameTable::resolve(std::span<const uintptr_t> addresses, Misses misses) {
  std::vector<FrameId> stack;
  stack.reserve(2 * addresses.size());
  std::unique_lock lock(mutex_);
  for (const uintptr_t address : addresses) {
    if (const auto known = by_address_.find(address); known != by_address_.end()) {
      stack.insert(stack.end(), known->second.begin(), known->second.end());
    } else if (const vm::Code* code = world_.code->space.find(address)) {
      lock.unlock();
      std::vector<FrameId> frames = find_frames(*code, address);
      stack.insert(stack.end(), frames.begin(), frames.end());
      lock.lock();
      if (!code->methods[0].method->context().is_collectible()) by_address_.emplace(address, std::move(frames));
    }
  }
  if (misses == Misses::Hidden) std::erase_if(stack, [](FrameId frame) { return (frame & missed_guess) != 0; });
  return stack;
}

std::vector<FrameId> FrameTable::current_stack() {
  const vm::Thread* thread = vm::Thread::current_or_null();
  if (thread == nullptr) return {};
  std::vector<uintptr_t> addresses;
  addresses.reserve(32);
  vm::walk_from_exit(*thread, vm::Reach::AnyStack, [&](const vm::Code&, uintptr_t address) {
    addresses.push_back(address);
    return addresses.size() < deepest_stack;
  });
  return resolve(addresses, Misses::Hidden);
}

size_t FrameTable::method_count() const {
  const std::lock_guard lock(mutex_);
  return methods_.size();
}

MethodName FrameTable::name_of(FrameId frame) const {
  std::unique_lock lock(mutex_);
  const auto method = methods_[frame];
  lock.unlock();
  return method.index() == 0 ? MethodName::of(std::get<0>(method)) : *std::get<1>(method);
}

}  // namespace hunch::runtime
