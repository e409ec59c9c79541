#pragma once

#include "jit/arm64/hardware_builder.h"
#include "jit/intrinsics/vector_call.h"

namespace hunch::jit::arm64 {

// The number that a type is, points at, or has in the lanes of its vectors.
vm::Type* number_in(vm::Type* type);

// A call of a method of the Arm classes, seen through the lanes of its first parameter. A Vector64 is an F64.
struct ArmCall : VectorCall {
  explicit ArmCall(const IntrinsicCall& call) : VectorCall(call, ValueType::V128, number_in(call.parameter(0))) {}

  bool mentions(std::string_view word) const { return call.name.find(word) != std::string_view::npos; }
  ValueType result_type() const;  // Of the first vector, if it returns a tuple.
  // An argument that is a vector or a tuple of them.
  Vectors vectors_in(uint32_t index) const;
  Value tuple_of(const Vectors& vectors) const;

  // An argument that must be below `count`, or else it throws.
  Instruction* checked(Instruction* argument, uint32_t count) const;
  // The same, for the index of one of the lanes of `vector`.
  Instruction* checked_lane(Instruction* argument, const Instruction* vector) const {
    return checked(argument, size_of(vector->type) / lane_size());
  }

  // These take vectors of either width, and an index that has been checked.
  Instruction* extract_lane(Instruction* vector, Instruction* index) const;
  Instruction* insert_lane(Instruction* vector, Instruction* index, Instruction* value) const;
  Instruction* filled_with(Instruction* number, ValueType width) const;
};

// For an instruction that names a lane of `vector`.
Choice lane_choice(const Instruction* vector, uint32_t lane_size, Instruction* index);

}  // namespace hunch::jit::arm64
