#pragma once

#include <string_view>

#include "vm/jit_interface/classes.h"
#include "vm/jit_interface/links.h"

// These tests link no VM. What the optimiser asks of one is answered as if this program were loaded:
//
//   class Animal {
//     static int Count;
//     Animal Friend;  // At offset 8.
//     int Age, Legs;  // At 16 and 20.
//     virtual int Speak();
//   }
//   sealed class Cat : Animal { override int Speak(); }
//   sealed class Dog : Animal { override int Speak(); }
//   class Mortal { ~Mortal(); }
//   class Ready { static readonly (int, int) Pair = (-2, 7); }  // The only class that has been initialised.
//
// There are also `object`, `int`, `int[]` and `Animal[]`.
namespace hunch::jit {

// Null if there is no such class, method or field.
void* find_sample(vm::Symbol symbol, std::string_view name);

inline vm::Type* sample_class(std::string_view name) {
  return static_cast<vm::Type*>(find_sample(vm::Symbol::Type, name));
}

}  // namespace hunch::jit
