#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/on_demand.h"
#include "gc/contract.h"
#include "vm/failure.h"
#include "vm/loader/intern_table.h"
#include "vm/loader/static_roots.h"

namespace hunch::vm {

class Assembly;
class Method;
class PeFile;
class Type;
class World;
struct AssemblyName;

// The same text for names that differ only in case. Its ASCII letters are in lower case.
std::string fold_case(std::string name);

// Throws a FileNotFound failure, in .NET's words.
[[noreturn]] void fail_missing_assembly(const std::string& name);

// What loading fails with for an assembly that is only meant to be compiled against.
struct ReferenceAssemblyFailure : Failure {};

// A FileNotFoundException, for an assembly that one of the program's contexts has said is missing by throwing.
struct ReportedMissing : PendingException {};

// How long a context lasts. All but the first are collectible: see unloader.h.
enum class Lifetime : uint8_t { Permanent, OfLoadContext, OfDynamicAssembly, OfDynamicMethod };

// A scope for assembly names, and the owner of everything loaded into it: types, methods, statics and frozen objects
// all live in its arena. Any thread may call any function.
class LoadContext final : public gc::Annex {
 public:
  LoadContext(World& world, Lifetime lifetime, LoadContext* binder = nullptr);
  LoadContext(const LoadContext&) = delete;
  LoadContext& operator=(const LoadContext&) = delete;
  ~LoadContext() override;

  World& world() const { return world_; }

  Lifetime lifetime() const { return lifetime_; }
  bool is_collectible() const { return lifetime_ != Lifetime::Permanent; }
  bool is_dead() const { return state_ != State::Live; }

  // What is built from parts of several contexts belongs to the youngest of them, collectible ones first.
  static LoadContext& younger(LoadContext& a, LoadContext& b) {
    if (a.is_collectible() != b.is_collectible()) return a.is_collectible() ? a : b;
    return a.number_ >= b.number_ ? a : b;
  }

  // A frozen LoaderAllocator: a reference to it keeps the context alive. Null if the context is permanent.
  Object* anchor() const { return anchor_; }

  // Makes `other` live as long as this context does.
  void keep_alive(LoadContext& other);
  bool keeps(const LoadContext& other) const;
  bool is_kept_for_good() const { return is_kept_for_good_; }

  // Whether code here may embed the records of `other` by keeping it alive. That must not delay the unloading of an
  // assembly, so `other` is kept already, or is a dynamic method that uses only what is.
  bool can_afford_to_keep(const LoadContext& other) const;

  // Calls `cleanup` just before this context is freed, unless `holder` is freed no later: it is for a pointer from
  // there, or from a table of the runtime, that does not keep this context alive. It must not load or collect.
  void on_unload(std::function<void()> cleanup, const LoadContext* holder = nullptr);

  // Makes the references in a block at a fixed address roots, for as long as the context lives.
  void add_root(void* address, gc::ReferenceMap references, const Field* field = nullptr);
  Object** allocate_root();

  // The default context has those of all permanent ones.
  const StaticRoots& roots() const { return roots_; }
  void visit_roots(gc::RootVisitor& visitor) override;

  // The zeroed copies of thread-static fields that threads have left behind. Null if there is none.
  void* take_spare_thread_static(const Field* field);
  void add_spare_thread_static(const Field* field, void* address);

  // Zeroed memory that lasts as long as the context. Destructors never run.
  void* allocate(size_t size_in_bytes, size_t alignment = 8);
  std::string_view copy_text(std::string_view text);
  gc::ReferenceMap make_reference_map(std::span<const uint32_t> offsets);

  template <typename T, typename... Args>
  T* make(Args&&... args) {
    return new (allocate(sizeof(T), alignof(T))) T{std::forward<Args>(args)...};
  }

  // The items are all zero bits. They are not written, so a large array costs only the pages that get used.
  template <typename T>
  std::span<T> array(size_t count) {
    return {static_cast<T*>(allocate(sizeof(T[1]) * count, alignof(T))), count};
  }

  template <typename Range, typename T = typename Range::value_type>
  std::span<T> copy(const Range& range, size_t alignment = alignof(T)) {
    if (range.empty()) return {};
    T* items = static_cast<T*>(allocate(sizeof(T[1]) * range.size(), alignment));
    std::uninitialized_copy(range.begin(), range.end(), items);
    return {items, range.size()};
  }

  // Where its names bind: itself, unless it only holds one dynamic assembly.
  LoadContext& binder() const { return binder_; }

  // Finds or loads the assembly of that name. `try_bind` returns null where `bind` throws FileNotFound. As on .NET,
  // the program's resolvers are asked each time, unless they have answered that very name with one of this context's
  // own.
  Assembly* bind(const AssemblyName& name, Assembly* requester = nullptr);
  Assembly* try_bind(const AssemblyName& name, Assembly* requester = nullptr);
  Assembly* bind(std::string_view simple_name);

  // Like `try_bind`, but looks only at what is loaded and, in the default context, at the trusted assemblies.
  Assembly* find_known(const AssemblyName& name);

  // Likewise, but loads nothing.
  Assembly* find_bound(const AssemblyName& name) const;

  // Opens a file without loading it. A later `load_file` loads this very one, even if its path has another by then.
  // Throws what PeFile::open throws.
  const PeFile& open_ahead(const std::string& path);

  // Loads an assembly from a file, or returns the one of the same name and build that is already here.
  // Throws what PeFile::open throws.
  Assembly* load_file(const std::string& path);
  Assembly* load(std::shared_ptr<const PeFile> file);

  // Takes in an assembly that no name binds to.
  Assembly* adopt(std::unique_ptr<Assembly> assembly);

  std::vector<Assembly*> assemblies() const;

  // A program may have many thousands of dynamic methods, whose contexts need neither these nor bindings.
  OnDemand<InternTable<Type>> constructed_types;
  OnDemand<InternTable<Method>> constructed_methods;

  // A GC handle to the managed AssemblyLoadContext, or 0 while there is none.
  std::atomic<intptr_t> managed_handle = 0;

 private:
  friend class Unloader;

  enum class State : uint8_t { Live, Dead, Freeing };

  struct Bindings;

  struct Dependency {
    const Dependency* next;
    LoadContext* context;
  };

  void claim(const void* start, size_t size_in_bytes);
  void claim_newest_chunk();

  Assembly* resolve(const AssemblyName& name, Assembly* requester);
  std::shared_ptr<const PeFile> open(const std::string& path, bool keeps);

  World& world_;
  const Lifetime lifetime_;
  std::atomic<State> state_ = State::Live;
  std::atomic<bool> is_kept_for_good_ = false;
  const uint64_t number_;
  LoadContext& binder_;
  Object* anchor_ = nullptr;
  StaticRoots roots_;
  std::atomic<const Dependency*> dependencies_ = nullptr;
  std::mutex arena_mutex_;
  Arena arena_;
  const void* claimed_chunk_ = nullptr;
  std::vector<const void*> claimed_;  // Its ranges in the AnnexTable.
  OnDemand<Bindings> bindings_;
};

}  // namespace hunch::vm
