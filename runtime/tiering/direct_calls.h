#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "jit/codegen/generate_code.h"

namespace hunch::vm {
class CodeServices;
class LoadContext;
}  // namespace hunch::vm

namespace hunch::runtime {

// Keeps each vtable slot in use, and each direct call of tier 1, aimed at what its callee's entry word holds.
//
// A call through that word is as quick in a small program. In a large one the word and the branch's prediction have
// both left the caches, and the processor waits for the first before it can fetch the callee.
//
// A thread may take an old target for a moment longer, as it may have read an old entry word. Any thread may call.
class DirectCalls {
 public:
  using Slot = std::atomic<const void*>;

  explicit DirectCalls(const vm::CodeServices& code) : code_(code) {}

  // Before the code can run.
  void add(const vm::Code& code, std::span<const jit::DirectCall> calls);
  // The slot is forgotten when `owner` unloads.
  void add(Slot& slot, vm::LoadContext& owner, const vm::Method* callee);

  // After the method's entry word has changed. Its direct calls wait for `catch_up`, or until many do. Neither can
  // fail.
  void note_new_entry(const vm::Method* callee);
  void catch_up();

  // Aims the method's calls at code that is about to become its entry.
  void aim_ahead(const vm::Method* callee, const void* code);

 private:
  struct Callers {
    std::vector<const uint8_t*> places;
    std::vector<Slot*> slots;
  };

  void aim(Slot& slot, const void* code) const;
  void forget(const Slot* slot, const vm::Method* callee);
  void aim(const uint8_t* place, const void* code, const uint8_t* next_place) const;
  void aim_stale_calls();

  const vm::CodeServices& code_;
  std::mutex mutex_;
  std::unordered_map<const vm::Method*, Callers> callers_;
  std::vector<std::pair<const uint8_t*, const vm::Method*>> stale_;
};

}  // namespace hunch::runtime
