#include "tests/gc/model_heap.h"

#include <gtest/gtest.h>

#include "gc/annex_table.h"

namespace hunch::gc {
namespace {

constexpr size_t roots_of_each_kind = 8;
constexpr size_t most_weak_handles = 300;

Entry* entries_of(Node* table) { return reinterpret_cast<Vector<Entry>*>(table)->elements(); }

}  // namespace

ModelHeap::ModelHeap(const HeapOptions& options, unsigned seed) : MockVm(options), random_(seed) {
  for (size_t i = 0; i < roots_of_each_kind; ++i) {
    roots_.push_back({&root<void>(nullptr), 0, false, nullptr});
    roots_.push_back({&byref<void>(nullptr), sizeof(void*), false, nullptr});
    roots_.push_back({&pin<void>(nullptr), 0, true, nullptr});
    for (const HandleKind kind : {HandleKind::Strong, HandleKind::Pinned}) {
      Handle* handle = heap.new_handle(kind, nullptr);
      roots_.push_back({&handle->target, 0, kind == HandleKind::Pinned, handle});
    }
  }
}

void ModelHeap::visit_roots(RootVisitor& visitor) {
  MockVm::visit_roots(visitor);
  for (const auto& plugin : plugins_) {
    if (!visitor.traces_annexes && plugin->is_reached) plugin->visit_roots(visitor);
  }
}

void ModelHeap::annexes_were_traced() {
  for (const auto& plugin : plugins_) {
    if (plugin->is_reached || std::exchange(plugin->is_dead, true)) continue;
    heap.annexes().remove(plugin.get());
    plugin->frozen.value = none;
    ++dead_annex_count_;
  }
}

ModelHeap::Id ModelHeap::id_of(Node* object, Id expected) const {
  if (object == nullptr) return none;
  const Shape shape = expected != none ? vertices_[expected].shape : Shape::Node;
  return shape == Shape::Table || shape == Shape::Bytes ? entries_of(object)->key : object->value;
}

// A plug-in's frozen object points at its statics through `left`, which the collector never reads.
Node*& ModelHeap::slot_of(Held holder, size_t index) {
  switch (vertices_[holder.id].shape) {
    case Shape::Node: return index == 0 ? holder.object->left : holder.object->right;
    case Shape::Table: return entries_of(holder.object)[index].node;
    default: return *reinterpret_cast<Node**>(holder.object->left);
  }
}

ModelHeap::Held ModelHeap::held_by(const ModelRoot& root) {
  if (root.id == none) return {};
  return {reinterpret_cast<Node*>(static_cast<char*>(*root.slot) - root.offset), root.id};
}

ModelHeap::Held ModelHeap::any_reachable() {
  Held held = held_by(roots_[pick(roots_.size())]);
  for (size_t hops = pick(12); has_slots(held) && hops > 0; --hops) {
    const size_t index = pick(vertices_[held.id].slots.size());
    const Id next = vertices_[held.id].slots[index];
    if (next != none) held = {slot_of(held, index), next};
  }
  return held;
}

ModelHeap::Id ModelHeap::add_vertex(Shape shape, size_t slot_count) {
  vertices_.push_back({shape, std::vector<Id>(slot_count, none)});
  return std::ssize(vertices_) - 1;
}

ModelHeap::Held ModelHeap::make_plugin() {
  Plugin& plugin = *plugins_.emplace_back(std::make_unique<Plugin>());
  plugin.type = node_type();
  plugin.type.flags |= TypeLayout::lies_in_annex;
  plugin.frozen = {{&plugin.type}, add_vertex(Shape::Plugin, 1), reinterpret_cast<Node*>(&plugin.statics), nullptr};
  heap.annexes().add(plugin, &plugin, sizeof plugin);
  return {&plugin.frozen, plugin.frozen.value};
}

// Objects of all sizes, which leave gaps and holes of all sizes.
ModelHeap::Held ModelHeap::make_object() {
  if (pick(4) == 0) {
    const size_t length = 1 + pick(pick(200) == 0 ? 6000 : 30);
    Vector<Entry>* table = new_entries(length);
    table->elements()->key = add_vertex(Shape::Table, length);
    return {reinterpret_cast<Node*>(table), table->elements()->key};
  }
  if (pick(6) == 0) {
    auto* bytes = reinterpret_cast<Node*>(new_bytes(sizeof(Id) + pick(400)));
    return {bytes, entries_of(bytes)->key = add_vertex(Shape::Bytes, 0)};
  }
  Node* node = new_node();
  node->value = add_vertex(Shape::Node, 2);
  if (const Held other = any_reachable(); other.id != none && vertices_[other.id].shape == Shape::Plugin) {
    node->type = other.object->type;
    vertices_.back().plugin = other.id;
  }
  if (pick(10) == 0) {
    heap.register_finalizer(node, pick(2) == 0 ? Finalization::Ordinary : Finalization::Critical);
    vertices_.back().is_finalizable = true;
  }
  return {node, node->value};
}

void ModelHeap::set_root(Held value) {
  ModelRoot& root = roots_[pick(roots_.size())];
  root.id = value.id;
  root.pinned_at = *root.slot = value.id == none ? nullptr : reinterpret_cast<char*>(value.object) + root.offset;
  if (root.handle != nullptr) root.handle->record_store();
}

void ModelHeap::put_somewhere(Held value) {
  const Held holder = any_reachable();
  if (!has_slots(holder) || pick(100) == 0) return set_root(value);
  const size_t index = pick(vertices_[holder.id].slots.size());
  store(slot_of(holder, index), value.object);
  vertices_[holder.id].slots[index] = value.id;
}

// This is how a program hides an object from a marker that runs beside it.
void ModelHeap::move_reference() {
  const Held holder = any_reachable();
  if (!has_slots(holder)) return;
  const size_t index = pick(vertices_[holder.id].slots.size());
  const Held moved{slot_of(holder, index), std::exchange(vertices_[holder.id].slots[index], none)};
  store(slot_of(holder, index), nullptr);
  if (moved.id != none) put_somewhere(moved);
}

// Its target may be dead to the model and not yet collected, and then comes back to life.
void ModelHeap::read_weak_handle() {
  if (weak_handles_.empty()) return;
  const auto [handle, id] = weak_handles_[pick(weak_handles_.size())];
  if (handle->target != nullptr) put_somewhere({static_cast<Node*>(handle->target), id});
}

void ModelHeap::step() {
  const size_t choice = pick(200);
  if (choice < 110) {
    put_somewhere(make_object());
  } else if (choice < 160) {
    move_reference();
  } else if (choice < 175) {
    put_somewhere(any_reachable());
  } else if (choice < 185) {
    read_weak_handle();
  } else if (choice == 185) {
    put_somewhere(make_plugin());
  } else if (choice < 190) {
    const Held dependent = make_object();
    if (const Held key = any_reachable(); key.id != none) {
      Handle* handle = heap.new_handle(HandleKind::Dependent, key.object, dependent.object);
      vertices_[key.id].dependents.emplace_back(handle, dependent.id);
    }
  } else if (const Held target = any_reachable(); target.id != none) {
    weak_handles_.emplace_back(heap.new_handle(HandleKind::Weak, target.object), target.id);
    if (weak_handles_.size() > most_weak_handles) {
      std::swap(weak_handles_[pick(weak_handles_.size())], weak_handles_.back());
      heap.free_handle(weak_handles_.back().first);
      weak_handles_.pop_back();
    }
  }
  if (is_collection_due.exchange(false)) heap.collect_if_due();
  run_finalizers();
}

void ModelHeap::run_finalizers() {
  while (auto* node = static_cast<Node*>(heap.next_to_finalize())) {
    Vertex& vertex = vertices_.at(node->value);
    EXPECT_TRUE(vertex.is_finalizable);
    EXPECT_FALSE(std::exchange(vertex.was_finalized, true));
    EXPECT_EQ(id_of(node->left, vertex.slots[0]), vertex.slots[0]);
    ++finalized_count_;
  }
}

// Returns which vertices the roots reach. It stops at the first difference from the heap.
std::vector<bool> ModelHeap::trace() {
  std::vector<bool> is_reached(vertices_.size());
  std::vector<Held> pending;
  for (const ModelRoot& root : roots_) {
    if (root.is_pin) {
      EXPECT_EQ(*root.slot, root.pinned_at);
    }
    pending.push_back(held_by(root));
  }
  while (!pending.empty() && !::testing::Test::HasFailure()) {
    const Held held = pending.back();
    pending.pop_back();
    if (id_of(held.object, held.id) != held.id) ADD_FAILURE() << "object " << held.id << " is lost";
    if (held.object == nullptr || held.id == none || is_reached[held.id]) continue;
    is_reached[held.id] = true;
    const Vertex& vertex = vertices_[held.id];
    EXPECT_FALSE(vertex.was_finalized) << held.id;
    for (size_t i = 0; i < vertex.slots.size(); ++i) {
      if (slot_of(held, i) != nullptr || vertex.slots[i] != none)
        pending.push_back({slot_of(held, i), vertex.slots[i]});
    }
    if (vertex.plugin != none)
      pending.push_back({reinterpret_cast<Node*>(const_cast<TypeLayout*>(held.object->type) + 1), vertex.plugin});
    for (const auto& [handle, id] : vertex.dependents) {
      EXPECT_EQ(handle->target, held.object);
      pending.push_back({static_cast<Node*>(handle->dependent), id});
    }
  }
  return is_reached;
}

void ModelHeap::check_nothing_is_lost() {
  const std::vector<bool> is_reached = trace();
  for (const auto& [handle, id] : weak_handles_) {
    if (!is_reached[id] && handle->target == nullptr) continue;
    ASSERT_EQ(id_of(static_cast<Node*>(handle->target), id), id);
  }
}

void ModelHeap::check_nothing_is_kept(Collection collection) {
  heap.collect(collection);
  run_finalizers();
  const std::vector<bool> is_reached = trace();
  for (const auto& [handle, id] : weak_handles_) ASSERT_EQ(handle->target != nullptr, is_reached[id]) << id;
  for (size_t id = 0; id < vertices_.size(); ++id)
    ASSERT_EQ(vertices_[id].was_finalized, vertices_[id].is_finalizable && !is_reached[id]) << id;

  // An annex that only the finalized reached needs one more.
  heap.collect(collection);
  const auto is_kept = [&](const auto& plugin) { return !plugin->is_dead && !is_reached[plugin->frozen.value]; };
  ASSERT_EQ(std::ranges::count_if(plugins_, is_kept), 0);
}

}  // namespace hunch::gc
