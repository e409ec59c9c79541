// Mutates a random graph under the stress mode, and holds it against a copy outside the heap.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tests/gc/mock_vm.h"

namespace hunch::gc {
namespace {

class RandomGraph : public ::testing::TestWithParam<unsigned> {
 protected:
  static constexpr size_t table_size = 400;
  static constexpr int64_t none = -1;

  RandomGraph() {
    for (auto& pin : pins_) pin = {&vm_.pin<Node>(nullptr), none};
    for (auto& byref : byrefs_) byref = {&vm_.byref<int64_t>(nullptr), none};
    for (auto& padding : paddings_) padding = &vm_.root<Vector<uint8_t>>(nullptr);
  }

  void step() {
    switch (pick(8)) {
      case 0: return link();
      case 1: return hold();
      case 2: return pad();
      default: return replace();
    }
  }

  void check() {
    std::vector<bool> seen(children_.size());
    std::vector<std::pair<Node*, int64_t>> pending;
    for (size_t i = 0; i < table_size; ++i) pending.emplace_back(entry(i).node, entry(i).key - 1);
    for (const auto& [slot, id] : pins_) pending.emplace_back(*slot, id);
    for (const auto& [slot, id] : byrefs_) ASSERT_EQ(*slot != nullptr ? **slot : none, id);
    while (!pending.empty()) {
      const auto [node, id] = pending.back();
      pending.pop_back();
      ASSERT_EQ(id_of(node), id);
      if (node == nullptr || seen[id]) continue;
      seen[id] = true;
      pending.emplace_back(node->left, children_[id][0]);
      pending.emplace_back(node->right, children_[id][1]);
    }
  }

  MockVm vm_{{.stress = true}};

 private:
  static int64_t id_of(const Node* node) { return node != nullptr ? node->value : none; }
  size_t pick(size_t count) { return random_() % count; }
  Entry& entry(size_t index) { return table_->elements()[index]; }
  Node* any_node() { return entry(pick(table_size)).node; }

  void replace() {
    Node* node = vm_.new_node(std::ssize(children_));
    children_.push_back({none, none});
    Entry& slot = entry(pick(table_size));
    vm_.store(slot.node, node);
    slot.key = node->value + 1;
  }

  void link() {
    Node* parent = any_node();
    Node* child = any_node();
    if (parent == nullptr) return;
    const size_t side = pick(2);
    vm_.store(side == 0 ? parent->left : parent->right, child);
    children_[parent->value][side] = id_of(child);
  }

  void hold() {
    Node* node = any_node();
    if (node == nullptr) return;
    if (pick(2) == 0) {
      auto& [slot, id] = pins_[pick(pins_.size())];
      *slot = node;
      id = node->value;
    } else {
      auto& [slot, id] = byrefs_[pick(byrefs_.size())];
      *slot = &node->value;
      id = node->value;
    }
  }

  // Objects of all sizes, which live for a while and so leave holes of all sizes.
  void pad() {
    Vector<uint8_t>* bytes = vm_.new_bytes(pick(pick(64) == 0 ? 100'000 : 700));
    *paddings_[pick(paddings_.size())] = bytes;
  }

  std::mt19937 random_{GetParam()};
  Vector<Entry>*& table_ = vm_.root(vm_.new_entries(table_size));  // `key` is the node's id plus one.
  std::vector<std::array<int64_t, 2>> children_;                   // By id.
  std::array<std::pair<Node**, int64_t>, 30> pins_;
  std::array<std::pair<int64_t**, int64_t>, 30> byrefs_;
  std::array<Vector<uint8_t>**, 50> paddings_;
};

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, ::testing::Values(1, 2, 3));

TEST_P(RandomGraph, KeepsItsShape) {
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 500; ++i) step();
    ASSERT_NO_FATAL_FAILURE(check());
  }
  const Statistics statistics = vm_.heap.statistics();
  EXPECT_GT(statistics.compactions, 20);
  EXPECT_GT(statistics.major_collections, statistics.compactions);
}

}  // namespace
}  // namespace hunch::gc
