#pragma once

#include "jit/intrinsics/families.h"
#include "jit/ir/vector_builder.h"

namespace hunch::jit {

// Void unless `type` is a vector that fits a register and whose lanes are numbers.
ValueType vector_type_of(vm::Type* type);

// A call, seen through the lanes of one of its types.
struct VectorCall : VectorBuilder {
  // `number` is the type of a lane.
  VectorCall(const IntrinsicCall& call, ValueType type, vm::Type* number);

  const IntrinsicCall& call;

  size_t count() const { return call.arguments.size(); }
  bool is_vector(uint32_t index) const { return vector_type_of(call.parameter(index)) != ValueType::Void; }
  vm::Type* return_type() const { return call.method->signature().return_type; }

  // A number stands for a vector that is full of it.
  Instruction* operator[](uint32_t index) const;
  // What the call yields, given the instruction that computes it. Nothing if that is null.
  Expansion finish(Instruction* result) const;
};

// The type that says what the lanes are, or null.
vm::Type* first_vector_of(const IntrinsicCall& call);

}  // namespace hunch::jit
