#include "jit/marshal/stub_builder.h"

#include "jit/values/native_calls.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

Instruction* StubBuilder::variable(const vm::ValueLayout& layout) {
  Instruction* slot = add_word_slot(builder, layout);
  builder.clear(layout, slot);
  return slot;
}

Instruction* StubBuilder::variable_holding(const vm::ValueLayout& layout, const Value& value) {
  Instruction* slot = add_word_slot(builder, layout);
  builder.store_value(layout, slot, 0, value);
  return slot;
}

void StubBuilder::zero_bytes(Instruction* address, uint32_t size) {
  builder.clear(*graph.arena.make<vm::ValueLayout>(size, 1U, true), address);
}

void StubBuilder::copy_bytes(Instruction* to, Instruction* from, uint32_t size) {
  builder.copy(*graph.arena.make<vm::ValueLayout>(size, 1U, true), to, from);
}

Instruction* StubBuilder::data_of(Instruction* object, vm::Type* type) {
  if (!type->is_array())
    return builder.address(object, type->is_string() ? vm::offsets::string_chars : vm::offsets::object_data);
  const int64_t bounds_size = type->is_vector() ? 0 : int64_t{8} * type->rank();
  return builder.address(object, int64_t{vm::offsets::vector_data} + bounds_size);
}

void StubBuilder::jump_into(Block* block) {
  if (!builder.block()->is_terminated()) builder.jump(block);
  enter(block);
}

void StubBuilder::when(Condition condition, Instruction* left, Instruction* right, Statement then) {
  Block* taken = make_block();
  Block* done = make_block();
  builder.branch(condition, left, right, taken, done);
  enter(taken);
  then();
  jump_into(done);
}

void StubBuilder::unless_null(Instruction* value, Statement then) {
  when(Condition::NotEqual, value, value->type == ValueType::Byref ? graph.i64(0) : graph.zero(value->type), then);
}

void StubBuilder::repeat(Instruction* count, FunctionRef<void(Instruction*)> body) {
  Instruction* position = variable(Scalar::I64);
  Block* header = make_block();
  jump_into(header);
  Instruction* index = pointer_at(position);
  when(Condition::Less, index, count, [&] {
    body(index);
    set_pointer(position, builder.binary(Opcode::Add, index, graph.i64(1)));
    builder.jump(header);
  });
}

void StubBuilder::on_exception(Statement body, Statement handler) {
  Block* done = make_block();
  auto* region = graph.arena.make<Region>(builder.block()->region, make_block(), vm::ClauseKind::Finally);
  jump_into(graph.make_block(region));
  body();
  builder.jump(done);

  enter(region->landing_pad);
  Instruction* exception = builder.emit(Opcode::Catch, ValueType::Ref, {}, Flag::NotNull);
  Instruction* unwind_target = builder.emit(Opcode::UnwindTarget, ValueType::I64);
  handler();
  builder.throw_with(vm::Helper::ResumeUnwinding, {exception, unwind_target});
  enter(done);
}

vm::Type* StubBuilder::core_class(std::string_view full_name) { return vm::find_core_type(world, full_name); }

Value StubBuilder::call(std::string_view class_name, std::string_view method_name,
                        std::initializer_list<Value> arguments) {
  vm::Type* type = core_class(class_name);
  const auto count = static_cast<int>(arguments.size());
  vm::Method* method = type->try_find_method(method_name, count);
  if (!method || !method->is_static()) method = type->find_method(method_name, count - 1);
  return builder.call_method(method, arguments);
}

}  // namespace hunch::jit
