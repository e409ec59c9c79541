#pragma once

#include <memory>
#include <random>
#include <vector>

#include "tests/gc/mock_vm.h"

namespace hunch::gc {

// Does the same random things to a heap and to a plain graph outside it, which says what must be alive and what dead.
class ModelHeap : public MockVm {
 public:
  ModelHeap(const HeapOptions& options, unsigned seed);
  ~ModelHeap() override { heap.stop_background_work(); }

  void step();

  // All that the model reaches is there unchanged, and none of it has been finalized or lost a weak handle.
  void check_nothing_is_lost();

  // Collects. All that the model does not reach must then have been finalized, and have lost its weak handles.
  void check_nothing_is_kept(Collection collection);

  size_t finalized_count() const { return finalized_count_; }
  size_t dead_annex_count() const { return dead_annex_count_; }

 private:
  using Id = int64_t;
  static constexpr Id none = -1;

  // Like a load context. A reference to `frozen` or an instance of `type` reaches it.
  struct Plugin : Annex {
    void visit_roots(RootVisitor& visitor) override { visitor.visit_reference(&statics); }

    TypeLayout type;
    Node frozen;  // Straight after `type`.
    Node* statics = nullptr;
    bool is_dead = false;
  };

  enum class Shape : uint8_t { Node, Table, Bytes, Plugin };

  struct Vertex {
    Shape shape;
    std::vector<Id> slots;
    Id plugin = none;  // Where its type lies.
    std::vector<std::pair<Handle*, Id>> dependents;
    bool is_finalizable = false;
    bool was_finalized = false;
  };

  // An object as the program holds it between two allocations.
  struct Held {
    Node* object = nullptr;
    Id id = none;
  };

  struct ModelRoot {
    void** slot;
    size_t offset;  // Of a byref, in its object.
    bool is_pin;
    Handle* handle;
    Id id = none;
    void* pinned_at = nullptr;
  };

  void visit_roots(RootVisitor& visitor) override;
  void annexes_were_traced() override;

  size_t pick(size_t count) { return random_() % count; }
  Id id_of(Node* object, Id expected) const;
  Node*& slot_of(Held holder, size_t index);
  static Held held_by(const ModelRoot& root);
  bool has_slots(Held held) const { return held.id != none && !vertices_[held.id].slots.empty(); }
  Held any_reachable();
  Held make_object();
  Held make_plugin();
  Id add_vertex(Shape shape, size_t slot_count);
  void put_somewhere(Held value);
  void set_root(Held value);
  void move_reference();
  void read_weak_handle();
  void run_finalizers();
  std::vector<bool> trace();

  std::mt19937 random_;
  std::vector<Vertex> vertices_;
  std::vector<ModelRoot> roots_;
  std::vector<std::pair<Handle*, Id>> weak_handles_;
  std::vector<std::unique_ptr<Plugin>> plugins_;
  size_t finalized_count_ = 0;
  size_t dead_annex_count_ = 0;
};

}  // namespace hunch::gc
