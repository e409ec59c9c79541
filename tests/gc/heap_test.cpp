#include "gc/heap.h"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "tests/gc/mock_vm.h"

namespace hunch::gc {
namespace {

constexpr size_t megabyte = 1 << 20;

TEST(Heap, AnObjectAgesInTheNurseryAndIsThenPromoted) {
  MockVm vm;
  Node*& node = vm.root(vm.new_node(7));
  for (const int generation : {0, 1, 2, 2}) {
    EXPECT_EQ(vm.heap.generation_of(node), generation);
    EXPECT_EQ(node->value, 7);
    vm.minor();
  }
}

TEST(Heap, AMajorCollectionAgesAnObjectOnce) {
  MockVm vm;
  Node*& node = vm.root(vm.new_node(7));
  vm.major();
  EXPECT_EQ(vm.heap.generation_of(node), 1);
  vm.compact();
  EXPECT_EQ(vm.heap.generation_of(node), 2);
}

TEST(Heap, AMajorCollectionFreesACycleOfYoungAndOldObjects) {
  MockVm vm;
  Node*& old = vm.root(vm.new_node());
  vm.promote();
  Node* young = vm.new_node();
  young->left = old;
  vm.store(old->left, young);
  const Handle* handles[] = {vm.heap.new_handle(HandleKind::Weak, old), vm.heap.new_handle(HandleKind::Weak, young)};
  old = nullptr;
  vm.major();
  for (const Handle* handle : handles) EXPECT_EQ(handle->target, nullptr);
}

TEST(Heap, CollectingFreshObjectsSparesAgedOnesAndWhatTheyHold) {
  MockVm vm({.nursery_in_bytes = megabyte});
  Node*& aged = vm.root(vm.new_node(1));
  vm.minor();
  const Handle* weak = vm.heap.new_handle(HandleKind::Weak, aged);
  aged->left = vm.new_node(2);
  const Node* address = std::exchange(aged, nullptr);
  vm.heap.collect(Collection::Fresh);
  for (int i = 0; i < 10'000; ++i) vm.new_node(-1);
  ASSERT_EQ(weak->target, address);
  EXPECT_EQ(address->left->value, 2);
  vm.minor();
  EXPECT_EQ(weak->target, nullptr);
}

TEST(Heap, SharingCyclesAndHeadersSurviveEveryKindOfCollection) {
  MockVm vm;
  Node*& a = vm.root(vm.new_node(1));
  Node* b = vm.new_node(2);
  a->left = a->right = b;
  b->left = a;
  reinterpret_cast<uint64_t*>(a)[-1] = 0xABCDEF0012345670;
  for (const Collection collection : {Collection::Minor, Collection::Major, Collection::Compacting}) {
    vm.heap.collect(collection);
    EXPECT_EQ(a->left, a->right);
    EXPECT_EQ(a->left->left, a);
    EXPECT_EQ(a->left->value, 2);
    EXPECT_EQ(reinterpret_cast<uint64_t*>(a)[-1], 0xABCDEF0012345670);
  }
}

TEST(Heap, ReusedMemoryIsZeroed) {
  MockVm vm({.nursery_in_bytes = megabyte});
  for (const size_t length : {100, 20'000, 3'000'000}) {
    for (size_t allocated = 0; allocated < 100 * length + 3 * megabyte; allocated += length) {
      uint8_t* bytes = vm.new_bytes(length)->elements();
      ASSERT_EQ(bytes[0] | bytes[length / 2] | bytes[length - 1], 0);
      bytes[0] = bytes[length / 2] = bytes[length - 1] = 0xFF;
    }
  }
  EXPECT_GT(vm.heap.statistics().major_collections, 0);
}

TEST(Heap, CardsKeepYoungObjectsThatOnlyOldOnesReach) {
  MockVm vm;
  auto*& small = vm.root(vm.new_entries(1000));
  auto*& large = vm.root(vm.new_nodes(100'000));
  vm.promote();
  for (int i = 0; i < 1000; i += 21) vm.store(small->elements()[i].node, vm.new_node(i));
  vm.store(large->elements()[99'999], vm.new_node(-1));
  // The second collection needs the cards that the first left dirty.
  for (int round = 0; round < 3; ++round) {
    vm.minor();
    for (int i = 0; i < 2000; ++i) vm.new_node(-2);
    for (int i = 0; i < 1000; i += 21) ASSERT_EQ(small->elements()[i].node->value, i);
    ASSERT_EQ(large->elements()[99'999]->value, -1);
  }
}

TEST(Heap, ReferencesOutsideTheHeapAreLeftAlone) {
  MockVm vm({.stress = true});
  Node frozen{};
  Node*& node = vm.root(vm.new_node());
  node->left = vm.root(&frozen);
  const Handle* weak = vm.heap.new_handle(HandleKind::Weak, &frozen);
  vm.minor();
  vm.compact();
  EXPECT_EQ(node->left, &frozen);
  EXPECT_EQ(weak->target, &frozen);
  EXPECT_EQ(vm.heap.generation_of(&frozen), -1);
}

TEST(Heap, AByrefKeepsItsObjectAndFollowsIt) {
  MockVm vm;
  Node*& garbage = vm.root(vm.new_node());
  int64_t*& value = vm.byref(&vm.new_node(42)->value);
  vm.minor();
  vm.minor();
  const int64_t* promoted = value;
  garbage = nullptr;
  vm.compact();
  EXPECT_NE(value, promoted);
  EXPECT_EQ(*value, 42);
}

TEST(Heap, AByrefJustPastAnArrayBelongsToThatArray) {
  for (const size_t length : {size_t{16}, large_object_size}) {
    MockVm vm;
    vm.new_node();
    Vector<uint8_t>* bytes = vm.new_bytes(length);
    bytes->elements()[length - 1] = 9;
    uint8_t*& end = vm.byref(bytes->elements() + length);
    const Handle* neighbour = vm.heap.new_handle(HandleKind::Weak, vm.new_node());
    const Handle* array = vm.heap.new_handle(HandleKind::Weak, bytes);
    vm.minor();
    vm.compact();
    EXPECT_EQ(neighbour->target, nullptr);
    ASSERT_NE(array->target, nullptr);
    EXPECT_EQ(end, static_cast<Vector<uint8_t>*>(array->target)->elements() + length);
    EXPECT_EQ(end[-1], 9);
  }
}

TEST(Heap, ByrefsToNoObjectAreLeftAlone) {
  MockVm vm;
  vm.root(vm.new_node());
  const Barrier& ranges = vm.heap.barrier();
  for (const uintptr_t address :
       {uintptr_t{1}, ranges.young_start, ranges.young_start + 4096, ranges.young_start + ranges.young_size,
        ranges.old_start, ranges.old_start + 4096, ranges.old_start + ranges.old_size - 8}) {
    char*& byref = vm.byref(reinterpret_cast<char*>(address));
    vm.pin(byref);
    vm.compact();
    EXPECT_EQ(reinterpret_cast<uintptr_t>(byref), address);
  }
}

TEST(Heap, APinnedYoungObjectStaysWhileItsChildrenMove) {
  MockVm vm({.nursery_in_bytes = megabyte});
  Node* const address = vm.new_node(1);
  Node*& node = vm.root(address);
  int64_t*& pin = vm.pin(&node->value);
  node->left = vm.new_node(2);
  for (int i = 0; i < 200'000; ++i) vm.new_node(-1);
  vm.compact();
  EXPECT_EQ(node, address);
  EXPECT_EQ(node->value, 1);
  EXPECT_EQ(node->left->value, 2);
  EXPECT_EQ(vm.heap.generation_of(node->left), 2);

  pin = nullptr;
  vm.minor();
  EXPECT_NE(node, address);
}

TEST(Heap, RoomAroundPinnedObjectsIsReused) {
  MockVm vm;
  uintptr_t highest = 0;
  for (int round = 0; round < 500; ++round) {
    highest = std::max(highest, reinterpret_cast<uintptr_t>(vm.pin(vm.new_node())));
    vm.minor();
  }
  EXPECT_LT(highest - vm.heap.barrier().young_start, megabyte);
}

TEST(Heap, ManyPinnedBuffersAreLeftToMajorCollections) {
  constexpr int count = 20'000;
  MockVm vm;
  auto*& holder = vm.root(vm.new_nodes(count));
  std::vector<Handle*> pins;
  for (int i = 0; i < count; ++i) {
    auto* bytes = vm.new_bytes(64);
    *bytes->elements() = static_cast<uint8_t>(i);
    pins.push_back(vm.heap.new_handle(HandleKind::Pinned, bytes));
    vm.store(holder->elements()[i], i % 2 == 0 ? reinterpret_cast<Node*>(bytes) : nullptr);
  }
  vm.promote();
  EXPECT_LT(vm.heap.last_collection(RecordKind::Minor).pinned_objects, count / 10);

  const void* address = pins[0]->target;
  const Handle* dropped = vm.heap.new_handle(HandleKind::Weak, pins[1]->target);
  for (Handle* pin : pins) vm.heap.free_handle(pin);
  vm.heap.collect(Collection::Concurrent);
  vm.finish_work();
  EXPECT_EQ(dropped->target, nullptr);
  EXPECT_EQ(holder->elements()[0], address);

  vm.compact();
  EXPECT_NE(holder->elements()[0], address);
  for (int i = 0; i < 200'000; ++i) vm.new_node(-1);
  for (int i = 0; i < count; i += 2)
    ASSERT_EQ(*reinterpret_cast<Vector<uint8_t>*>(holder->elements()[i])->elements(), static_cast<uint8_t>(i));
}

TEST(Heap, CompactionSlidesObjectsAroundAPinnedOne) {
  MockVm vm;
  auto*& garbage = vm.root(vm.new_bytes(40'000));
  Node*& pinned = vm.root(vm.new_node(1));
  auto*& more_garbage = vm.root(vm.new_bytes(40'000));
  Node*& movable = vm.root(vm.new_node(2));
  vm.promote();
  const Node* pinned_address = vm.pin(pinned);
  const Node* movable_address = movable;
  garbage = more_garbage = nullptr;
  vm.compact();
  EXPECT_EQ(pinned, pinned_address);
  EXPECT_NE(movable, movable_address);
  EXPECT_EQ(pinned->value + movable->value, 3);
}

TEST(Heap, AnObjectAllocatedPinnedNeverMoves) {
  MockVm vm;
  vm.new_bytes(16, Placement::Pinned);
  auto* const address = vm.new_bytes(16, Placement::Pinned);
  auto*& bytes = vm.root(address);
  vm.compact();
  EXPECT_EQ(bytes, address);
}

TEST(Heap, LargeObjectsAreCompactedOnlyOnRequest) {
  MockVm vm;
  auto*& garbage = vm.root(vm.new_bytes(300'000));
  auto*& moving = vm.root(vm.new_nodes(20'000));
  const auto* pinned = vm.pin(vm.new_bytes(100'000));
  vm.store(moving->elements()[19'999], vm.new_node(4));
  Node**& byref = vm.byref(moving->elements() + 19'999);
  const auto* address = moving;
  garbage = nullptr;
  vm.compact();
  ASSERT_EQ(moving, address);

  vm.store(moving->elements()[0], vm.new_node(5));
  vm.heap.set_compacts_large_once(true);
  vm.major();
  EXPECT_FALSE(vm.heap.compacts_large_once());
  EXPECT_LT(moving, address);
  EXPECT_EQ(byref, moving->elements() + 19'999);
  vm.promote();
  EXPECT_EQ(moving->elements()[0]->value * 10 + (*byref)->value, 54);
  EXPECT_EQ(pinned->length, 100'000);
}

TEST(Heap, ItsLimitCanBeRaisedAndLoweredToWhatIsInUse) {
  MockVm vm({.limit_in_bytes = 8 * megabyte});
  ASSERT_TRUE(vm.heap.set_limit(64 * megabyte));
  ASSERT_NE(vm.root(vm.new_bytes(20 * megabyte)), nullptr);
  EXPECT_FALSE(vm.heap.set_limit(16 * megabyte));
  EXPECT_TRUE(vm.heap.set_limit(32 * megabyte));
  EXPECT_EQ(vm.new_bytes(20 * megabyte), nullptr);
}

TEST(Heap, RefusesWhatExceedsItsLimitAndRecovers) {
  MockVm vm({.limit_in_bytes = 8 * megabyte});
  EXPECT_EQ(vm.new_bytes(9 * megabyte), nullptr);

  Node*& list = vm.root<Node>(nullptr);
  size_t count = 0;
  for (Node* node = vm.new_node(); node != nullptr; node = vm.new_node(), ++count)
    node->left = std::exchange(list, node);
  EXPECT_NEAR(count * (sizeof(Node) + header_size), 8 * megabyte, 2 * megabyte);

  list = nullptr;
  EXPECT_NE(vm.new_bytes(6 * megabyte), nullptr);
}

TEST(Heap, CountsAllocatedBytesExactly) {
  MockVm vm({.nursery_in_bytes = megabyte});
  for (int i = 0; i < 100'000; ++i) vm.new_node();
  vm.new_bytes(20'000);
  vm.new_bytes(200'000);
  const size_t expected = 100'000 * 40 + 20'024 + 200'024;
  EXPECT_EQ(vm.buffer.allocated_bytes(), expected);
  EXPECT_EQ(vm.heap.count_allocated_bytes(), expected);
}

TEST(Heap, PromotionFillsTheGapsBetweenLivingObjects) {
  constexpr int count = 30'000;
  MockVm vm({.workers = 1});
  Node** nodes = vm.old_nodes(count)->elements();
  const Node* highest = *std::max_element(nodes, nodes + count);
  for (int i = 0; i < count; i += 3) nodes[i] = nullptr;
  vm.major();
  for (int i = 0; i < count - 300; i += 3) vm.store(nodes[i], vm.new_node(-i));
  vm.promote();
  EXPECT_EQ(vm.heap.statistics().compactions, 0);
  for (int i = 0; i < count - 300; ++i) {
    ASSERT_EQ(nodes[i]->value, i % 3 == 0 ? -i : i);
    ASSERT_LE(nodes[i], highest);
  }
}

TEST(Heap, GapsThatNothingFitsAreCompactedAway) {
  constexpr int count = 1'200'000;
  MockVm vm;
  Node** nodes = vm.old_nodes(count)->elements();
  for (int i = 0; i < count; i += 3) nodes[i] = nullptr;
  vm.major();
  ASSERT_EQ(vm.heap.statistics().compactions, 0);
  for (int i = 0; i < 2000; ++i) vm.root(vm.new_bytes(8000));
  vm.promote();
  vm.major();
  EXPECT_EQ(vm.heap.statistics().compactions, 1);
  EXPECT_EQ(nodes[count - 1]->value, count - 1);
}

TEST(Heap, ANumberThatLooksYoungOnADirtyCardIsLeftAlone) {
  MockVm vm;
  Node*& old = vm.root(vm.new_node());
  vm.promote();
  Node* young = vm.new_node(5);
  const int64_t number = old->value = reinterpret_cast<int64_t>(young);
  vm.store(old->left, young);
  vm.minor();
  EXPECT_EQ(old->value, number);
  EXPECT_NE(old->left, young);
  EXPECT_EQ(old->left->value, 5);
}

// Teaches the heap that large objects die young.
void churn_large_objects(MockVm& vm) {
  while (vm.heap.statistics().major_collections == 0) vm.new_bytes(200'000);
}

TEST(Heap, TemporaryLargeObjectsStopBringingOnMajorCollections) {
  MockVm vm;
  churn_large_objects(vm);
  auto*& kept = vm.root(vm.new_nodes(50'000));
  ASSERT_TRUE(vm.heap.barrier().is_young(kept));
  EXPECT_EQ(vm.heap.generation_of(kept), 2);
  vm.store(kept->elements()[49'999], vm.new_node(6));
  for (int i = 0; i < 500; ++i) vm.new_bytes(90'000 + 1000 * i);
  EXPECT_EQ(vm.heap.statistics().major_collections, 1);
  EXPECT_TRUE(vm.heap.barrier().is_old(kept));
  EXPECT_EQ(kept->elements()[49'999]->value, 6);
}

TEST(Heap, APinnedLargeObjectKeepsAllItsBlocksOfTheNursery) {
  constexpr size_t length = 500'000;
  MockVm vm;
  churn_large_objects(vm);
  Node*& before = vm.pin(vm.new_node(1));
  uint8_t*& bytes = vm.pin(vm.new_bytes(length)->elements());
  ASSERT_TRUE(vm.heap.barrier().is_young(bytes));
  std::fill_n(bytes, length, 7);
  for (int i = 0; i < 300; ++i) vm.new_bytes(i % 2 == 0 ? 1000 : 150'000);
  EXPECT_EQ(std::count(bytes, bytes + length, 7), length);
  EXPECT_EQ(before->value, 1);
}

TEST(Heap, LargeObjectsThatLastAreBornOldAgain) {
  MockVm vm;
  churn_large_objects(vm);
  for (int i = 0; i < 100; ++i) vm.root(vm.new_bytes(200'000));
  EXPECT_TRUE(vm.heap.barrier().is_old(vm.new_bytes(200'000)));
}

bool is_resident(const void* address) {
  unsigned char state = 0;
  const uintptr_t page = reinterpret_cast<uintptr_t>(address) & -static_cast<uintptr_t>(getpagesize());
  return mincore(reinterpret_cast<void*>(page), 1, &state) == 0 && (state & 1) != 0;
}

TEST(Heap, GivesMemoryBackAfterAPeak) {
  MockVm vm;
  auto*& large = vm.root(vm.new_bytes(64 * megabyte));
  uint8_t* const in_large = &(large->elements()[60 * megabyte] = 1);
  auto*& nodes = vm.old_nodes(1'500'000);
  const Node* in_old = *std::max_element(nodes->elements(), nodes->elements() + nodes->length);
  ASSERT_TRUE(is_resident(in_large) && is_resident(in_old));
  large = nullptr;
  nodes = nullptr;
  vm.major();
  EXPECT_FALSE(is_resident(in_large));
  EXPECT_FALSE(is_resident(in_old));
}

TEST(Heap, GivesMemoryBackWhileTheProgramIsIdle) {
  MockVm vm({.nursery_in_bytes = 16 * megabyte});
  const Node* in_nursery = nullptr;
  for (int i = 0; i < 300'000; ++i) in_nursery = vm.new_node();
  uint8_t* const in_large = &(vm.new_bytes(40 * megabyte)->elements()[30 * megabyte] = 1);
  while (vm.heap.statistics().major_collections == 0) {
    vm.wait_until_collection_is_due();
    vm.heap.collect_if_due();
  }
  for (int looks = 0; looks < 60'000 && is_resident(in_nursery); ++looks) usleep(1000);
  EXPECT_FALSE(is_resident(in_nursery));
  EXPECT_FALSE(is_resident(in_large));
}

// Builds the list, and brings on a major collection.
Node*& start_marking_a_list(MockVm& vm, int64_t length) {
  Node*& list = vm.old_list(length);
  vm.is_collection_due = false;
  vm.heap.add_memory_pressure(1024 * megabyte);
  return list;
}

TEST(Heap, MarksALargeHeapWhileTheProgramRuns) {
  MockVm vm;
  Node*& list = start_marking_a_list(vm, 1'000'000);
  const Statistics before = vm.heap.statistics();
  while (vm.heap.statistics().major_collections == before.major_collections) {
    vm.wait_until_collection_is_due();
    vm.heap.collect_if_due();
  }
  EXPECT_EQ(vm.heap.statistics().concurrent_collections, before.concurrent_collections + 1);
  EXPECT_EQ(vm.heap.statistics().old_bytes, before.old_bytes);
  EXPECT_EQ(list->value, 999'999);
}

TEST(Heap, FinishesMarkingInItsPausesIfItHasNoThread) {
  MockVm vm;
  vm.heap.stop_background_work();
  start_marking_a_list(vm, 1'000'000);
  const uint64_t majors = vm.heap.statistics().major_collections;
  int steps = 0;
  for (; vm.heap.statistics().major_collections == majors; ++steps) vm.heap.add_memory_pressure(4 * megabyte);
  EXPECT_THAT(steps, ::testing::AllOf(::testing::Gt(2), ::testing::Lt(20)));
}

TEST(Heap, MarksInOnePauseIfAskedTo) {
  MockVm vm({.is_concurrent = false});
  start_marking_a_list(vm, 1'000'000);
  EXPECT_EQ(vm.heap.statistics().concurrent_collections, 0);
  EXPECT_FALSE(vm.heap.barrier().is_watching());
}

TEST(Heap, KeepsTheMemoryOfLargeObjectsThatComeAndGo) {
  MockVm vm;
  for (int round = 0; round < 4; ++round) {
    uint8_t* last = vm.new_bytes(32 * megabyte)->elements() + 32 * megabyte - 1;
    EXPECT_TRUE(round == 0 || is_resident(last));
    *last = 1;
  }
  EXPECT_LE(vm.heap.statistics().large_bytes, 33 * megabyte);
}

TEST(Heap, LargeObjectsThatAreBarelyTouchedTakeLittleMemory) {
  MockVm vm;
  std::vector<uint8_t*> buffers;
  for (int i = 0; i < 40; ++i) {
    buffers.push_back(vm.root(vm.new_bytes(megabyte))->elements());
    *buffers.back() = 1;
  }
  EXPECT_EQ(std::ranges::count_if(buffers, [](uint8_t* bytes) { return is_resident(bytes + megabyte / 2); }), 0);
}

// One node in ten is left, so no region is empty.
TEST(Heap, SparseRegionsAreEmptiedOverManyPauses) {
  constexpr int count = 2'000'000;
  MockVm vm;
  Node** nodes = vm.old_nodes(count)->elements();
  const std::vector<Node*> addresses(nodes, nodes + count);
  const Node* pinned = vm.pin(nodes[count / 2]);
  for (int i = 0; i < count; ++i) nodes[i] = i % 10 == 0 ? nodes[i] : nullptr;
  for (int i = 10; i < count; i += 10) nodes[i]->left = nodes[i - 10];
  const Statistics before = vm.heap.statistics();
  vm.heap.collect(Collection::Concurrent);
  while (vm.heap.statistics().defragmented_bytes == 0 || vm.heap.barrier().is_watching()) {
    vm.finish_work();
    vm.minor();
  }
  vm.finish_work();

  EXPECT_EQ(vm.heap.statistics().compactions, before.compactions);
  EXPECT_GT(vm.heap.statistics().collections, before.collections + 4);
  EXPECT_EQ(nodes[count / 2], pinned);
  int resident = 0;
  for (int i = 10; i < count; i += 10) {
    ASSERT_EQ(nodes[i]->value, i);
    ASSERT_EQ(nodes[i]->left, nodes[i - 10]);
    resident += i % 10'000 == 0 && is_resident(addresses[i]);
  }
  EXPECT_LT(resident, count / 10'000 / 4);
}

TEST(Heap, SpareTimeEmptiesANurseryThatWouldSoonFill) {
  MockVm vm({.nursery_in_bytes = megabyte});
  for (int frame = 0; frame < 100; ++frame) {
    const uint64_t collections = vm.heap.statistics().collections;
    for (int i = 0; i < 5000; ++i) vm.new_node();
    ASSERT_EQ(vm.heap.statistics().collections, collections);
    vm.finish_work();
  }
  EXPECT_THAT(vm.heap.statistics().collections, ::testing::AllOf(::testing::Gt(15), ::testing::Lt(40)));
}

TEST(Heap, SpareTimeEndsAMajorCollectionThatHasNoThread) {
  MockVm vm;
  vm.heap.stop_background_work();
  Node*& list = start_marking_a_list(vm, 1'000'000);
  ASSERT_TRUE(vm.heap.barrier().is_watching());
  EXPECT_TRUE(vm.heap.collect_for({}));
  vm.finish_work();
  EXPECT_FALSE(vm.heap.barrier().is_watching());
  EXPECT_EQ(vm.heap.last_collection(RecordKind::ConcurrentMajor).size_after(Part::Old).used_bytes, 40'000'000);
  EXPECT_EQ(list->value, 999'999);
}

// A large object is born unmarked.
TEST(HeapDeathTest, StressFindsAStoreThatHidesAnObjectFromTheMarker) {
  MockVm vm({.stress = true});
  Node*& holder = vm.old_list(1);
  const auto hide_objects = [&] {
    for (int tries = 0; tries < 1000; ++tries) {
      auto* large = reinterpret_cast<Node*>(vm.new_bytes(16, Placement::Pinned));
      holder->left = large;
      vm.heap.collect(Collection::Concurrent);
    }
  };
  EXPECT_DEATH(hide_objects(), "is hidden from the marker");
}

TEST(HeapDeathTest, StressFindsAMissingBarrier) {
  MockVm vm({.stress = true});
  Node*& old = vm.root(vm.new_node());
  vm.promote();
  Node* young = vm.new_node();
  old->left = young;
  EXPECT_DEATH(vm.minor(), "without a write barrier");
}

TEST(HeapDeathTest, StressFindsAReferenceThatWasNotReported) {
  MockVm vm({.stress = true});
  Node* stale = vm.new_node();
  vm.minor();
  vm.root(stale);
  EXPECT_DEATH(vm.minor(), "is no object");
}

}  // namespace
}  // namespace hunch::gc
