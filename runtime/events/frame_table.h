#pragma once

#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <variant>
#include <vector>

#include "jit/codegen/code_origins.h"
#include "runtime/events/method_name.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// Turns the addresses on a stack into the methods that the program would see there, and numbers those.
//
// A trace's reader maps each address to one method, so it could never show an inlined one. Our stacks therefore hold a
// made-up address for each method, and the rundown names them. That also spares it the methods that no stack has, and
// still names those that have been unloaded. Any thread may call.
class FrameTable {
 public:
  static constexpr size_t deepest_stack = 256;  // In frames of machine code. The oldest are left out.

  // A frame with this bit is not a method. It says that the call at the IL offset in its other bits was made because
  // its guesses had missed.
  static constexpr FrameId missed_guess = 1U << 31;

  // No code can lie there.
  static constexpr uint32_t made_up_size_in_bytes = 16;
  static constexpr uint64_t made_up_address(FrameId frame) {
    return (uint64_t{1} << 60) + uint64_t{frame} * made_up_size_in_bytes;
  }

  explicit FrameTable(vm::World& world) : world_(world) {}

  void add_origins(const vm::Code& code, const jit::CodeOrigins& origins);

  // `addresses` are from a loose walk, and their code cannot be freed meanwhile. Both lists have the newest first.
  enum class Misses : bool { Hidden, Shown };
  std::vector<FrameId> resolve(std::span<const uintptr_t> addresses, Misses misses);

  // Of the calling thread, which has left managed code.
  std::vector<FrameId> current_stack();

  // The ids count from 0.
  size_t method_count() const;
  MethodName name_of(FrameId frame) const;

 private:
  struct Origins {
    std::span<const jit::CodeOrigins::Range> ranges;
    std::span<const vm::InlinedMethod> methods;
  };

  std::vector<FrameId> find_frames(const vm::Code& code, uintptr_t address);
  FrameId number(vm::Method* method);

  vm::World& world_;
  mutable std::mutex mutex_;  // Nothing is loaded or named under it.
  std::unordered_map<const vm::Code*, Origins> origins_;
  std::unordered_map<uintptr_t, std::vector<FrameId>> by_address_;  // These two are for what never unloads.
  std::unordered_map<const vm::Method*, FrameId> by_method_;
  std::map<MethodName, FrameId> by_name_;
  std::vector<std::variant<vm::Method*, const MethodName*>> methods_;
};

}  // namespace hunch::runtime
