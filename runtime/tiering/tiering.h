#pragma once

#include <memory>
#include <mutex>

#include "runtime/image/precompile.h"
#include "runtime/options/options.h"
#include "runtime/tiering/compile_queue.h"
#include "runtime/tiering/early_binder.h"
#include "runtime/tiering/random_invalidator.h"
#include "runtime/tiering/reports.h"
#include "runtime/tiering/sibling_ration.h"
#include "runtime/tiering/startup_meter.h"
#include "runtime/tiering/tier_machine.h"
#include "runtime/tiering/tuning.h"
#include "runtime/tiering/unit_compiler.h"
#include "vm/code/code_services.h"

namespace hunch::runtime {

// Decides when each method is compiled, and in which tier. docs/tiering.md has the whole of it.
//
//   first call --> tier 0 --(warm)--> tier 0 with probes --(hot)--> tier 1
//
// Saved code takes the place of tier 0, and at start-up tier 1 makes code that can be saved.
//
// Cold code pays for no probes, and no method probes for long. A method may never be called again, so a hot loop takes
// the same steps by itself, through on-stack replacement (OSR). This class turns what running code reports into events
// for a TierMachine, and has a UnitCompiler make the code that the new state calls for.
class Tiering final : public vm::CodeProvider {
 public:
  // Sets the world's stubs and `world.code`. CoreLib is not loaded yet.
  Tiering(vm::World& world, const Options& options);
  ~Tiering() override;

  // Opens the images and the cache that the options allow. Call it before any managed code runs.
  void open_images();

  // In place of running anything, compiles the profile's methods into an image. Throws an Error.
  ImageSummary save_image();

  // Commits what the cache has been given. It waits for no compilation.
  void close_cache();

  // Stops compiling in the background, closes the cache, and writes the profile and the statistics if they were asked
  // for.
  void finish();

  // For a debugger that has just attached, or wants more than before. The thread is attached.
  void review_code();

  const void* code_for(vm::Method* method) override;
  void fill_slot(vm::Type* type, uint32_t slot, vm::Method* target) override;
  const void* compile_relay(const vm::TailCallRelay& relay) override;
  const void* make_callback_thunk(const vm::Callback* callback) override;
  void method_is_hot(vm::MethodState& state) override;
  const void* loop_is_hot(vm::MethodState& state, const vm::Code& running, uint32_t il_offset) override;
  const void* leave_loop(vm::MethodState& state, const vm::Code& source, uint32_t il_offset) override;
  bool guess_missed(vm::MissCounter& counter, const void* target) override;
  void assumption_failed(const vm::Code& code) noexcept override;
  void take_side_exit(vm::SideExit& exit) override;
  void restore_profile(vm::Method* method) override;
  void note_unresolved(vm::Method* method) override;
  void retry_unresolved() override;
  void forget_dead_methods() override;
  vm::NativeBinding find_native(vm::Method* method) override;

 private:
  vm::MethodState& state_of(vm::Method* method) const;
  const void* compile_first(vm::Method* method);
  const void* take_saved(vm::MethodState& state, vm::Tier least_tier);
  jit::Unit first_unit(vm::Method* method);
  bool is_starting_up() const;
  bool must_wait_for_probes(const vm::MethodState& state, uint32_t heat);
  void move_up(TierSubject subject, bool probes_next);
  void move_up_at_start(TierSubject subject, bool probes_next, uint32_t heat);
  void install(TierSubject subject, TierEvent event, const void* code);
  void aim_calls_at(const vm::Method* method);
  void request(Job job, TierSubject subject);
  void serve(Job job, TierSubject subject);
  void add_probes(TierSubject subject);
  void request_tier1(TierSubject subject, TierEvent reason);
  void optimize(TierSubject subject);
  bool prepare_loop_exit(vm::MissCounter& counter);
  void request_portable_code(vm::MethodState& state);
  void make_portable_code(vm::MethodState& state);
  void install_portable_code(vm::MethodState& state, const void* code);
  UnitCompiler::Attempt try_compile(TierSubject subject, vm::Tier tier, TierEvent if_aborted);
  bool hides_from_debugger(const void* start) const;
  void start_over(TierSubject subject, vm::Method* method);

  vm::World& world_;
  const Options& options_;
  const bool is_stressed_;
  const tuning::Thresholds thresholds_;
  vm::CodeServices services_{*this};
  Reports reports_;
  const std::unique_ptr<SavedWork> saved_;
  DirectCalls direct_calls_{services_};
  UnitCompiler compiler_;
  TierMachine machine_;
  StartupMeter startup_;
  SiblingRation ration_;
  std::mutex unresolved_mutex_;
  std::vector<vm::Method*> unresolved_;
  // Last, so that their threads stop first.
  std::unique_ptr<EarlyBinder> early_binder_;
  CompileQueue queue_;
  std::optional<RandomInvalidator> invalidator_;
};

}  // namespace hunch::runtime
