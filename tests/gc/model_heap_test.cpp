// HUNCH_SEEDS says how many seeds each of these tries.

#include "tests/gc/model_heap.h"

#include <gtest/gtest.h>

#include "gc/object_model.h"

namespace hunch::gc {
namespace {

class AgainstAModel : public ::testing::TestWithParam<unsigned> {
 protected:
  // `between_steps` may allocate.
  static void run(ModelHeap& model, int steps_in_round, FunctionRef<void()> between_steps) {
    for (int round = 1; round <= 40 && !HasFailure(); ++round) {
      for (int i = 0; i < steps_in_round; ++i) {
        model.step();
        between_steps();
      }
      model.check_nothing_is_lost();
      if (round % 20 == 0) model.check_nothing_is_kept(round == 20 ? Collection::Major : Collection::Compacting);
    }
    EXPECT_GT(model.finalized_count(), 100);
    EXPECT_GT(model.dead_annex_count(), 10);
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, AgainstAModel, ::testing::Range(0U, seed_count()));

TEST_P(AgainstAModel, UnderStress) {
  ModelHeap model({.stress = true}, GetParam());
  run(model, 400, [] {});
  const Statistics statistics = model.heap.statistics();
  EXPECT_GT(statistics.compactions, 20);
  EXPECT_GT(statistics.concurrent_collections, 20);
  EXPECT_GT(statistics.major_collections, statistics.compactions);
  EXPECT_GT(statistics.defragmented_bytes, 0);
}

TEST_P(AgainstAModel, UnderStressWithWorkers) {
  ModelHeap model({.workers = 4, .stress = true}, GetParam());
  run(model, 400, [] {});
  EXPECT_GT(model.heap.statistics().concurrent_collections, 20);
}

// The ballast is enough for the background thread to be used, and the pressure keeps it busy.
TEST_P(AgainstAModel, WhileAnotherThreadMarks) {
  ModelHeap model({.nursery_in_bytes = 64 * kilobyte}, GetParam());
  model.root(model.new_bytes(32 * megabyte));
  Node*& list = model.root<Node>(nullptr);
  for (int i = 0; i < 100'000; ++i) {
    Node* node = model.new_node();
    node->left = std::exchange(list, node);
  }
  run(model, 2000, [&] { model.heap.add_memory_pressure(8 * kilobyte); });
  EXPECT_GT(model.heap.statistics().concurrent_collections, 5);
}

}  // namespace
}  // namespace hunch::gc
