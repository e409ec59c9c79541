#include <gmock/gmock.h>

#include <map>

#include "tests/gc/mock_vm.h"

namespace hunch::gc {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

struct Listener final : PauseObserver {
  void pause_ended(const CollectionRecord& record) override { generations.push_back(record.generation); }

  std::vector<int> generations;
};

TEST(Reports, AnObserverHearsOfEachPauseUntilItIsRemoved) {
  MockVm vm;
  Listener listener;
  vm.heap.add_observer(listener);
  for (const Collection collection : {Collection::Fresh, Collection::Major, Collection::Minor})
    vm.heap.collect(collection);
  vm.heap.remove_observer(listener);
  vm.minor();
  EXPECT_THAT(listener.generations, ElementsAre(0, 2, 1));
  EXPECT_EQ(vm.heap.collection_count(0), 4);
  EXPECT_EQ(vm.heap.collection_count(1), 3);
  EXPECT_EQ(vm.heap.collection_count(2), 1);
}

TEST(Reports, ARecordHasTheSizeOfEachPart) {
  MockVm vm;
  vm.old_list(100);
  vm.root(vm.new_node());
  vm.pin(vm.new_node());
  vm.root(vm.new_bytes(102'400 - 32));
  vm.root(vm.new_bytes(1024 - 32, Placement::Pinned));
  vm.new_bytes(204'800 - 32);
  vm.major();
  vm.minor();

  const CollectionRecord record = vm.heap.last_collection(RecordKind::BlockingMajor);
  EXPECT_EQ(record.index + 1, vm.heap.last_collection(RecordKind::Any).index);
  EXPECT_EQ(vm.heap.last_collection(RecordKind::ConcurrentMajor).index, 0);
  EXPECT_EQ(record.size_after(Part::Fresh).used_bytes, 40);
  EXPECT_EQ(record.size_after(Part::Aged).used_bytes, 40);
  EXPECT_EQ(record.size_after(Part::Old).used_bytes, 4000);
  EXPECT_EQ(record.size_after(Part::Large).used_bytes, 102'400);
  EXPECT_EQ(record.size_after(Part::Pinned).used_bytes, 1024);
  EXPECT_EQ(record.before[static_cast<size_t>(Part::Large)].used_bytes, 307'200);
  EXPECT_EQ(record.promoted_bytes, 80 + 4000 + 102'400 + 1024);
}

struct Census final : HeapWalker {
  void visit_object(void* object, size_t /*size_in_bytes*/) override { edges[last = value_of(object)]; }
  void visit_reference(void* target) override { edges[last].push_back(value_of(target)); }
  void visit_root(RootKind kind, const void* /*slot*/, void* object) override { roots[value_of(object)] = kind; }
  void visit_dependent(const void* /*handle*/, void* target, void* dependent) override {
    dependents[value_of(target)] = value_of(dependent);
  }

  static int64_t value_of(void* node) { return static_cast<Node*>(node)->value; }

  int64_t last = 0;
  std::map<int64_t, std::vector<int64_t>> edges;
  std::map<int64_t, RootKind> roots;
  std::map<int64_t, int64_t> dependents;
};

TEST(Reports, AWalkShowsTheLivingObjectsAndWhatHoldsThem) {
  MockVm vm;
  Node*& first = vm.root(vm.new_node(1));
  vm.promote();
  vm.store(first->right, vm.new_node(2));
  vm.new_node(-1);
  vm.heap.new_handle(HandleKind::Pinned, vm.new_node(3));
  vm.heap.new_handle(HandleKind::Dependent, first, vm.new_node(4));
  Census census;
  vm.heap.walk(census);
  const std::vector<int64_t> none;
  EXPECT_THAT(census.edges, ElementsAre(Pair(1, ElementsAre(2)), Pair(2, none), Pair(3, none), Pair(4, none)));
  EXPECT_THAT(census.roots, UnorderedElementsAre(Pair(1, HeapWalker::RootKind::Mutator),
                                                 Pair(3, HeapWalker::RootKind::PinnedHandle)));
  EXPECT_THAT(census.dependents, ElementsAre(Pair(1, 4)));
}

}  // namespace
}  // namespace hunch::gc
