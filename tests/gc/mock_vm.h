#pragma once

#include <cstdlib>
#include <deque>
#include <initializer_list>
#include <utility>

#include "base/arena.h"
#include "base/bits.h"
#include "gc/heap.h"

namespace hunch::gc {

struct MockObject {
  const TypeLayout* type;
};

struct Node : MockObject {
  int64_t value;
  Node* left;
  Node* right;
};

template <typename T>
struct Vector : MockObject {
  uint64_t length;

  T* elements() { return reinterpret_cast<T*>(this + 1); }
};

// A struct with a reference between two numbers.
struct Entry {
  int64_t key;
  Node* node;
  int64_t check;
};

// How many seeds a random test tries.
inline unsigned seed_count() {
  const char* setting = std::getenv("HUNCH_SEEDS");
  return setting != nullptr ? static_cast<unsigned>(std::strtoul(setting, nullptr, 10)) : 3;
}

// A VM with one thread, four types, and roots that the test adds. A root lasts as long as the VM.
class MockVm : public Mutator {
 public:
  explicit MockVm(const HeapOptions& options = {}) : heap(*this, options) { heap.add_buffer(buffer); }
  ~MockVm() override { heap.stop_background_work(); }

  // These return null if the heap is full.
  Node* new_node(int64_t value = 0) {
    auto* node = allocate<Node>(node_type_, 0, Placement::Movable);
    if (node != nullptr) node->value = value;
    return node;
  }
  Vector<uint8_t>* new_bytes(size_t length, Placement placement = Placement::Movable) {
    return new_vector<uint8_t>(bytes_type_, length, placement);
  }
  Vector<Node*>* new_nodes(size_t length) { return new_vector<Node*>(nodes_type_, length, Placement::Movable); }
  Vector<Entry>* new_entries(size_t length) { return new_vector<Entry>(entries_type_, length, Placement::Movable); }

  void store(Node*& slot, Node* value) const {
    std::atomic_ref(slot).store(value, std::memory_order_release);
    heap.barrier().record_store(&slot, value);
  }

  template <typename T>
  T*& root(T* object) {
    return reinterpret_cast<T*&>(references_.emplace_back(object));
  }
  template <typename T>
  T*& byref(T* address) {
    return reinterpret_cast<T*&>(interiors_.emplace_back(address));
  }
  template <typename T>
  T*& pin(T* address) {
    return reinterpret_cast<T*&>(pins_.emplace_back(address));
  }

  void minor() { heap.collect(Collection::Minor); }
  void major() { heap.collect(Collection::Major); }
  void promote() {
    minor();
    minor();
  }
  void compact() { heap.collect(Collection::Compacting); }

  // Builds a list of old nodes, which count down.
  Node*& old_list(int64_t length) {
    Node*& list = root<Node>(nullptr);
    for (int64_t value = 0; value < length; ++value) {
      Node* node = new_node(value);
      node->left = std::exchange(list, node);
    }
    promote();
    major();
    return list;
  }

  // Promotes `count` nodes, in the order of the vector that it returns.
  Vector<Node*>*& old_nodes(size_t count) {
    auto*& nodes = root(new_nodes(count));
    for (size_t i = 0; i < count; ++i) {
      Node* node = new_node(static_cast<int64_t>(i));
      store(nodes->elements()[i], node);
    }
    promote();
    major();
    return nodes;
  }

  // Does the work between pauses, and the pauses that it needs.
  void finish_work() {
    while (heap.collect_for(std::chrono::seconds(1))) continue;
  }

  void wait_until_collection_is_due() {
    is_collection_due.wait(false);
    is_collection_due = false;
  }

  void stop_threads() override {}
  void resume_threads() override {}
  void collection_became_due() override {
    is_collection_due = true;
    is_collection_due.notify_all();
  }
  void finalizers_became_ready() override { ++finalizer_notices; }

  // Each root is reported twice, as the contract allows.
  void visit_roots(RootVisitor& visitor) override {
    for (int repeat = 0; repeat < 2; ++repeat) {
      for (void*& slot : references_) visitor.visit_reference(&slot);
      for (void*& slot : interiors_) visitor.visit_interior(&slot);
      for (void*& slot : pins_) visitor.visit_pinned(&slot);
    }
  }

  const TypeLayout& node_type() const { return node_type_; }

  std::atomic<bool> is_collection_due = false;
  Heap heap;
  AllocationBuffer buffer;
  int finalizer_notices = 0;

 private:
  template <typename T>
  T* allocate(const TypeLayout& type, size_t extra_bytes, Placement placement) {
    auto* object = static_cast<T*>(heap.allocate(buffer, align_up(type.base_size + extra_bytes, 8), placement));
    if (object != nullptr) object->type = &type;
    return object;
  }

  template <typename T>
  Vector<T>* new_vector(const TypeLayout& type, size_t length, Placement placement) {
    auto* vector = allocate<Vector<T>>(type, length * sizeof(T[1]), placement);
    if (vector != nullptr) vector->length = length;
    return vector;
  }

  ReferenceMap map(std::initializer_list<uint32_t> offsets) { return {offsets, arena_}; }

  Arena arena_;
  const TypeLayout node_type_{0, header_size + sizeof(Node), {}, map({8, 16})};
  const TypeLayout bytes_type_{TypeLayout::has_components | 1, 24, {}, {}};
  const TypeLayout nodes_type_{TypeLayout::has_components | 8, 24, {}, ReferenceMap::single_reference()};
  const TypeLayout entries_type_{TypeLayout::has_components | sizeof(Entry), 24, {}, map({8})};
  std::deque<void*> references_;
  std::deque<void*> interiors_;
  std::deque<void*> pins_;
};

}  // namespace hunch::gc
