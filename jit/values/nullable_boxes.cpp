#include "jit/values/nullable_boxes.h"

#include "vm/jit_interface/records.h"

namespace hunch::jit {

Instruction* box_nullable(ValueBuilder& builder, vm::Type* type, const Value& value) {
  Graph& graph = builder.graph;
  vm::Type* held = type->instantiation()[0];
  Instruction* nullable = builder.spill(builder.coerce(value, layout_of(type)), layout_of(type));
  Instruction* result = builder.add_cleared_slot(layout_of(Scalar::Ref));
  Block* has_value = graph.add_block(builder.block()->region);
  Block* done = graph.add_block(builder.block()->region);
  builder.branch(Condition::NotEqual, builder.load(Scalar::U8, nullable), graph.i32(0), has_value, done);
  builder.move_to(has_value);
  builder.store(Scalar::Ref, result, 0,
                builder.box(held, builder.load_value(layout_of(held), nullable, type->nullable_value_offset)));
  builder.jump(done);
  builder.move_to(done);
  return builder.load(Scalar::Ref, result);
}

Instruction* unbox_nullable(ValueBuilder& builder, vm::Type* type, Instruction* object) {
  Graph& graph = builder.graph;
  vm::Type* held = type->instantiation()[0];
  Instruction* result = builder.add_cleared_slot(layout_of(type));
  Region* region = builder.block()->region;
  Block* test = graph.add_block(region);
  Block* refuse = graph.add_block(region);
  Block* copy = graph.add_block(region);
  Block* done = graph.add_block(region);
  builder.branch(Condition::NotEqual, object, graph.zero(ValueType::Ref), test, done);
  builder.move_to(test);
  builder.branch(Condition::Equal, builder.type_of(object), graph.type_constant(held), copy, refuse, 1);
  builder.move_to(refuse);
  builder.throw_with(vm::Helper::ThrowInvalidCast, {builder.type_of(object), graph.type_constant(type)});
  builder.move_to(copy);
  builder.store(Scalar::U8, result, 0, graph.i32(1));
  builder.store_value(layout_of(held), result, type->nullable_value_offset,
                      builder.load_value(layout_of(held), object, vm::offsets::object_data));
  builder.jump(done);
  builder.move_to(done);
  return result;
}

}  // namespace hunch::jit
