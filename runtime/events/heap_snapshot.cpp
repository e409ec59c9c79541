#include "runtime/events/heap_snapshot.h"

#include <unordered_set>

#include "gc/heap.h"
#include "runtime/events/tracing.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/objects/object.h"
#include "vm/threads/thread.h"
#include "vm/types/field.h"
#include "vm/types/type.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

// Gathers records into events of one type.
class Batch {
 public:
  // `make_header` takes the number of the event and how many records it has.
  using MakeHeader = Payload (*)(uint32_t index, uint32_t count);

  Batch(Tracing& tracing, Session& session, KnownEvent event, MakeHeader make_header = numbered)
      : session_(session), type_(tracing.pipe.type_of(event)), make_header_(make_header) {}

  void add(vm::Bytes record) {
    // A record with a long name still fits after this much.
    constexpr size_t full_size_in_bytes = 31 << 10;
    records_.append(record);
    count_++;
    if (records_.size() >= full_size_in_bytes) flush();
  }

  template <typename Record>
  void add_fixed(const Record& record) {
    add({reinterpret_cast<const uint8_t*>(&record), sizeof record});
  }

  void flush() {
    if (count_ == 0) return;
    Payload payload = make_header_(index_++, std::exchange(count_, 0));
    payload.append(std::exchange(records_, {}).bytes());
    session_.add(type_, payload);
  }

 private:
  static Payload numbered(uint32_t index, uint32_t count) { return Payload::of(index, count, runtime_instance); }

  Session& session_;
  const EventType& type_;
  const MakeHeader make_header_;
  vm::ByteWriter records_;
  uint32_t index_ = 0;
  uint32_t count_ = 0;
};

struct Node {
  uint64_t address;
  uint64_t size_in_bytes;
  uint64_t type;
  uint64_t edge_count;
};

struct [[gnu::packed]] Edge {
  uint64_t target;
  uint32_t field;
};

class Snapshot final : public gc::HeapWalker {
 public:
  Snapshot(Tracing& tracing, Session& session)
      : tracing_(tracing), session_(session), barrier_(tracing.world.heap->barrier()) {
    note_statics(tracing.world.default_context());
    for (const vm::LoadContext* context : tracing.world.unloader->live_contexts()) note_statics(*context);
  }

  void visit_object(void* object, size_t size_in_bytes) override {
    unless_failed([&] {
      end_node();
      vm::Type* type = static_cast<vm::Object*>(object)->type;
      if (id_of(type) != node_.type) types_.insert(type);
      node_ = {id_of(object), size_in_bytes, id_of(type), 0};
    });
  }

  void visit_reference(void* target) override {
    if (!is_in_heap(target)) return;
    node_.edge_count++;
    unless_failed([&] { edges_.add_fixed(Edge{id_of(target), 0}); });
  }

  void visit_root(RootKind kind, const void* slot, void* object) override {
    enum class Kind : uint8_t { Stack, Finalizer, Handle, Other };
    if (!is_in_heap(object)) return;
    const auto known = statics_.find(slot);
    const bool is_handle = kind == RootKind::Handle || kind == RootKind::PinnedHandle;
    const uint32_t pins = kind == RootKind::MutatorPin || kind == RootKind::PinnedHandle ? 1 : 0;
    const Kind shown = is_handle                        ? Kind::Handle
                       : kind == RootKind::Finalization ? Kind::Finalizer
                       : known != statics_.end()        ? Kind::Other
                                                        : Kind::Stack;
    unless_failed([&] {
      if (known != statics_.end() && known->second != nullptr)
        return held_by_statics_.push_back({slot, object, known->second});
      roots_.add(Payload::of(id_of(object), shown, pins, id_of(slot)).bytes());
    });
  }

  void visit_dependent(const void* handle, void* target, void* dependent) override {
    if (!is_in_heap(dependent)) return;
    unless_failed([&] { dependents_.add(Payload::of(id_of(target), id_of(dependent), id_of(handle)).bytes()); });
  }

  // The threads run again, so names may be looked up.
  void finish() {
    if (has_failed_) throw std::bad_alloc();
    end_node();
    for (Batch* batch : {&nodes_, &edges_, &roots_, &dependents_}) batch->flush();
    describe_statics();
    describe_types();
  }

 private:
  struct StaticReference {
    const void* slot;
    const void* object;
    const vm::Field* field;
  };

  // Literals lie outside.
  bool is_in_heap(const void* object) const { return barrier_.is_old(object) || barrier_.is_young(object); }

  // A pause has no way to fail.
  template <typename Work>
  void unless_failed(const Work& work) {
    try {
      if (!has_failed_) work();
    } catch (const std::bad_alloc&) {
      has_failed_ = true;
    }
  }

  void note_statics(const vm::LoadContext& context) {
    context.roots().for_each_reference(
        [&](vm::Object** slot, const vm::StaticRoot& root) { statics_[slot] = root.field; });
  }

  void end_node() {
    if (node_.address != 0) nodes_.add_fixed(node_);
  }

  void describe_statics() {
    Batch batch(tracing_, session_, KnownEvent::StaticRoots,
                [](uint32_t, uint32_t count) { return Payload::of(count, only_domain, runtime_instance); });
    for (const auto& [slot, object, field] : held_by_statics_) {
      types_.insert(field->owner());
      const uint32_t flags = field->is_thread_static() ? 1 : 0;
      batch.add(Payload::of(id_of(slot), id_of(object), id_of(field->owner()), flags, field->name()).bytes());
    }
    batch.flush();
  }

  void describe_types() {
    constexpr uint32_t is_array = 0x8;
    Batch batch(tracing_, session_, KnownEvent::HeapTypes,
                [](uint32_t, uint32_t count) { return Payload::of(count, runtime_instance); });
    for (vm::Type* type : types_) {
      const uint64_t module = type->module() != nullptr ? ModuleName::of(*type->module()->assembly()).id() : 0;
      // The name has the type's arguments, so they are not listed.
      batch.add(Payload::of(id_of(type), module, type->token(), type->is_array() ? is_array : 0, type->element_type(),
                            type->full_name(), uint32_t{0})
                    .bytes());
    }
    batch.flush();
  }

  Tracing& tracing_;
  Session& session_;
  const gc::Barrier barrier_;
  Batch nodes_{tracing_, session_, KnownEvent::HeapObjects};
  Batch edges_{tracing_, session_, KnownEvent::HeapReferences};
  Batch roots_{tracing_, session_, KnownEvent::HeapRoots};
  Batch dependents_{tracing_, session_, KnownEvent::DependentRoots};
  Node node_{};  // Its references are still to come.
  std::unordered_set<vm::Type*> types_;
  std::unordered_map<const void*, const vm::Field*> statics_;  // By slot. Null for a root of the runtime's own.
  std::vector<StaticReference> held_by_statics_;
  bool has_failed_ = false;
};

}  // namespace

void take_heap_snapshot(Tracing& tracing, Session& session) {
  constexpr int oldest_generation = 2;
  vm::World& world = tracing.world;
  const vm::Unloader::Postponement keeps_the_types(*world.unloader);
  const uint64_t index = world.heap->collection_count(0) + 1;
  session.add(tracing.pipe.type_of(KnownEvent::CollectionStart),
              collection_start_event(index, oldest_generation, gc::Cause::Program));
  {
    const vm::ManagedScope managed;
    Snapshot snapshot(tracing, session);
    world.heap->walk(snapshot);
    const vm::NativeScope lets_collections_run;
    snapshot.finish();
  }
  session.add(tracing.pipe.type_of(KnownEvent::CollectionEnd), collection_end_event(index, oldest_generation));
}

}  // namespace hunch::runtime
