#pragma once

#include <mutex>

#include "runtime/image/compiled_method.h"
#include "runtime/image/loaded_image.h"
#include "runtime/options/options.h"
#include "runtime/tiering/direct_calls.h"
#include "runtime/tiering/reports.h"

namespace hunch::vm {
class CodeServices;
}

namespace hunch::runtime {

struct SavedWork;

// The rest of a method, from a side exit on.
jit::Unit continuation_of(const vm::SideExit& exit);

// Makes the code for one unit, under the options, and reports it. It installs nothing. Any thread may call.
class UnitCompiler {
 public:
  struct Attempt {
    const void* code = nullptr;  // Null if the compiler gave up.
    bool needs_caller = false;   // It needs the program's resolvers, which only a caller of the method may run.
  };

  UnitCompiler(const Options& options, Reports& reports, const SavedWork& saved, vm::CodeServices& services,
               DirectCalls& direct_calls)
      : options_(options), reports_(reports), saved_(saved), services_(services), direct_calls_(direct_calls) {}

  // With the filters and continuations that must be ready before it runs. Throws a Failure.
  CompiledMethod compile_whole(const jit::Unit& unit);

  // The same, to run. Portable code goes to the cache.
  const void* compile(const jit::Unit& unit);

  // For a first call. Throws only if tier 0 fails too, when the method is at fault.
  const void* compile_or_fall_back(const jit::Unit& unit);

  // For a method that has code to go on with. Throws only what ends the program's call.
  Attempt try_compile(const jit::Unit& unit);

  // Of all the tier-1 code so far that will never be unloaded.
  size_t optimized_size_in_bytes() const { return optimized_size_in_bytes_; }

  // No code if no image has any for the method, which has a state, of that tier or above.
  vm::SavedCode bind_saved(vm::Method* method, vm::Tier least_tier);

 private:
  bool may_patch(const jit::Unit& unit);
  jit::CompileOptions options_for(const jit::Unit& unit);
  jit::Compilation run_jit(const jit::Unit& unit);
  void count(int64_t il_size_in_bytes, std::chrono::nanoseconds time);

  const Options& options_;
  Reports& reports_;
  const SavedWork& saved_;
  vm::CodeServices& services_;
  DirectCalls& direct_calls_;
  std::once_flag has_tried_patching_;
  bool can_patch_ = false;
  std::atomic<uint32_t> copy_count_ = 0;
  std::atomic<size_t> optimized_size_in_bytes_ = 0;
  uint64_t guard_spoiling_counter_ = 0;
};

}  // namespace hunch::runtime
