#pragma once

#include <cstdint>

#include "vm/objects/object.h"

namespace hunch::vm {
class Assembly;
class Module;
}  // namespace hunch::vm

// The structs through which CoreLib passes objects to a QCall, by value. Each holds the address of a local of the
// caller, which is a root: `get` is right even after a collection.
namespace hunch::runtime {

template <typename T>
struct HandleOnStack {
  T** slot;

  T* get() const { return *slot; }
  void set(T* object) const { *slot = object; }

  template <typename Derived>
  Derived* as() const {
    return static_cast<Derived*>(*slot);
  }
};

using ObjectHandleOnStack = HandleOnStack<vm::Object>;
using StringHandleOnStack = HandleOnStack<vm::String>;

struct QCallTypeHandle {
  vm::Object** object;  // The RuntimeType.
  uintptr_t handle;     // A TypeHandle: bit 1 is set for types that are not MethodTables.

  vm::Type* type() const { return reinterpret_cast<vm::Type*>(handle & ~uintptr_t{2}); }
};

struct QCallModule {
  vm::Object** object;  // The RuntimeModule.
  vm::Module* module;
};

struct QCallAssembly {
  vm::Object** object;  // The RuntimeAssembly.
  vm::Assembly* assembly;
};

// A Span<T> or a ReadOnlySpan<T>. It is not a root.
template <typename T>
struct Span {
  T* start;
  int32_t length;
};

// Interop.BOOL, and a `bool` marshalled as one.
using Bool32 = int32_t;

}  // namespace hunch::runtime
