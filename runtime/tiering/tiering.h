#pragma once

#include <memory>
#include <mutex>

#include "jit/compiler.h"
#include "runtime/image/precompile.h"
#include "runtime/options/options.h"
#include "runtime/tiering/compile_queue.h"
#include "runtime/tiering/reports.h"
#include "runtime/tiering/startup_meter.h"
#include "vm/code/code_services.h"

namespace hunch::runtime {

class LoadedImage;
class LoadedProfile;
class ProfileSaver;

// Decides when each method is compiled, and in which tier.
//
//   first call --> baseline --(warm)--> probing --(hot)--> optimised
//
// Cold code pays for no probes, and no method probes for long. A method may never be called again, so a
// hot loop takes the same steps by itself: it gets code of its own and moves into it. Tier 1 compiles in the
// background. Changing tier is one store to the method's entry cell. A method whose guesses go stale, or
// whose side exits are taken, is optimised again, a few times at most. A method that a later tier cannot compile
// keeps the code that it has. One that a saved profile knows to be hot goes from warm straight to tier 1.
// An image's code takes the place of the baseline.
class Tiering final : public vm::CodeProvider {
 public:
  // Sets `world.compile_stub` and `world.code`. CoreLib is not loaded yet.
  Tiering(vm::World& world, const Options& options);
  ~Tiering() override;

  // Opens the image that the options name, if they allow one. Call it before any managed code runs.
  void open_image();

  // In place of running anything, compiles the profile's methods into an image. Throws an Error.
  ImageSummary save_image();

  // Stops compiling in the background, and writes the profile and the statistics if they were asked for.
  void finish();

  const void* code_for(vm::Method* method) override;
  const void* compile_relay(const vm::TailCallRelay& relay) override;
  const void* make_callback_thunk(const vm::Callback* callback) override;
  void method_is_hot(vm::MethodState& state) override;
  const void* loop_is_hot(vm::MethodState& state, const vm::Code& running, uint32_t il_offset) override;
  void guess_missed(vm::MissCounter& counter, const void* target) override;
  void take_side_exit(vm::SideExit& exit) override;
  void restore_profile(vm::Method* method) override;
  void note_unresolved(vm::Method* method) override;
  void retry_unresolved() override;
  void forget_dead_methods() override;
  vm::NativeBinding find_native(vm::Method* method) override;

 private:
  struct Thresholds {
    int32_t calls_until_warm;
    int32_t calls_until_hot;
    int32_t iterations_until_warm;
    int32_t iterations_until_hot;
  };

  vm::MethodState& state_of(vm::Method* method) const;
  bool was_saved_as(vm::Method* method, uint8_t heat);
  jit::Unit first_unit(vm::Method* method);
  jit::Compilation run_compiler(const jit::Unit& unit);
  const void* compile(const jit::Unit& unit);
  void compile_filters(const vm::Code& code);
  const void* bind_from_image(vm::Method* method);
  const void* compile_first(vm::Method* method);
  const void* try_compile(const jit::Unit& unit, std::atomic<bool>* is_handed_back = nullptr);
  void add_probes(vm::MethodState& state);
  bool must_wait(uint32_t heat, uint32_t heat_at_startup) const;
  void request(const CompileRequest& request);
  void optimize(const CompileRequest& request);

  vm::World& world_;
  const Options& options_;
  const bool is_stressed_;
  const Thresholds thresholds_;
  vm::CodeServices services_{*this};
  Reports reports_;
  std::unique_ptr<LoadedProfile> loaded_profile_;
  std::unique_ptr<LoadedImage> image_;
  std::unique_ptr<ProfileSaver> profile_saver_;
  StartupMeter startup_;
  uint64_t guard_spoiling_counter_ = 0;
  std::mutex loop_entries_mutex_;
  std::mutex unresolved_mutex_;
  std::vector<vm::Method*> unresolved_;
  CompileQueue queue_;  // Last, so that its thread stops first.
};

}  // namespace hunch::runtime
