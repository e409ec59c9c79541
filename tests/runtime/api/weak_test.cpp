#include "tests/runtime/api/host.h"

namespace hunch::testing {
namespace {

class Weak : public Host {
 protected:
  static HunchWeak* weaken(HunchObject* object) {
    HunchWeak* weak = nullptr;
    EXPECT_OK(hunch_new_weak(object, &weak));
    return weak;
  }

  static bool leads_to(HunchWeak* weak, HunchObject* expected) {
    HunchObject* found = nullptr;
    bool is_same = false;
    EXPECT_OK(hunch_retain_weak(weak, &found));
    EXPECT_OK(hunch_is_same_object(found, expected, &is_same));
    EXPECT_OK(hunch_release(found));
    return is_same;
  }
};

TEST_F(Weak, FollowsAnObjectWhileItLives) {
  HunchObject* wolf = make("Game.Wolf");
  HunchWeak* weak = weaken(wolf);
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_TRUE(leads_to(weak, wolf));
  EXPECT_OK(hunch_release(wolf));
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_TRUE(leads_to(weak, nullptr));
  EXPECT_OK(hunch_release_weak(weak));
}

TEST_F(Weak, IsClearedBeforeAFinalizerRuns) {
  HunchObject* object = make("Game.Finalized");
  HunchWeak* weak = weaken(object);
  EXPECT_OK(hunch_release(object));
  EXPECT_OK(hunch_collect_garbage(runtime));
  EXPECT_TRUE(leads_to(weak, nullptr));
}

TEST_F(Weak, HoldsNoContext) {
  HunchObject* objects[] = {make("Game.Wolf"), nullptr};
  EXPECT_OK(hunch_reflect(type("Game.Wolf"), &objects[1]));
  HunchWeak* const weaks[] = {weaken(objects[0]), weaken(objects[1])};
  for (HunchObject* object : objects) EXPECT_OK(hunch_release(object));
  EXPECT_OK(hunch_unload_context(context));
  for (HunchWeak* weak : weaks) EXPECT_TRUE(leads_to(weak, nullptr));
}

TEST_F(Weak, MisuseIsRefused) {
  HunchObject* wolf = make("Game.Wolf");
  HunchWeak* weak = weaken(wolf);
  EXPECT_FAILS(hunch_new_weak(nullptr, &weak), HUNCH_BAD_ARGUMENT, "`object` is NULL");
  EXPECT_FAILS(hunch_retain_weak(weak, nullptr), HUNCH_BAD_ARGUMENT, "`out` is NULL");
  EXPECT_FAILS(hunch_release(reinterpret_cast<HunchObject*>(weak)), HUNCH_BAD_ARGUMENT, "is a weak handle");
  EXPECT_FAILS(hunch_release_weak(reinterpret_cast<HunchWeak*>(wolf)), HUNCH_BAD_ARGUMENT, "is an object");
  EXPECT_OK(hunch_release_weak(nullptr));
  EXPECT_OK(hunch_release_weak(weak));
  EXPECT_FAILS(hunch_release_weak(weak), HUNCH_STALE_HANDLE, "it was released");
  EXPECT_FAILS(hunch_retain_weak(weak, &wolf), HUNCH_STALE_HANDLE, "it was released");
}

}  // namespace
}  // namespace hunch::testing
