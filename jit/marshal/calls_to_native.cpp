// P/Invokes, delegates over native functions, and unmanaged function pointers.

#include <algorithm>
#include <functional>

#include "jit/marshal/converter.h"
#include "jit/marshal/marshal.h"
#include "jit/values/native_calls.h"
#include "jit/values/native_shape.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using enum vm::Conversion;
using core_class::stub_helpers;
using vm::NativeParameter;

constexpr std::string_view any_marshaler = "System.StubHelpers.AsAnyMarshaler";

bool is_handle(const vm::NativeForm& form) { return form.is(SafeHandle) || form.is(CriticalHandle); }

// Whether C can use the object where it lies.
bool is_pinnable(const vm::NativeForm& form) {
  if (form.is(String)) return form.encoding == vm::Encoding::Utf16;
  if (!form.is(Array) || !form.element->is(Copy)) return false;
  vm::Type* element = form.element->type;
  return !layout_of(element).is_struct || element->is_named("System", "Decimal") ||
         vm::behavior_of(element->world()).pins_arrays_of_structs;
}

// Each argument declares its variables at once, and adds steps to the phases of the call. So the clean-up, which is
// emitted both for a return and for an exception, reads only what was set before anything could throw.
class OutgoingCall : Converter {
 public:
  OutgoingCall(ValueBuilder& builder, const vm::NativeSignature& signature)
      : Converter(builder, signature.method), signature_(signature) {}

  Value emit(Instruction* target, std::span<const Value> values) {
    if (std::ranges::any_of(signature_.parameters, uses_cleanup_list, &NativeParameter::form)) {
      cleanup_list = variable(Scalar::Ref);
      cleanup_.emplace_back([this] { call(stub_helpers, "DestroyCleanupList", {cleanup_list}); });
    }
    for (size_t i = 0; i < values.size(); i++) add_argument(signature_.parameters[i], values[i]);
    if (signature_.locale_position) add_locale(*signature_.locale_position);
    const bool converts_result = signature_.result && (signature_.returns_hresult || !signature_.result->form.is(Copy));
    if (converts_result) add_result(*signature_.result);

    if (cleanup_.empty()) {
      Instruction* returned = convert_and_call(target);
      if (signature_.result && !converts_result)
        return from_native_value(builder, signature_.result->form.type, returned);
    } else {
      if (signature_.result && !converts_result) add_result(*signature_.result);
      on_exception([&] { convert_and_call(target); }, [&] { run(cleanup_); });
      run(cleanup_);
    }
    return result_ ? builder.load_value(layout_of(result_->form->type), result_->managed) : Value();
  }

 private:
  using Phase = std::vector<std::function<void()>>;
  using Operand = std::function<NativeValue()>;

  static void run(const Phase& phase) {
    for (const auto& step : phase) step();
  }

  static NativeValue pointer(Instruction* value) { return {&layout_of(Scalar::I64), value}; }

  Instruction* convert_and_call(Instruction* target) {
    run(before_);
    std::vector<NativeValue> arguments;
    for (const Operand& operand : operands_) arguments.push_back(operand());
    const vm::ValueLayout* shape = signature_.returns_hresult ? &layout_of(Scalar::I32)
                                   : signature_.result        ? &shape_of(signature_.result->form, graph.arena)
                                                              : nullptr;
    const CallKind kind = signature_.suppresses_gc_transition ? CallKind::Leaf : CallKind::Native;
    if (signature_.sets_last_error)
      builder.call_leaf(reinterpret_cast<const void*>(vm::clear_errno), ValueType::Void, {});
    Instruction* returned = call_c_function(builder, kind, target, arguments, shape);
    if (signature_.sets_last_error)
      builder.call_leaf(reinterpret_cast<const void*>(vm::save_errno), ValueType::Void, {});

    if (result_ && !signature_.returns_hresult) {
      if (shape->is_struct) {
        copy_bytes(result_->native, returned, shape->size);
      } else {
        builder.store_value(*shape, result_->native, 0, returned);
      }
    }
    run(adoption_);
    if (signature_.returns_hresult) call(core_class::marshal, "ThrowExceptionForHR", {returned});
    run(after_);
    return returned;
  }

  Instruction* native_variable(const vm::NativeForm& form) {
    Instruction* home = builder.add_buffer(form.size);
    zero_bytes(home, form.size);
    return home;
  }

  bool is_count_of_array(size_t index) const {
    return std::ranges::any_of(signature_.parameters,
                               [&](const NativeParameter& other) { return other.form.count_parameter == index; });
  }

  void add_argument(const NativeParameter& parameter, const Value& value) {
    const vm::NativeForm& form = parameter.form;
    Instruction* managed = nullptr;
    if (parameter.is_byref) {
      managed = builder.coerce(value.scalar(), ValueType::Byref);
    } else if (!form.is(Copy) || is_count_of_array(places_.size())) {
      managed = variable_holding(layout_of(form.type), value);
    }
    const Place place = place_of(parameter, managed, form.is(Copy) ? nullptr : native_variable(form));
    places_.push_back(place);

    if (form.is(Copy)) {
      const NativeValue passed = parameter.is_byref ? pointer(managed) : to_native_value(builder, form.type, value);
      operands_.emplace_back([passed] { return passed; });
    } else if (parameter.is_byref) {
      add_reference(parameter, place);
      operands_.emplace_back([place] { return pointer(place.native); });
    } else {
      operands_.push_back(add_value(parameter, place));
    }
  }

  void add_locale(uint32_t position) {
    constexpr std::string_view culture_info = "System.Globalization.CultureInfo";
    const Value culture = call(culture_info, "get_CurrentCulture", {});
    const Value locale = builder.call_virtual(core_class(culture_info)->find_method("get_LCID"), {&culture, 1});
    const NativeValue passed{&layout_of(Scalar::I32), locale.scalar()};
    operands_.emplace(operands_.begin() + position, [passed] { return passed; });
  }

  void add_result(const NativeParameter& result) {
    result_ = place_of(result, variable(layout_of(result.form.type)), native_variable(result.form));
    if (signature_.returns_hresult) operands_.emplace_back([this] { return pointer(result_->native); });
    if (is_handle(result.form)) return receive_handle(*result_, nullptr);
    after_.emplace_back([this] { to_managed(*result_); });
    clear_later(*result_);
  }

  void clear_later(const Place& place) {
    if (owns_memory(*place.form)) cleanup_.emplace_back([=, this] { clear_native(place); });
  }

  void add_reference(const NativeParameter& parameter, const Place& place) {
    builder.null_check(place.managed);
    if (is_handle(parameter.form)) {
      Instruction* lent = parameter.is_in ? lend_handle(place) : nullptr;
      if (parameter.is_out) receive_handle(place, lent);
      return;
    }
    if (parameter.is_in) {
      if (parameter.form.is(Delegate)) variable_holding(layout_of(Scalar::Ref), object_at(place.managed));
      before_.emplace_back([=, this] { to_native(place); });
    }
    if (parameter.is_out) {
      after_.emplace_back([this, place, replaces = parameter.is_in] {
        if (replaces) clear_managed(place);
        read_count(place, places_);
        to_managed(place);
      });
    }
    clear_later(place);
  }

  Operand add_value(const NativeParameter& parameter, const Place& place) {
    const vm::NativeForm& form = parameter.form;
    if (is_pinnable(form))
      return [=, this] { return pointer(pinned_data(object_at(place.managed), place.form->type)); };
    if (form.is(ArrayWithOffset)) return [=, this] { return pointer(offset_into_array(place)); };
    if (form.is(ClassPointer)) return add_class(parameter, place);

    if (is_handle(form)) {
      lend_handle(place);
    } else if (form.is(AsAny)) {
      add_any(place, parameter.is_in, parameter.is_out);
    } else if (form.has_contents()) {
      add_contents(parameter, place);
    } else if (form.is(String) && form.encoding == vm::Encoding::Utf8) {
      add_utf8_string(place);
    } else {
      if (parameter.is_in || !form.is(Custom)) before_.emplace_back([=, this] { to_native(place); });
      if (parameter.is_out && form.is(Custom)) after_.emplace_back([=, this] { to_managed(place); });
      clear_later(place);
    }
    return [=, this]() -> NativeValue {
      const vm::ValueLayout& shape = shape_of(*place.form, graph.arena);
      if (!shape.is_struct) return {&shape, builder.load_value(shape, place.native).scalar()};
      // The callee may change its copy, and the clean-up needs the original.
      Instruction* copy = builder.add_buffer(shape.size);
      copy_bytes(copy, place.native, shape.size);
      return {&shape, copy};
    };
  }

  Instruction* pinned_data(Instruction* object, vm::Type* type) {
    return builder.select(Condition::Equal, object, graph.zero(ValueType::Ref), graph.i64(0), data_of(object, type));
  }

  Instruction* offset_into_array(const Place& place) {
    vm::Type* type = place.form->type;
    Instruction* array = builder.load(Scalar::Ref, place.managed, type->find_field("m_array")->offset());
    Instruction* offset = builder.load(Scalar::I32, place.managed, type->find_field("m_offset")->offset());
    return builder.element_address(pinned_data(array, type->vector_type()), builder.widen(offset), 1, 0);
  }

  void add_contents(const NativeParameter& parameter, const Place& place) {
    before_.emplace_back([=, this] { allocate_native(place); });
    if (parameter.is_in) before_.emplace_back([=, this] { fill_native(place); });
    if (parameter.is_out) after_.emplace_back([=, this] { fill_managed(place); });
    clear_later(place);
  }

  // A short string is converted on the stack.
  void add_utf8_string(const Place& place) {
    constexpr uint32_t longest_short_string = 256;
    Instruction* buffer = builder.add_buffer(3 * (longest_short_string + 2));
    before_.emplace_back([=, this] {
      Instruction* string = object_at(place.managed);
      unless_null(string, [&] {
        Instruction* room = builder.select(Condition::LessEqual, builder.length_of(string),
                                           graph.i32(longest_short_string), buffer, graph.i64(0));
        set_pointer(place.native,
                    call("System.StubHelpers.CSTRMarshaler", "ConvertToNative", {graph.i32(0), string, room}));
      });
    });
    cleanup_.emplace_back(
        [=, this] { when(Condition::NotEqual, pointer_at(place.native), buffer, [&] { clear_native(place); }); });
  }

  // An instance of a subclass has a layout of its own, which is found at run time. Only one of the two places below
  // gets the object, and the other passes null.
  Operand add_class(const NativeParameter& parameter, const Place& place) {
    vm::Type* type = parameter.form.type;
    const bool is_blittable = vm::native_layout(type).is_blittable;
    const Place derived{place.form, variable(Scalar::Ref), variable(Scalar::I64)};
    if (!type->is_sealed()) {
      Instruction* object = object_at(place.managed);
      unless_null(object, [&] {
        when(Condition::NotEqual, builder.type_of(object), graph.type_constant(type), [&] {
          set_object(derived.managed, object);
          set_object(place.managed, graph.zero(ValueType::Ref));
        });
      });
      add_any(derived, parameter.is_in || is_blittable, parameter.is_out || is_blittable);
    }
    if (!is_blittable) add_contents(parameter, place);
    return [=, this] {
      Instruction* exact = is_blittable ? pinned_data(object_at(place.managed), type) : pointer_at(place.native);
      Instruction* other = pointer_at(derived.native);
      return pointer(builder.select(Condition::Equal, other, graph.i64(0), exact, other));
    };
  }

  void add_any(const Place& place, bool is_in, bool is_out) {
    const int32_t flags = (is_in ? 0x10000000 : 0) | (is_out ? 0x20000000 : 0) |
                          (place.form->encoding == vm::Encoding::Utf8 ? 0x00FF0000 : 0);
    Instruction* marshaler = variable(layout_of(core_class(any_marshaler)));
    before_.emplace_back([=, this] {
      if (vm::dialect_of(world).any_marshaler_takes_value) {
        call(any_marshaler, ".ctor", {marshaler, object_at(place.managed), graph.i32(flags)});
      } else {
        vm::Type* array_state = core_class("System.StubHelpers.MngdNativeArrayMarshaler+MarshalerState");
        call(any_marshaler, ".ctor", {marshaler, variable(layout_of(array_state))});
      }
      set_pointer(place.native,
                  call(any_marshaler, "ConvertToNative", {marshaler, object_at(place.managed), graph.i32(flags)}));
    });
    after_.emplace_back([=, this] {
      call(any_marshaler, "ConvertToManaged", {marshaler, object_at(place.managed), pointer_at(place.native)});
    });
    cleanup_.emplace_back([=, this] { call(any_marshaler, "ClearNative", {marshaler, pointer_at(place.native)}); });
  }

  // Keeps a handle open for the length of the call. Returns the variable that holds it.
  Instruction* lend_handle(const Place& place) {
    Instruction* lent = variable_holding(layout_of(Scalar::Ref), object_at(place.managed));
    if (place.form->is(CriticalHandle)) {
      before_.emplace_back([=, this] { to_native(place); });
      return lent;
    }
    Instruction* is_held = variable(Scalar::U8);
    before_.emplace_back(
        [=, this] { set_pointer(place.native, call(stub_helpers, "SafeHandleAddRef", {object_at(lent), is_held})); });
    cleanup_.emplace_back([=, this] {
      unless_null(builder.load(Scalar::U8, is_held),
                  [&] { call(stub_helpers, "SafeHandleRelease", {object_at(lent)}); });
    });
    return lent;
  }

  // The object is made before the call and filled straight after it, so that no exception can leak the resource.
  // If a handle was `lent` in the same place and has not changed, it stays.
  void receive_handle(const Place& place, Instruction* lent) {
    Instruction* fresh = variable(Scalar::Ref);
    const auto value_of = [=, this](Instruction* home) { return handle_field(*place.form, object_at(home)); };
    before_.emplace_back([=, this] {
      const Value handle = builder.new_object(place.form->type);
      builder.call_method(place.form->type->default_constructor(), {&handle, 1});
      set_object(fresh, handle);
      if (!lent) set_pointer(place.native, pointer_at(value_of(fresh)));
    });
    adoption_.emplace_back([=, this] {
      const auto adopt = [&] {
        set_pointer(value_of(fresh), pointer_at(place.native));
        set_object(place.managed, object_at(fresh));
      };
      if (!lent) return adopt();
      when(Condition::NotEqual, pointer_at(place.native), pointer_at(value_of(lent)), adopt);
    });
  }

  const vm::NativeSignature& signature_;
  std::vector<Place> places_;
  std::optional<Place> result_;
  std::vector<Operand> operands_;
  Phase before_;
  Phase adoption_;  // Cannot throw.
  Phase after_;
  Phase cleanup_;
};

// A program's P/Invoke is bound by its first call, because the class constructor that has just run is the usual
// place to register a resolver.
Instruction* find_function(ValueBuilder& builder, vm::Method* pinvoke) {
  Graph& graph = builder.graph;
  if (vm::is_in_core_library(pinvoke)) return graph.link_constant(Symbol::Import, pinvoke);
  Instruction* cell = graph.link_constant(Symbol::ImportCell, pinvoke);
  const auto read_cell = [&] { return builder.load(Scalar::I64, cell, 0, Flag::Volatile); };
  StubBuilder(builder, pinvoke->world()).when(Condition::Equal, read_cell(), graph.i64(0), [&] {
    const NativeValue arguments[] = {{&layout_of(Scalar::I64), graph.method_constant(pinvoke)},
                                     {&layout_of(Scalar::I64), cell}};
    call_c_function(builder, CallKind::Runtime, graph.address_constant(vm::pinvoke_binder()), arguments, nullptr);
  });
  return read_cell();
}

}  // namespace

Value call_pinvoke(BodyBuilder& builder, std::span<const Value> arguments) {
  builder.initialize_owner();
  const vm::NativeSignature signature = vm::pinvoke_signature(builder.method);
  return OutgoingCall(builder, signature).emit(find_function(builder, builder.method), arguments);
}

Value call_native_delegate(ValueBuilder& builder, vm::Method* invoke, std::span<const Value> arguments) {
  Instruction* function = builder.load(Scalar::I64, arguments[0].scalar(), vm::offsets::delegate_open_target);
  const vm::NativeSignature signature = vm::delegate_signature(invoke, vm::Direction::ToNative);
  return OutgoingCall(builder, signature).emit(function, arguments.subspan(1));
}

Value call_function_pointer(ValueBuilder& builder, const vm::Signature& signature, Instruction* target,
                            std::span<const Value> arguments) {
  if (signature.has_this) return call_native(builder, signature, CallKind::Native, target, arguments);
  const vm::NativeSignature native = vm::function_pointer_signature(signature, builder.origin.frame->method);
  return OutgoingCall(builder, native).emit(target, arguments);
}

}  // namespace hunch::jit
