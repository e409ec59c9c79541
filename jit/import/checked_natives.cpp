#include "jit/import/checked_natives.h"

#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

bool is_handle(const vm::Type* type, std::string_view name) {
  return type->is_value_type() && type->is_named("System.Runtime.CompilerServices", name);
}

// The variable is in a frame, so its address does not change.
Instruction* address_in(BodyBuilder& builder, const Value& handle) {
  return builder.coerce(handle.scalar(), ValueType::I64);
}

}  // namespace

void note_handle_type(BodyBuilder& builder) {
  vm::Method* method = builder.method;
  if (!method->is_generic() || !is_handle(method->owner(), "ObjectHandleOnStack")) return;
  builder.call_leaf(
      reinterpret_cast<const void*>(vm::note_declared_type), ValueType::Void,
      {address_in(builder, builder.arguments[0]), builder.graph.type_constant(method->instantiation()[0])});
}

NativeCheck::NativeCheck(BodyBuilder& builder) : builder_(builder) {
  const vm::TypeList parameters = builder.method->signature().parameters;
  for (size_t i = 0; i < parameters.size(); i++) {
    vm::Type* type = parameters[i];
    const Value& argument = builder.arguments.last(parameters.size())[i];
    if (is_handle(type, "ObjectHandleOnStack")) {
      Instruction* address = address_in(builder, argument);
      variables_.push_back(
          {address, builder.call_leaf(reinterpret_cast<const void*>(vm::declared_type_of), ValueType::I64, {address})});
    } else if (is_handle(type, "StringHandleOnStack")) {
      vm::Type* string = vm::core_type(builder.method->world(), vm::CoreType::String);
      variables_.push_back({address_in(builder, argument), builder.graph.type_constant(string)});
    } else if (type->is_byref() && type->element()->is_reference_type()) {
      variables_.push_back({argument.scalar(), builder.graph.type_constant(type->element())});
    }
  }
}

void NativeCheck::finish(const Value& result) {
  Graph& graph = builder_.graph;
  if (vm::Type* type = builder_.method->signature().return_type; type->is_reference_type())
    check(result.scalar(), graph.type_constant(type));
  for (const auto& [address, type] : variables_) check(builder_.load(Scalar::Ref, address), type);
  for (const Value& argument : builder_.arguments) {
    if (!argument.layout && argument.scalar()->type == ValueType::Ref) check(argument.scalar(), graph.i64(0));
  }
}

void NativeCheck::check(Instruction* object, Instruction* type) {
  builder_.call_runtime(vm::Helper::CheckNativeObject, ValueType::Void,
                        {object, type, builder_.graph.method_constant(builder_.method)});
}

}  // namespace hunch::jit
