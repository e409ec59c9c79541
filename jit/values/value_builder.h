#pragma once

#include <array>

#include "jit/ir/builder.h"
#include "jit/values/temporaries.h"

namespace hunch::vm {
class LoadContext;
struct Failure;
struct Signature;
}  // namespace hunch::vm

namespace hunch::jit {

// A value of any managed type: a scalar; the pieces of a small struct; or the address of a temporary slot that holds a
// large one. Nothing writes to that slot again until the value has been used.
struct Value {
  Value() = default;
  Value(Instruction* scalar) : parts{scalar} {}

  std::array<Instruction*, vm::max_pieces_in_registers> parts{};
  const vm::ValueLayout* layout = nullptr;  // Null unless it is a struct.

  bool is_void() const { return parts[0] == nullptr; }
  bool is_in_memory() const { return layout && !layout->travels_in_registers(); }
  size_t part_count() const { return is_void() ? 0 : layout && !is_in_memory() ? layout->pieces.size() : 1; }
  // Fails with InvalidProgram if it is a struct.
  Instruction* scalar() const;
};

bool is_delegate_invoke(vm::Method* method);  // Or its awaited form.

// The operands of a call, as they are gathered.
using Operands = ArenaVector<Instruction*>;

// Builds IR in the terms of the managed world: values of any type, objects, statics and calls.
class ValueBuilder : public Builder {
 public:
  // Builds the effect of a call in place, or returns nothing.
  using Expander = std::optional<Value> (*)(ValueBuilder& builder, vm::Method* method,
                                            std::span<const Value> arguments);

  ValueBuilder(Graph& graph, bool optimizes, Expander expand) : Builder(graph), optimizes(optimizes), expand(expand) {}

  const bool optimizes;
  const Expander expand;
  Temporaries temporaries;

  // IL's implicit conversions, as on a store to a variable of that type.
  Instruction* coerce(Instruction* value, ValueType type);
  Value coerce(const Value& value, const vm::ValueLayout& layout);

  // These make no null check.
  Value load_value(const vm::ValueLayout& layout, Instruction* base, int64_t offset = 0, Flag flags = Flag::None);
  void store_value(const vm::ValueLayout& layout, Instruction* base, int64_t offset, const Value& value,
                   Flag flags = Flag::None);
  Value field_of(const Value& whole, uint32_t offset, const vm::ValueLayout& layout);  // Of a struct.
  // Returns the address of a temporary that holds `value`.
  Instruction* spill(const Value& value, const vm::ValueLayout& layout);
  // Pieces leave out the padding, which would otherwise show old stack contents to code that reads the bytes.
  void clear_padding(const vm::ValueLayout& layout, Instruction* slot);
  Instruction* add_cleared_slot(const vm::ValueLayout& layout);
  Instruction* add_buffer(uint32_t size_in_bytes);
  // The value that a call passes as `scalars`. Takes those from the front.
  static Value take_passed(const vm::ValueLayout& layout, std::span<Instruction* const>& scalars);

  Instruction* new_object(vm::Type* type);
  Instruction* box(vm::Type* type, const Value& value);
  Instruction* type_object(vm::Type* type);
  Instruction* string_literal(vm::LoadContext& user, std::u16string_view text);
  Instruction* length_of(Instruction* array);
  void initialize_class(vm::Type* type);
  // Does nothing where `type` has no subclasses that could break array covariance.
  void check_element_type(Instruction* array, vm::Type* type);

  // A direct call, which may be expanded as an intrinsic.
  Value call_method(vm::Method* method, std::span<const Value> arguments);
  // Checks the receiver for null. Probing code records into `histogram`, and optimised code reads it.
  Value call_virtual(vm::Method* method, std::span<const Value> arguments, vm::TargetHistogram* histogram = nullptr);
  Value call_pointer(const vm::Signature& signature, Instruction* target, std::span<const Value> arguments,
                     vm::TargetHistogram* histogram = nullptr);
  // Appends the return buffer and then `target`, if it is not null, to the operands.
  Value finish_call(CallSite site, Operands& operands, const vm::ValueLayout* result, Instruction* target);
  Instruction* call_leaf(const void* function, ValueType type, std::initializer_list<Instruction*> arguments);
  Instruction* function_pointer(vm::Method* method);

  // These end the block.
  void throw_with(vm::Helper helper, std::initializer_list<Instruction*> arguments);
  void throw_failure(vm::Method* thrower, const vm::Failure& failure);

 protected:
  // Makes a new histogram one of methods or of classes. Null for one of the other sort, as a saved profile may have.
  vm::TargetHistogram* suit(vm::TargetHistogram* histogram, bool holds_methods) const;

 private:
  Instruction* add_temporary(const vm::ValueLayout& layout);
  void pass(Operands& operands, const Value& value, const vm::ValueLayout& layout);
  Operands pass_arguments(vm::Method* method, std::span<const Value> arguments);
  Value call_delegate(vm::Method* invoke, std::span<const Value> arguments, vm::TargetHistogram* histogram);
  void probe(vm::TargetHistogram* histogram, Instruction* target);
};

}  // namespace hunch::jit
