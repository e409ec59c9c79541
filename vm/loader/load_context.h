#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "gc/contract.h"
#include "vm/loader/intern_table.h"

namespace hunch::vm {

class Assembly;
class Method;
class PeFile;
class Type;
class World;
struct AssemblyName;

// Assembly names ignore the case of ASCII letters.
std::string fold_case(std::string name);

// Throws a FileNotFound failure, in .NET's words.
[[noreturn]] void fail_missing_assembly(const std::string& name);

// A scope for assembly names, and the owner of everything loaded into it: types, methods, statics and frozen objects
// all live in its arena. Any thread may call any function.
class LoadContext {
 public:
  LoadContext(World& world, uint32_t age);
  LoadContext(const LoadContext&) = delete;
  LoadContext& operator=(const LoadContext&) = delete;
  ~LoadContext();

  World& world() const { return world_; }

  // What is built from parts of several contexts belongs to the youngest of them.
  static LoadContext& younger(LoadContext& a, LoadContext& b) { return a.age_ >= b.age_ ? a : b; }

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

  // Finds or loads the assembly of that name. `try_bind` returns null where `bind` throws FileNotFound.
  Assembly* bind(const AssemblyName& name, Assembly* requester = nullptr);
  Assembly* try_bind(const AssemblyName& name, Assembly* requester = nullptr);
  Assembly* bind(std::string_view simple_name);

  // Like `try_bind`, but looks only at what is loaded and, in the default context, at the trusted assemblies.
  Assembly* find_known(const AssemblyName& name);

  // Loads an assembly from a file, or returns the one of the same name and build that is already here.
  // Throws what PeFile::open throws.
  Assembly* load_file(const std::string& path);
  Assembly* load(std::unique_ptr<PeFile> file);

  // Takes in an assembly that no name binds to.
  Assembly* adopt(std::unique_ptr<Assembly> assembly);

  std::vector<Assembly*> assemblies() const;

  InternTable<Type> constructed_types;
  InternTable<Method> constructed_methods;

  // A GC handle to the managed AssemblyLoadContext, or 0 while there is none.
  std::atomic<intptr_t> managed_handle = 0;

  // Whether the program may ask to unload it. Its memory is kept all the same.
  bool is_collectible = false;

 private:
  struct Bindings;

  Assembly* find_bound(const AssemblyName& name) const;

  World& world_;
  const uint32_t age_;
  std::mutex arena_mutex_;
  Arena arena_{Arena::Placement::PreferLow};
  mutable std::mutex bindings_mutex_;
  std::unique_ptr<Bindings> bindings_;
};

}  // namespace hunch::vm
