#pragma once

#include "jit/intrinsics/intrinsics.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {

// A call that may be an intrinsic.
struct IntrinsicCall {
  ValueBuilder& builder;
  Graph& graph;
  vm::Method* method;
  std::string_view name;
  std::span<const Value> arguments;

  // An argument that is not a struct, converted to its declared type.
  Instruction* operator[](uint32_t index) const {
    return builder.coerce(arguments[index], vm::argument_layout(method, index)).scalar();
  }
  Instruction* checked_pointer(uint32_t index) const {
    builder.null_check((*this)[index]);
    return (*this)[index];
  }
  vm::Type* type_argument(size_t index = 0) const { return method->instantiation()[index]; }
  vm::Type* parameter(size_t index) const { return method->signature().parameters[index]; }
  Value truth(bool value) const { return graph.i32(value ? 1 : 0); }
};

using Expansion = std::optional<Value>;

// Each serves the methods of one class.
Expansion expand_unsafe(const IntrinsicCall& call);
Expansion expand_interlocked(const IntrinsicCall& call);
Expansion expand_volatile(const IntrinsicCall& call);
Expansion expand_memory_marshal(const IntrinsicCall& call);
Expansion expand_span(const IntrinsicCall& call);
Expansion expand_span_helpers(const IntrinsicCall& call);
Expansion expand_ordinal(const IntrinsicCall& call);
Expansion expand_string(const IntrinsicCall& call);

Expansion expand_monitor(const IntrinsicCall& call);
Expansion expand_layout_marshaler(const IntrinsicCall& call);

Expansion expand_object(const IntrinsicCall& call);
Expansion expand_type(const IntrinsicCall& call);
Expansion expand_enum(const IntrinsicCall& call);
Expansion expand_runtime_helpers(const IntrinsicCall& call);

Expansion expand_math(const IntrinsicCall& call);
Expansion expand_float(const IntrinsicCall& call);
Expansion expand_bit_converter(const IntrinsicCall& call);
Expansion expand_bit_operations(const IntrinsicCall& call);
Expansion expand_binary_primitives(const IntrinsicCall& call);

// This serves all the vector classes.
Expansion expand_vector(const IntrinsicCall& call);

}  // namespace hunch::jit
