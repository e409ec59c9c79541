// Callbacks. An exception that leaves one ends the process, so they have no clean-up.

#include "gc/heap.h"
#include "jit/marshal/converter.h"
#include "jit/marshal/marshal.h"
#include "jit/values/native_calls.h"
#include "jit/values/native_shape.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using enum vm::Conversion;

vm::NativeSignature signature_of(vm::Method* target) {
  return vm::is_unmanaged_callers_only(target) ? vm::callers_only_signature(target)
                                               : vm::delegate_signature(target, vm::Direction::FromNative);
}

class Callback : Converter {
 public:
  Callback(ValueBuilder& builder, vm::Method* target) : Converter(builder, target), signature_(signature_of(target)) {}

  void emit(Instruction* frame, std::vector<Value> arguments) {
    std::vector<const vm::ValueLayout*> shapes;
    for (const vm::NativeParameter& parameter : signature_.parameters)
      shapes.push_back(parameter.is_byref ? &layout_of(Scalar::I64) : &shape_of(parameter.form, graph.arena));
    const std::optional<vm::NativeParameter>& result = signature_.result;
    IncomingCall incoming(builder, frame, shapes, result ? &shape_of(result->form, graph.arena) : nullptr);

    for (size_t i = 0; i < shapes.size(); i++) add_place(signature_.parameters[i], incoming.argument_address(i));
    for (size_t i = 0; i < shapes.size(); i++) convert_in(signature_.parameters[i], places_[i]);
    for (size_t i = 0; i < shapes.size(); i++) arguments.push_back(argument(signature_.parameters[i], places_[i]));
    const Value value = builder.call_method(signature_.method, arguments);
    for (size_t i = 0; i < shapes.size(); i++) convert_out(signature_.parameters[i], places_[i]);
    if (!result) return;

    const vm::ValueLayout& layout = layout_of(result->form.type);
    if (result->form.is(Copy)) {
      builder.store_value(layout, incoming.result_address(), 0, value);
    } else {
      const Place place = place_of(*result, variable_holding(layout, value), incoming.result_address());
      to_native(place);
      clear_managed(place);
    }
    incoming.finish();
  }

 private:
  // A blittable value is used where it lies.
  void add_place(const vm::NativeParameter& parameter, Instruction* passed) {
    Instruction* native = parameter.is_byref ? pointer_at(passed) : passed;
    Instruction* managed = parameter.form.is(Copy) ? native : variable(layout_of(parameter.form.type));
    places_.push_back(place_of(parameter, managed, native));
  }

  Value argument(const vm::NativeParameter& parameter, const Place& place) {
    if (!parameter.is_byref) return builder.load_value(layout_of(parameter.form.type), place.managed);
    return place.managed;
  }

  void convert_in(const vm::NativeParameter& parameter, const Place& place) {
    if (parameter.form.is(Copy) || (parameter.is_byref && !parameter.is_in)) return;
    read_count(place, places_);
    if (parameter.is_byref) return unless_null(place.native, [&] { to_managed(place); });
    if (parameter.form.has_contents() && !parameter.is_in) return allocate_managed(place);
    to_managed(place);
  }

  // What the caller passed in and gets a replacement for is ours to free.
  void convert_out(const vm::NativeParameter& parameter, const Place& place) {
    if (parameter.form.is(Copy)) return;
    if (parameter.is_out && parameter.is_byref) {
      unless_null(place.native, [&] {
        if (parameter.is_in) clear_native(place);
        to_native(place);
      });
    } else if (parameter.is_out && parameter.form.has_contents()) {
      fill_native(place);
    }
    clear_managed(place);
  }

  const vm::NativeSignature signature_;
  std::vector<Place> places_;
};

}  // namespace

void call_from_native(ValueBuilder& builder, vm::Method* target, Instruction* frame, Instruction* delegate_handle) {
  std::vector<Value> receiver;
  if (!target->is_static())
    receiver.emplace_back(builder.load(Scalar::Ref, delegate_handle, offsetof(gc::Handle, target)));
  Callback(builder, target).emit(frame, std::move(receiver));
}

}  // namespace hunch::jit
