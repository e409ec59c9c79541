#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "vm/objects/object.h"
#include "vm/threads/thread.h"

// How C++ keeps references across a collection. Each class here is a local variable that links itself into its
// thread, so they die in reverse order of birth. Make, use and destroy them in managed mode.
namespace hunch::vm {

class RootLink {
 public:
  RootLink(const RootLink&) = delete;
  RootLink& operator=(const RootLink&) = delete;

  // Reports this link and all the older ones.
  void visit_chain(gc::RootVisitor& visitor) const;

 protected:
  enum class Kind : uint8_t { References, Interiors, Pins, Value };

  // `extent` is a count of slots, or for a Value its Type*.
  RootLink(Kind kind, void* start, uintptr_t extent)
      : previous_(Thread::current().roots), start_(start), extent_(extent), kind_(kind) {
    link();
  }
  ~RootLink() { Thread::current().roots = previous_; }

 private:
  void link() { Thread::current().roots = this; }

  RootLink* previous_;
  void* start_;
  uintptr_t extent_;
  Kind kind_;
};

// One reference, which follows its object. In `root->field = allocate()` and `f(root, allocate())` the root may be
// read too early: allocate in a statement of its own.
template <typename T = Object>
class Root : RootLink {
 public:
  explicit Root(T* object = nullptr) : RootLink(Kind::References, &object_, 1), object_(object) {}

  Root& operator=(T* object) {
    object_ = object;
    return *this;
  }
  T* get() const { return object_; }
  T* operator->() const { return object_; }
  operator T*() const { return object_; }
  T** address() { return &object_; }

 private:
  T* object_;
};

// References that live in the caller's memory.
class RootedReferences : RootLink {
 public:
  explicit RootedReferences(std::span<Object*> slots) : RootLink(Kind::References, slots.data(), slots.size()) {}
};

// Byrefs that live in the caller's memory. They may point anywhere.
class RootedInteriors : RootLink {
 public:
  explicit RootedInteriors(std::span<void*> slots) : RootLink(Kind::Interiors, slots.data(), slots.size()) {}
  template <typename T>
  explicit RootedInteriors(T** slot) : RootLink(Kind::Interiors, slot, 1) {}
};

// Keeps the object at or around `address` alive and in place; or, given a type or a method, its context loaded.
class Pin : RootLink {
 public:
  explicit Pin(const void* address) : RootLink(Kind::Pins, &address_, 1), address_(address) {}

 private:
  const void* address_;
};

// A value of any type (a reference, a byref or a struct, byref-like or not) that lives outside the heap.
class RootedValue : RootLink {
 public:
  RootedValue(Type* type, void* value) : RootLink(Kind::Value, value, reinterpret_cast<uintptr_t>(type)) {}
};

// Reports the references and byrefs in a value of `type`.
void visit_value(Type* type, void* value, gc::RootVisitor& visitor);

// CoreLib's GCFrameRegistration: stack memory that managed code declares to hold roots.
struct RootFrame {
  RootFrame* previous;
  uintptr_t unused;
  void** slots;
  uint32_t count;
  int32_t holds_byrefs;
};

}  // namespace hunch::vm
