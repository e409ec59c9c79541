#include <gtest/gtest.h>

#include "tests/gc/mock_vm.h"

namespace hunch::gc {
namespace {

int64_t value_of(const void* node) { return static_cast<const Node*>(node)->value; }

// Each test runs for young objects under a minor collection and for old ones under each kind of major.
class WeakReferences : public ::testing::TestWithParam<Collection> {
 protected:
  // The node is held until `collect`.
  Node*& doomed(int64_t value) { return *doomed_.emplace_back(&vm.root(vm.new_node(value))); }

  void collect() {
    if (GetParam() != Collection::Minor) vm.major();
    for (Node** root : doomed_) *root = nullptr;
    vm.heap.collect(GetParam());
  }

  MockVm vm;

 private:
  std::vector<Node**> doomed_;
};

INSTANTIATE_TEST_SUITE_P(EachCollection, WeakReferences,
                         ::testing::Values(Collection::Minor, Collection::Major, Collection::Compacting));

TEST_P(WeakReferences, AWeakHandleFollowsTheLivingAndForgetsTheDead) {
  const Handle* dead = vm.heap.new_handle(HandleKind::Weak, doomed(1));
  const Handle* strong = vm.heap.new_handle(HandleKind::Strong, vm.new_node(2));
  const Handle* alive = vm.heap.new_handle(HandleKind::Weak, strong->target);
  collect();
  EXPECT_EQ(dead->target, nullptr);
  EXPECT_EQ(alive->target, strong->target);
  EXPECT_EQ(value_of(alive->target), 2);
}

TEST_P(WeakReferences, AFreedHandleKeepsNothingAlive) {
  Handle* strong = vm.heap.new_handle(HandleKind::Strong, doomed(1));
  const Handle* weak = vm.heap.new_handle(HandleKind::Weak, strong->target);
  vm.heap.free_handle(strong);
  collect();
  EXPECT_EQ(weak->target, nullptr);
}

TEST_P(WeakReferences, AnOldHandleFollowsAYoungObjectThatIsStoredInIt) {
  Handle* handle = vm.heap.new_handle(HandleKind::Strong, nullptr);
  vm.minor();
  handle->set_target(vm.new_node(3));
  for (int round = 0; round < 3; ++round) {
    vm.heap.collect(GetParam());
    EXPECT_GT(vm.heap.generation_of(handle->target), 0);
    for (int i = 0; i < 10'000; ++i) vm.new_node(-1);
    ASSERT_EQ(value_of(handle->target), 3);
  }
}

TEST_P(WeakReferences, TheCollectorFreesTheHandleOfADeadOwner) {
  Handle* handle = vm.heap.new_handle(HandleKind::WeakTracking, vm.root(vm.new_node()));
  vm.heap.register_finalizer(doomed(reinterpret_cast<int64_t>(handle) | 1), Finalization::FreeHandle);
  collect();
  EXPECT_EQ(vm.heap.next_to_finalize(), nullptr);
  EXPECT_EQ(vm.heap.new_handle(HandleKind::Weak, nullptr), handle);
  EXPECT_NE(vm.heap.new_handle(HandleKind::Weak, nullptr), nullptr);
}

TEST_P(WeakReferences, FinalizationResurrectsForTrackingHandlesOnly) {
  Node* node = doomed(1);
  node->left = vm.new_node(2);
  vm.heap.register_finalizer(node, Finalization::Ordinary);
  const Handle* weak = vm.heap.new_handle(HandleKind::Weak, node);
  const Handle* tracking = vm.heap.new_handle(HandleKind::WeakTracking, node);
  collect();
  vm.compact();
  EXPECT_EQ(vm.finalizer_notices, 1);
  EXPECT_EQ(weak->target, nullptr);
  auto* finalized = static_cast<Node*>(vm.heap.next_to_finalize());
  ASSERT_EQ(finalized, tracking->target);
  EXPECT_EQ(finalized->left->value, 2);

  vm.major();
  EXPECT_EQ(tracking->target, nullptr);
  EXPECT_EQ(vm.heap.next_to_finalize(), nullptr);
}

TEST_P(WeakReferences, CriticalFinalizersComeLastAndSuppressedOnesNever) {
  Node* critical = doomed(1);
  Node* ordinary = doomed(2);
  Node* suppressed = doomed(3);
  ordinary->left = critical;
  reinterpret_cast<uint32_t*>(suppressed)[-2] = finalizer_suppressed_bit;
  for (Node* node : {critical, ordinary, suppressed})
    vm.heap.register_finalizer(node, node == critical ? Finalization::Critical : Finalization::Ordinary);
  collect();
  EXPECT_EQ(value_of(vm.heap.next_to_finalize()), 2);
  EXPECT_EQ(value_of(vm.heap.next_to_finalize()), 1);
  EXPECT_EQ(vm.heap.next_to_finalize(), nullptr);
}

TEST_P(WeakReferences, ALiveKeyKeepsAWholeChainOfDependents) {
  Node* key = vm.new_node(0);
  const Handle* last = vm.heap.new_handle(HandleKind::Weak, key);
  for (int i = 1; i <= 10; ++i) {
    Node* earlier = vm.new_node(i);
    vm.heap.new_handle(HandleKind::Dependent, earlier, key);
    key = earlier;
  }
  vm.root(key);
  collect();
  ASSERT_NE(last->target, nullptr);
  EXPECT_EQ(value_of(last->target), 0);
}

TEST_P(WeakReferences, ADependentDoesNotKeepItsOwnKey) {
  Node* key = doomed(1);
  Node* value = vm.new_node(2);
  value->left = key;
  const Handle* handle = vm.heap.new_handle(HandleKind::Dependent, key, value);
  collect();
  EXPECT_EQ(handle->target, nullptr);
  EXPECT_EQ(handle->dependent, nullptr);
}

TEST(MinorCollection, AnOldKeyKeepsAYoungDependent) {
  MockVm vm;
  Node*& key = vm.root(vm.new_node(1));
  vm.major();
  const Handle* handle = vm.heap.new_handle(HandleKind::Dependent, key, vm.new_node(2));
  vm.minor();
  EXPECT_EQ(vm.heap.generation_of(handle->dependent), 1);
  EXPECT_EQ(value_of(handle->dependent), 2);
}

}  // namespace
}  // namespace hunch::gc
