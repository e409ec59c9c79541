// Calling methods, properties, delegates and constructors with HunchValues.

#include "runtime/api/signatures.h"
#include "runtime/api/values.h"
#include "runtime/reflection/invocation.h"
#include "vm/dispatch/delegates.h"
#include "vm/dispatch/virtual_dispatch.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/abort.h"
#include "vm/execution/invoke.h"
#include "vm/failure.h"
#include "vm/objects/allocation.h"
#include "vm/services/class_initialization.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::runtime::api {
namespace {

using Values = std::span<const HunchValue>;

Values values_of(const HunchValue* args, size_t count) { return {count != 0 ? require(args, "args") : nullptr, count}; }

vm::Type* variable_type(vm::Type* type) { return type->is_byref() ? type->element() : type; }

// Null pointers, which for most calls need no allocation.
template <typename T>
class Variables : public std::span<T> {
 public:
  explicit Variables(size_t count) : many_(count > few_.size() ? count : 0) {
    std::span<T>::operator=({many_.empty() ? few_.data() : many_.data(), count});
  }
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;

 private:
  std::array<T, 8> few_{};
  std::vector<T> many_;
};

// The rooted variables of one call: `this`, then the parameters, then the result.
class Frame {
 public:
  Frame(const Call& call, vm::Method* method, Values values)
      : call_(call), signature_(method->signature()), values_(check(call, method, values)) {
    vm::throw_if_aborting();  // The method may have no poll at which to notice.
    for (size_t i = 0; i < values.size(); i++) {
      vm::Type* type = variable_type(signature_.parameters[i]);
      const HunchValue& value = values[i].kind == HUNCH_REF ? *values[i].as.ref : values[i];
      make_variable(i + 1, type);
      if (value.kind != HUNCH_VOID) store(call, type, addresses_[i + 1], value);
    }
  }

  // `method` has the signature that this was made for.
  void invoke(vm::Method* method, const vm::Root<>& self, HunchValue* out) {
    vm::Type* result_type = signature_.return_type;
    const size_t result = addresses_.size() - 1;
    if (result_type->is_byref()) {
      addresses_[result] = &words_[result];
    } else if (!result_type->is_void()) {
      make_variable(result, result_type);
    }
    objects_[0] = self;
    const bool takes_value = self != nullptr && method->owner()->is_value_type();
    addresses_[0] = takes_value ? static_cast<void*>(self->data()) : static_cast<void*>(objects_.data());
    const size_t first = method->is_static() ? 1 : 0;
    vm::invoke(method, addresses_.subspan(first, result - first), addresses_[result]);

    if (result_type->is_byref()) addresses_[result] = words_[result];
    if (result_type->is_byref() && addresses_[result] == nullptr)
      vm::throw_exception(vm::create_exception({vm::FailureKind::NullReference}));
    write_back();
    if (out != nullptr)
      *out = result_type->is_void() ? hunch_void() : load(call_, variable_type(result_type), addresses_[result]);
  }

  vm::Object* construct(vm::Method* constructor) {
    const vm::Root<> object(runtime::construct(constructor, addresses_.subspan(1, values_.size())));
    write_back();
    return object;
  }

 private:
  static Values check(const Call& call, vm::Method* method, Values values) {
    const vm::Signature& signature = method->signature();
    if (values.size() != signature.parameters.size()) {
      refuse_argument("{} is {}, and cannot take {} argument{}", method->display_name(), signature_text(method),
                      values.size(), values.size() == 1 ? "" : "s");
    }
    for (size_t i = 0; i < values.size(); i++) {
      check_fit(call, signature.parameters[i], values[i],
                [&] { return fmt::format("parameter {} of {}", i + 1, method->display_name()); });
    }
    if (!signature.return_type->is_void()) check_storable(variable_type(signature.return_type));
    return values;
  }

  // A struct lives in a box, where the collector knows its references.
  void make_variable(size_t index, vm::Type* type) {
    if (type->is_reference_type()) {
      addresses_[index] = static_cast<void*>(&objects_[index]);
    } else if (type->value_size() <= sizeof(void*) && !(type->is_value_type() && type->contains_references())) {
      addresses_[index] = static_cast<void*>(&words_[index]);
    } else {
      objects_[index] = vm::new_object(type);
      addresses_[index] = objects_[index]->data();
    }
  }

  void write_back() {
    for (size_t i = 0; i < values_.size(); i++) {
      if (values_[i].kind == HUNCH_REF)
        *values_[i].as.ref = load(call_, signature_.parameters[i]->element(), addresses_[i + 1]);
    }
  }

  const Call& call_;
  const vm::Signature& signature_;
  const Values values_;

  const size_t count_ = values_.size() + 2;
  Variables<vm::Object*> objects_{count_};
  Variables<void*> words_{count_};
  Variables<void*> addresses_{count_};
  const vm::RootedReferences rooted_objects_{objects_};
  const vm::RootedInteriors rooted_addresses_{addresses_};
};

enum class Dispatch : uint8_t { Virtual, Exact };

void call_method(Call& call, vm::Method* method, HunchObject* self, Values values, HunchValue* out, Dispatch dispatch) {
  check_callable(method);
  const vm::Root<> object(resolve_self(call, self, method->owner(), method->is_static()));
  Frame frame(call, method, values);
  if (dispatch == Dispatch::Virtual && object != nullptr && method->is_virtual()) {
    method = vm::resolve_virtual(object->type, method);
    if (method->stub_kind() == vm::StubKind::Unboxing) method = method->stub_target();
  }
  if (method->is_abstract()) refuse_argument("{} is abstract", method->display_name());
  if (method->token() != 0) vm::ensure_module_initialized(method->module());
  frame.invoke(method, object, out);
}

void check_constructible(vm::Type* type) {
  check_storable(type);
  if (type->is_delegate()) refuse_argument("{} is a delegate: see hunch_new_delegate", type->display_name());
  if (type->is_abstract() || type->is_type_desc()) refuse_argument("{} is abstract", type->display_name());
  if (!type->is_array()) vm::ensure_module_initialized(type->module());
}

// Null for a struct's default value.
vm::Method* choose_constructor(const Call& call, vm::Type* type, Values values) {
  std::vector<vm::Method*> candidates;
  for (uint32_t index = 0; index < type->method_count(); index++) {
    vm::Method* method = type->method_at(index);
    if (method->is_constructor() && method->parameter_count() == values.size()) candidates.push_back(method);
  }
  if (candidates.empty() && values.empty() && type->is_value_type()) return nullptr;
  // A lone candidate stays, to say what is wrong with the arguments.
  if (candidates.size() > 1) {
    std::erase_if(candidates, [&](vm::Method* method) {
      return !std::ranges::equal(
          method->signature().parameters, values,
          [&](vm::Type* parameter, const HunchValue& value) { return fits(call, parameter, value); });
    });
  }
  if (candidates.empty()) refuse_argument("no constructor of {} takes those arguments", type->display_name());
  if (candidates.size() > 1) {
    refuse_argument("both the constructors {} and {} of {} take those arguments", signature_text(candidates[0]),
                    signature_text(candidates[1]), type->display_name());
  }
  return candidates[0];
}

}  // namespace

extern "C" {

HunchStatus hunch_call(HunchMethod* method, HunchObject* self, const HunchValue* args, size_t arg_count,
                       HunchValue* out) {
  return enter([&](Call& call) {
    call_method(call, call.resolve(method), self, values_of(args, arg_count), out, Dispatch::Virtual);
  });
}

HunchStatus hunch_call_exact(HunchMethod* method, HunchObject* self, const HunchValue* args, size_t arg_count,
                             HunchValue* out) {
  return enter([&](Call& call) {
    call_method(call, call.resolve(method), self, values_of(args, arg_count), out, Dispatch::Exact);
  });
}

HunchStatus hunch_call_delegate(HunchObject* delegate, const HunchValue* args, size_t arg_count, HunchValue* out) {
  return enter([&](Call& call) {
    const vm::Root<> object(call.resolve(delegate, "delegate"));
    if (!object->type->is_delegate()) refuse_argument("{} is not a delegate", object->type->display_name());
    call_method(call, vm::delegate_invoke_method(object->type), delegate, values_of(args, arg_count), out,
                Dispatch::Exact);
  });
}

HunchStatus hunch_get_property(HunchProperty* property, HunchObject* self, HunchValue* out) {
  return enter([&](Call& call) {
    const Property* found = call.resolve(property);
    if (found->getter == nullptr) refuse_argument("{} has no getter", found->display_name());
    call_method(call, found->getter, self, {}, require(out, "out"), Dispatch::Virtual);
  });
}

HunchStatus hunch_set_property(HunchProperty* property, HunchObject* self, HunchValue value) {
  return enter([&](Call& call) {
    const Property* found = call.resolve(property);
    if (found->setter == nullptr) refuse_argument("{} has no setter", found->display_name());
    call_method(call, found->setter, self, {&value, 1}, nullptr, Dispatch::Virtual);
  });
}

HunchStatus hunch_new_object(HunchType* type, const HunchValue* args, size_t arg_count, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Type* made = call.resolve(type);
    const Values values = values_of(args, arg_count);
    check_constructible(made);
    if (vm::Method* constructor = choose_constructor(call, made, values)) {
      *out = call.new_handle(Frame(call, constructor, values).construct(constructor));
    } else {
      *out = made->is_nullable() ? nullptr : call.new_handle(vm::new_object(made));
    }
  });
}

HunchStatus hunch_construct(HunchMethod* constructor, const HunchValue* args, size_t arg_count, HunchObject** out) {
  return enter([&](Call& call) {
    require(out, "out");
    vm::Method* method = call.resolve(constructor, "constructor");
    if (!method->is_constructor()) refuse_argument("{} is not a constructor", method->display_name());
    check_constructible(method->owner());
    *out = call.new_handle(Frame(call, method, values_of(args, arg_count)).construct(method));
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
