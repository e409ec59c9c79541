#pragma once

#include "jit/intrinsics/families.h"
#include "jit/ir/vector_builder.h"

namespace hunch::jit {

// Void unless `type` is a vector that fits a register and whose lanes are numbers.
ValueType vector_type_of(vm::Type* type);
// Whether `type` is such a vector of 64 bits. Its value is an F64.
bool is_short_vector(vm::Type* type);
// Whether a method's name is such as AsByte, and not Asin.
bool is_vector_cast(std::string_view name);

// A call, seen through the lanes of one of its types.
struct VectorCall : VectorBuilder {
  // `number` is the type of a lane.
  VectorCall(const IntrinsicCall& call, ValueType type, vm::Type* number);

  const IntrinsicCall& call;

  size_t count() const { return call.arguments.size(); }
  bool is_vector(uint32_t index) const { return vector_type_of(call.parameter(index)) != ValueType::Void; }
  vm::Type* return_type() const { return call.method->signature().return_type; }

  // The register that holds an argument which is a vector of any width.
  Instruction* held(uint32_t index) const;
  // A number, or a short vector, stands for a vector that is full of it.
  Instruction* operator[](uint32_t index) const;
  // The address of a load or a store, which may have a count of lanes after it.
  Instruction* address_at(uint32_t index) const;
  // What the call yields, given the instruction that computes it. Nothing if that is null. A short vector may be given
  // as the lower half of a V128.
  Expansion finish(Instruction* result) const;
};

// The type that says what the lanes are, or null.
vm::Type* first_vector_of(const IntrinsicCall& call, bool is_short = false);

}  // namespace hunch::jit
