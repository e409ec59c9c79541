// A compilation after the first may fail, and the program carries on with the code that it has.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <deque>

#include "base/arena.h"
#include "tests/runtime/started_runtime.h"
#include "tests/support/corerun.h"
#include "tests/support/paths.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/loader/world.h"
#include "vm/profile/method_state.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime {
namespace {

using ::testing::HasSubstr;

const std::string& program() {
  static const std::string path = testing::compiled_assembly("tests/runtime/tiering/giving_up.cs");
  return path;
}

// While it lives, the compiler can get no scratch memory.
class Famine {
 public:
  Famine() {
    for (int i = 0; i < 32; i++) hoard_.emplace_back().allocate(1);
    getrlimit(RLIMIT_AS, &usual_);
    const rlimit none{0, usual_.rlim_max};
    setrlimit(RLIMIT_AS, &none);
  }
  Famine(const Famine&) = delete;
  Famine& operator=(const Famine&) = delete;
  ~Famine() { setrlimit(RLIMIT_AS, &usual_); }

 private:
  std::deque<Arena> hoard_;
  rlimit usual_{};
};

class GivingUp : public ::testing::Test {
 protected:
  vm::Method* method(std::string_view name) const { return runtime.type("Methods")->find_method(name); }

  vm::Tier tier_of(const vm::Method* method) const {
    return runtime->world().code->space.find(reinterpret_cast<uintptr_t>(method->entry.load()))->tier;
  }

  void call_until(vm::Method* method, vm::Tier tier) const {
    for (int i = 0; i < 100 && (i == 0 || tier_of(method) != tier); i++) vm::call<int32_t>(method, 1);
    ASSERT_EQ(tier_of(method), tier);
  }

  void starve_next_tier(const vm::Method* method) const {
    const Famine famine;
    runtime->world().code->provider.method_is_hot(*method->state.load());
  }

  std::string statistics() const {
    ::testing::internal::CaptureStderr();
    runtime->finish();
    return ::testing::internal::GetCapturedStderr();
  }

  StartedRuntime runtime{program(), {.stats = true, .stress_tiering = true}};
  vm::ManagedScope managed;
};

TEST_F(GivingUp, OnProbesOrOnTier1LeavesTheMethodInTier0) {
  vm::Method* first = method("Triple");
  vm::Method* second = method("Rare");
  call_until(first, vm::Tier::Baseline);
  call_until(second, vm::Tier::Probing);
  starve_next_tier(first);
  starve_next_tier(second);
  for (int32_t i = 0; i < 20; i++) EXPECT_EQ(vm::call<int32_t>(first, i) + vm::call<int32_t>(second, i), 4 * i + 1);
  EXPECT_EQ(tier_of(first), vm::Tier::Baseline);
  EXPECT_EQ(tier_of(second), vm::Tier::Probing);
  EXPECT_EQ(first->state.load()->status.load().state, vm::TierState::WithoutProbes);
  EXPECT_EQ(second->state.load()->status.load().state, vm::TierState::WithoutTier1);
  EXPECT_THAT(statistics(), HasSubstr("tier-1 failures: 2\n  Methods.Triple, tier 0 with probes: out of memory\n"
                                      "  Methods.Rare, tier 1: out of memory\n"));
}

TEST_F(GivingUp, OnAContinuationFailsOnlyThatCall) {
  vm::Method* rare = method("Rare");
  call_until(rare, vm::Tier::Optimized);
  // The exception's own code must be there already.
  for (int i = 0; i < 20; i++) vm::create_exception({vm::FailureKind::OutOfMemory, "warming up"});
  {
    const Famine famine;
    EXPECT_THROW(vm::call<int32_t>(rare, -5), vm::PendingException);
  }
  EXPECT_EQ(vm::take_pending_exception()->type->name(), "OutOfMemoryException");
  EXPECT_EQ(vm::call<int32_t>(rare, -5), 6);
  EXPECT_THAT(statistics(), ::testing::ContainsRegex("failures: 1\n  Methods.Rare, tier 1, .*continuation at"));
}

TEST_F(GivingUp, IsFatalWhereTestsAskForThat) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  vm::Method* triple = method("Triple");
  call_until(triple, vm::Tier::Probing);
  EXPECT_DEATH((setenv("HUNCH_REQUIRE_TIER1", "1", 1), starve_next_tier(triple)), "gave up on Methods.Triple, tier 1");
}

// As when other threads use up the counter while one compiles the probes.
TEST_F(GivingUp, Tier1WaitsForTheProbes) {
  vm::Method* triple = method("Triple");
  call_until(triple, vm::Tier::Baseline);
  vm::MethodState& state = *triple->state.load();
  state.status = {vm::TierState::AddingProbes};
  for (int i = 0; i < 20; i++) vm::call<int32_t>(triple, 1);
  EXPECT_EQ(state.status.load().state, vm::TierState::AddingProbes);
}

TEST(HandingBack, OptimisesAMethodThatNeedsAResolver) {
  const testing::Outcome outcome = testing::run_corerun({"--disasm=Caller.Hot", program()});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, HasSubstr("; Caller.Hot, tier 1"));
}

}  // namespace
}  // namespace hunch::runtime
