#pragma once

#include <initializer_list>
#include <string_view>

#include "base/function_ref.h"
#include "jit/values/value_builder.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

namespace core_class {
constexpr std::string_view marshal = "System.Runtime.InteropServices.Marshal";
constexpr std::string_view stub_helpers = "System.StubHelpers.StubHelpers";
}  // namespace core_class

// Structured statements and calls into CoreLib, for code that has no IL. What must outlive a statement goes in a
// variable.
class StubBuilder {
 public:
  using Statement = FunctionRef<void()>;

  StubBuilder(ValueBuilder& builder, vm::World& world) : builder(builder), graph(builder.graph), world(world) {}

  ValueBuilder& builder;
  Graph& graph;
  vm::World& world;

  // These return the address of zeroed memory in the frame. A reference in it stays alive until the method returns.
  Instruction* variable(const vm::ValueLayout& layout);
  Instruction* variable(Scalar scalar) { return variable(layout_of(scalar)); }
  Instruction* variable_holding(const vm::ValueLayout& layout, const Value& value);

  Instruction* pointer_at(Instruction* address) { return builder.load(Scalar::I64, address); }
  Instruction* object_at(Instruction* address) { return builder.load(Scalar::Ref, address); }
  void set_pointer(Instruction* address, const Value& value) {
    builder.store_value(layout_of(Scalar::I64), address, 0, value);
  }
  void set_object(Instruction* address, const Value& value) { builder.store(Scalar::Ref, address, 0, value.scalar()); }
  void zero_bytes(Instruction* address, uint32_t size);
  void copy_bytes(Instruction* to, Instruction* from, uint32_t size);

  // The start of an object's fields, elements or characters.
  Instruction* data_of(Instruction* object, vm::Type* type);

  void when(Condition condition, Instruction* left, Instruction* right, Statement then);
  void unless_null(Instruction* value, Statement then);
  // `count` and the index are I64.
  void repeat(Instruction* count, FunctionRef<void(Instruction*)> body);
  // Runs `handler` if `body` throws, and lets the exception go on.
  void on_exception(Statement body, Statement handler);

  vm::Type* core_class(std::string_view full_name);
  // Calls the method of that name which takes that many arguments, `this` included.
  Value call(std::string_view class_name, std::string_view method_name, std::initializer_list<Value> arguments);

 private:
  void enter(Block* block) { builder.move_to(graph.blocks.emplace_back(block)); }
  void jump_into(Block* block);
  Block* make_block() { return graph.make_block(builder.block()->region); }
};

}  // namespace hunch::jit
