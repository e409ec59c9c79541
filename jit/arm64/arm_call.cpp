#include "jit/arm64/arm_call.h"

#include <algorithm>

namespace hunch::jit::arm64 {

vm::Type* number_in(vm::Type* type) {
  if (type->is_pointer()) return type->element();
  return type->instantiation().empty() ? type : number_in(type->instantiation()[0]);
}

Choice lane_choice(const Instruction* vector, uint32_t lane_size, Instruction* index) {
  return {index, size_of(vector->type) / lane_size, 17U + std::countr_zero(lane_size)};
}

ValueType ArmCall::result_type() const { return value_type_of(layout_of(return_type()).pieces[0].scalar); }

Vectors ArmCall::vectors_in(uint32_t index) const {
  const Value value = call.builder.coerce(call.arguments[index], vm::argument_layout(call.method, index));
  return {value.parts.begin(), value.parts.begin() + value.part_count()};
}

Value ArmCall::tuple_of(const Vectors& vectors) const {
  Value tuple;
  tuple.layout = &layout_of(return_type());
  std::ranges::copy(vectors, tuple.parts.begin());
  return tuple;
}

Instruction* ArmCall::checked(Instruction* argument, uint32_t count) const {
  call.builder.throw_if(Condition::AboveEqual, argument, call.graph.i32(count), vm::FailureKind::ArgumentOutOfRange);
  return argument->is_integer() ? call.graph.i32(argument->immediate & (count - 1)) : argument;
}

Instruction* ArmCall::extract_lane(Instruction* vector, Instruction* index) const {
  if (vector->type == ValueType::V128 && index->is_integer()) return extract(vector, index->immediate);
  const Form form{is_float() ? Mnemonic::dup : Mnemonic::umov, lane_size(), lane_size() == 8};
  return call.builder.narrow(
      lane, compute(call.builder, value_type_of(lane), form, {vector}, lane_choice(vector, lane_size(), index)));
}

Instruction* ArmCall::insert_lane(Instruction* vector, Instruction* index, Instruction* value) const {
  if (vector->type == ValueType::V128 && index->is_integer() && value->type == value_type_of(lane))
    return insert(vector, index->immediate, value);
  const Form form{uses_float_register(value->type) ? Mnemonic::ins : Mnemonic::ins_general, lane_size()};
  return compute(call.builder, vector->type, form, {vector, value}, lane_choice(vector, lane_size(), index));
}

Instruction* ArmCall::filled_with(Instruction* number, ValueType width) const {
  Instruction* whole = emit(Opcode::Splat, {number});
  return width == type ? whole : VectorBuilder(call.builder, type, Scalar::F64).extract(whole, 0);
}

}  // namespace hunch::jit::arm64
