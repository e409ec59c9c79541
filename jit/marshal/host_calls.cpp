// Calls to and from the program that embeds the runtime. References cross as its handles, and everything else as it
// lies in memory: the host has refused any signature for which that will not do.

#include "jit/marshal/marshal.h"
#include "jit/marshal/stub_builder.h"
#include "jit/values/native_calls.h"
#include "jit/values/native_shape.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

class HostCall : StubBuilder {
 public:
  HostCall(BodyBuilder& body, vm::Method* method)
      : StubBuilder(body, method->world()),
        body_(body),
        method_(method),
        host_(vm::host_of(world)),
        types_(vm::argument_types(method)),
        result_type_(method->signature().return_type) {}

  Value to_host(std::span<const Value> arguments) {
    const vm::HostFunction target = host_.find_function(method_);
    std::vector<NativeValue> passed = {word(graph.address_constant(target.data))};
    for (size_t i = 0; i < types_.size(); i++) {
      passed.push_back(types_[i]->is_reference_type() ? word(new_handle(arguments[i]))
                                                      : to_native_value(builder, types_[i], arguments[i]));
    }
    Instruction* result = result_type_->is_void() ? nullptr : variable(layout_in_c(result_type_));
    if (result) passed.push_back(word(result));
    Instruction* status =
        call_c_function(builder, CallKind::Native, graph.address_constant(target.function), passed, &status_layout_);

    // The result may be one of the arguments, so it is read before they are released.
    if (result_type_->is_reference_type()) result = take_over(pointer_at(result), status);
    for (size_t i = 0; i < types_.size(); i++) {
      if (types_[i]->is_reference_type()) call_helper(host_.helpers.release, {passed[i + 1]});
    }
    unless_null(status, [&] {
      call_helper(host_.helpers.raise, {{&status_layout_, status}});
      builder.unreachable();
    });
    return result ? builder.load_value(layout_of(result_type_), result) : Value();
  }

  void from_host(Instruction* frame) {
    std::vector<const vm::ValueLayout*> shapes;
    for (vm::Type* type : types_)
      shapes.push_back(type->is_value_type() ? &shape_of(type, graph.arena) : &layout_of(Scalar::I64));
    if (!result_type_->is_void()) shapes.push_back(&layout_of(Scalar::I64));
    IncomingCall incoming(builder, frame, shapes, &status_layout_);
    const auto finish = [&](Instruction* status) {
      builder.store(Scalar::I32, incoming.result_address(), 0, status);
      incoming.finish();
      body_.return_value({});
    };

    std::vector<Instruction*> places;
    for (size_t i = 0; i < types_.size(); i++) {
      places.push_back(types_[i]->is_reference_type() ? variable(Scalar::Ref) : incoming.argument_address(i));
      if (!types_[i]->is_reference_type()) continue;
      const bool is_this = i == 0 && !method_->is_static();
      Instruction* status = resolve(pointer_at(incoming.argument_address(i)), types_[i], !is_this, places[i]);
      unless_null(status, [&] { finish(status); });
    }
    std::vector<Value> arguments;
    for (size_t i = 0; i < types_.size(); i++) arguments.push_back(builder.load_value(layout_of(types_[i]), places[i]));

    const Value value = method_->is_static() ? builder.call_method(method_, arguments)
                                             : builder.call_virtual(method_, arguments, body_.histogram_at(0));
    if (!result_type_->is_void()) {
      Instruction* out = pointer_at(incoming.argument_address(types_.size()));
      unless_null(out, [&] {
        builder.store_value(layout_in_c(result_type_), out, 0,
                            result_type_->is_reference_type() ? new_handle(value) : value);
      });
    }
    finish(graph.i32(0));
  }

 private:
  static const vm::ValueLayout& layout_in_c(vm::Type* type) {
    return type->is_reference_type() ? layout_of(Scalar::I64) : layout_of(type);
  }
  static NativeValue word(Instruction* value) { return {&layout_of(Scalar::I64), value}; }

  template <typename Function>
  Instruction* call_helper(Function* helper, std::initializer_list<NativeValue> arguments,
                           const vm::ValueLayout* result = nullptr) {
    return call_c_function(builder, CallKind::Runtime, graph.address_constant(reinterpret_cast<const void*>(helper)),
                           arguments, result);
  }

  Instruction* new_handle(const Value& object) {
    return call_helper(host_.helpers.new_handle, {{&layout_of(Scalar::Ref), object.scalar()}}, &layout_of(Scalar::I64));
  }

  Instruction* resolve(Instruction* handle, vm::Type* type, bool allows_null, Instruction* slot) {
    return call_helper(
        host_.helpers.resolve,
        {word(handle), word(graph.type_constant(type)), {&status_layout_, graph.i32(allows_null)}, word(slot)},
        &status_layout_);
  }

  // Returns a variable with the object that a host function has returned. A bad handle replaces a good `status`.
  Instruction* take_over(Instruction* handle, Instruction*& status) {
    Instruction* object = variable(Scalar::Ref);
    Instruction* outcome = variable_holding(status_layout_, status);
    when(Condition::Equal, status, graph.i32(0), [&] {
      builder.store(Scalar::I32, outcome, 0, resolve(handle, result_type_, true, object));
      call_helper(host_.helpers.release, {word(handle)});
    });
    status = builder.load(Scalar::I32, outcome);
    return object;
  }

  BodyBuilder& body_;
  vm::Method* const method_;
  vm::Host& host_;
  const std::vector<vm::Type*> types_;
  vm::Type* const result_type_;
  const vm::ValueLayout& status_layout_ = layout_of(Scalar::I32);
};

}  // namespace

Value call_host_function(BodyBuilder& builder, std::span<const Value> arguments) {
  builder.initialize_owner();
  return HostCall(builder, builder.method).to_host(arguments);
}

void call_from_host(BodyBuilder& builder, vm::Method* target, Instruction* frame) {
  HostCall(builder, target).from_host(frame);
}

}  // namespace hunch::jit
