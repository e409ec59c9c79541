// Several threads allocate and rewire one heap, under the verifier, while workers share the pauses and the heap's own
// thread works between them. HUNCH_SEEDS says how many runs there are.

#include <gtest/gtest.h>

#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

#include "gc/object_model.h"
#include "tests/gc/mock_vm.h"

namespace hunch::gc {
namespace {

constexpr size_t thread_count = 6;
constexpr size_t slots_for_thread = 2000;

// Each thread has its part of one large array. A node's value is the sum of 1 and the values of its children.
class ThreadedVm final : public MockVm {
 public:
  using MockVm::MockVm;
  ~ThreadedVm() override { heap.stop_background_work(); }

  void run(unsigned seed, int steps) {
    slots_ = new_nodes(thread_count * slots_for_thread);
    std::vector<std::jthread> threads;
    running_ = thread_count;
    for (size_t number = 0; number < thread_count; ++number) heap.add_buffer(buffers_[number]);
    for (size_t number = 0; number < thread_count; ++number)
      threads.emplace_back([=, this] { mutate(number, seed, steps); });
  }

  // How many nodes' values are wrong.
  size_t count_damage() const {
    return std::ranges::count_if(std::span(slots_->elements(), slots_->length), [](const Node* node) {
      return node != nullptr && !(is_sound(node) && is_sound(node->left) && is_sound(node->right));
    });
  }

  std::atomic<int> finalized = 0;

 private:
  static uint64_t value_of(const Node* node) { return node != nullptr ? node->value : 0; }

  static bool is_sound(const Node* node) {
    return node == nullptr || value_of(node) == 1 + value_of(node->left) + value_of(node->right);
  }

  void mutate(size_t number, unsigned seed, int steps) {
    std::minstd_rand random(seed * thread_count + number + 1);
    const auto own_slot = [&]() -> Node*& {
      return slots_->elements()[number * slots_for_thread + random() % slots_for_thread];
    };
    const auto any_node = [&] {
      return std::atomic_ref(slots_->elements()[random() % slots_->length]).load(std::memory_order_acquire);
    };
    Handle* handle = heap.new_handle(HandleKind::Strong, nullptr);
    for (int step = 0; step < steps; ++step) {
      auto* node = static_cast<Node*>(heap.allocate(buffers_[number], header_size + sizeof(Node)));
      *node = {{&node_type()}, 0, random() % 3 == 0 ? any_node() : nullptr, random() % 3 == 0 ? any_node() : nullptr};
      node->value = static_cast<int64_t>(1 + value_of(node->left) + value_of(node->right));
      if (random() % 50 == 0) heap.register_finalizer(node, Finalization::Ordinary);
      store(own_slot(), node);

      // These move a reference where the marker may have been already.
      if (const Node* other = any_node()) store(own_slot(), other->left);
      store(own_slot(), static_cast<Node*>(handle->target));
      heap.free_handle(handle);
      handle = heap.new_handle(random() % 8 == 0 ? HandleKind::Pinned : HandleKind::Strong, any_node());

      if (const auto* dead = static_cast<Node*>(heap.next_to_finalize())) finalized += is_sound(dead) ? 1 : INT_MIN / 8;
      if (is_collection_due.exchange(false)) heap.collect_if_due();
      if (is_stopping_) poll();
    }
    const std::lock_guard lock(mutex_);
    --running_;
    changed_.notify_all();
  }

  void poll() {
    std::unique_lock lock(mutex_);
    wait_until_resumed(lock);
  }

  void wait_until_resumed(std::unique_lock<std::mutex>& lock) {
    --running_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !is_stopping_; });
    ++running_;
  }

  void stop_threads() override {
    std::unique_lock lock(mutex_);
    wait_until_resumed(lock);
    is_stopping_ = true;
    changed_.wait(lock, [&] { return running_ <= 1; });
  }

  void resume_threads() override {
    const std::lock_guard lock(mutex_);
    is_stopping_ = false;
    changed_.notify_all();
  }

  void finalizers_became_ready() override {}
  void visit_roots(RootVisitor& visitor) override { visitor.visit_reference(static_cast<void*>(&slots_)); }

  Vector<Node*>* slots_ = nullptr;
  std::array<AllocationBuffer, thread_count> buffers_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t running_ = 1;
  std::atomic<bool> is_stopping_ = false;
};

class ManyThreads : public ::testing::TestWithParam<unsigned> {};

INSTANTIATE_TEST_SUITE_P(Seeds, ManyThreads, ::testing::Range(0U, seed_count()));

TEST_P(ManyThreads, KeepEveryInvariantUnderStress) {
  ThreadedVm vm({.workers = 3, .stress = true});
  vm.run(GetParam(), 12'000);
  EXPECT_EQ(vm.count_damage(), 0);
  EXPECT_GT(vm.finalized, 100);
  EXPECT_GT(vm.heap.statistics().concurrent_collections, 10);
}

TEST_P(ManyThreads, ShareLanesAndShortPauses) {
  ThreadedVm vm({.workers = 3});
  vm.heap.set_pause_target(std::chrono::microseconds(200));
  vm.run(GetParam(), 150'000);
  EXPECT_EQ(vm.count_damage(), 0);
  EXPECT_GT(vm.heap.statistics().collections, 10);
  EXPECT_EQ(vm.heap.count_allocated_bytes(), thread_count * (150'000 * 40 + slots_for_thread * 8) + 24);
}

}  // namespace
}  // namespace hunch::gc
