#include "jit/import/synthetic_bodies.h"

#include "base/checked_mode.h"
#include "jit/import/checked_natives.h"
#include "jit/intrinsics/intrinsics.h"
#include "jit/marshal/marshal.h"
#include "jit/values/native_calls.h"
#include "vm/jit_interface/interop.h"
#include "vm/jit_interface/premises.h"
#include "vm/jit_interface/records.h"

namespace hunch::jit {
namespace {

using vm::StubKind;

// for (i = 0; i < count; i++) result = list[i].Invoke(arguments)
void build_multicast(BodyBuilder& builder, vm::Method* invoke) {
  Graph& graph = builder.graph;
  Instruction* delegate = builder.arguments[0].scalar();
  const vm::contract::Dialect& dialect = vm::dialect_of(invoke->world());
  Instruction* list = builder.load(Scalar::Ref, delegate, vm::offsets::object_data + dialect.delegate_list);
  Instruction* count = builder.load(Scalar::I64, delegate, vm::offsets::object_data + dialect.delegate_count);
  Instruction* position = builder.add_cleared_slot(layout_of(Scalar::I64));
  builder.continue_in(builder.outer_region);
  Block* loop = builder.block();

  Instruction* index = builder.load(Scalar::I64, position);
  std::vector<Value> arguments(builder.arguments.begin(), builder.arguments.end());
  arguments[0] = builder.load(Scalar::Ref, builder.element_address(list, index, 8, vm::offsets::vector_data));
  for (Value& argument : arguments) {
    if (argument.is_in_memory()) argument = builder.load_value(*argument.layout, argument.parts[0]);
  }
  const Value result = builder.call_virtual(invoke, arguments, builder.histogram_at(0));
  Instruction* next = builder.binary(Opcode::Add, index, graph.i64(1));
  builder.store(Scalar::I64, position, 0, next);
  Block* done = graph.add_block(builder.outer_region);
  builder.branch(Condition::Less, next, count, loop, done);
  builder.move_to(done);
  builder.return_value(result);
}

void build_dynamic_interface_call(BodyBuilder& builder, vm::Method* declaration) {
  Instruction* target =
      builder.call_runtime(vm::Helper::FindDynamicTarget, ValueType::I64,
                           {builder.arguments[0].scalar(), builder.graph.method_constant(declaration)});
  builder.return_value(builder.call_pointer(declaration->signature(), target, builder.arguments, nullptr));
}

// On .NET only a call from IL expands this, and wraps. Any other runs the method's own IL, which saturates.
bool keeps_own_il(vm::Method* method) { return method->name() == "ConvertToInteger" && vm::is_in_core_library(method); }

Value call_from_stub(BodyBuilder& builder, vm::Method* target, std::span<const Value> arguments) {
  if (!keeps_own_il(target)) return builder.call_method(target, arguments);
  return builder.call_pointer(target->signature(), builder.function_pointer(target), arguments);
}

// See vm::invoke. The second argument is the address of the address of the result.
void build_invoke(BodyBuilder& builder, vm::Method* target) {
  const vm::ValueLayout* byref = &layout_of(Scalar::Byref);
  std::vector<Value> arguments(vm::argument_count(target));
  for (uint32_t i = 0; i < arguments.size(); i++) {
    Instruction* address = builder.load(Scalar::Byref, builder.arguments[0].scalar(), int64_t{8} * i);
    const vm::ValueLayout& layout = vm::argument_layout(target, i);
    arguments[i] = &layout == byref ? address : builder.load_value(layout, address);
  }
  const Value value = call_from_stub(builder, target, arguments);
  if (const vm::ValueLayout* result = vm::result_layout(target->signature().return_type)) {
    builder.store_value(*result, builder.load(Scalar::Byref, builder.arguments[1].scalar()), 0, value);
  }
  builder.return_value({});
}

// It is static, so nothing overrides it.
[[noreturn]] void refuse_abstract_target(vm::Method* target) {
  if (!vm::behavior_of(target->world()).abstract_target_is_bad_image) vm::fail(vm::FailureKind::EntryPointNotFound);
  vm::fail(vm::FailureKind::BadImageFormat,
           "An attempt was made to load a program with an incorrect format.\n (0x8007000B)");
}

void build_stub(BodyBuilder& builder) {
  vm::Method* target = builder.method->stub_target();
  const std::span<Value> arguments = builder.arguments;
  // A target that is inlined here loses the poll at its entry, on which a stack limit and an abort depend.
  const bool only_forwards = builder.method->stub_kind() <= StubKind::DynamicInterface;
  if (only_forwards && builder.optimizes && !builder.is_inlined() && builder.may_be_contained())
    builder.emit(Opcode::Poll, ValueType::Void);
  switch (builder.method->stub_kind()) {
    case StubKind::Unboxing:
      arguments[0] = builder.address(arguments[0].scalar(), vm::offsets::object_data);
      return builder.return_from_call(builder.call_method(target, arguments));
    case StubKind::OpenDelegate:
      if (target->is_abstract()) refuse_abstract_target(target);
      return builder.return_from_call(call_from_stub(builder, target, arguments.subspan(1)));
    case StubKind::OpenVirtualDelegate:
      return builder.return_from_call(builder.call_virtual(target, arguments.subspan(1), builder.histogram_at(0)));
    case StubKind::Multicast: return build_multicast(builder, target);
    case StubKind::DynamicInterface: return build_dynamic_interface_call(builder, target);
    case StubKind::Invoke: return build_invoke(builder, target);
    case StubKind::NativeFunction: return builder.return_value(call_native_delegate(builder, target, arguments));
    case StubKind::HostEntry: return call_from_host(builder, target, arguments[0].scalar());
    case StubKind::Structure:
      convert_structure(builder, target->instantiation()[0], arguments);
      return builder.return_value({});
    default:
      call_from_native(builder, target, arguments[0].scalar(), arguments[1].scalar());
      return builder.return_value({});
  }
}

// Activator.CreateInstance<T>(), where that is plain `new T()`. The IL takes a long way round, through reflection.
bool build_activation(BodyBuilder& builder) {
  vm::Method* method = builder.method;
  if (!method->is_generic() || method->name() != "CreateInstance" ||
      !method->owner()->is_named("System", "Activator")) {
    return false;
  }
  vm::note_unrepeatable();
  vm::Type* type = method->instantiation()[0];
  vm::Method* constructor = type->is_array() ? nullptr : type->default_constructor();
  if (constructor ? !constructor->is_public() || type->is_abstract() : !type->is_value_type()) return false;

  const vm::ValueLayout& layout = layout_of(type);
  const Value self = type->is_value_type() ? builder.add_cleared_slot(layout) : builder.new_object(type);
  if (constructor) {
    Region* region = builder.make_region(vm::ClauseKind::Catch, builder.outer_region);
    region->caught_type = vm::core_type(method->world(), vm::CoreType::Exception);
    builder.continue_in(region);
    builder.call_method(constructor, {&self, 1});
    builder.continue_in(builder.outer_region);
    Block* done = builder.block();
    builder.throw_with(vm::Helper::WrapInvocationError, {builder.begin_landing_pad(region)});
    builder.move_to(done);
  }
  builder.return_value(type->is_value_type() ? builder.load_value(layout, self.scalar()) : self);
  return true;
}

// Such as Math.Sin. It has no way to reach memory.
bool is_function_of_floats(const vm::Signature& signature) {
  const auto is_float_type = [](vm::Type* type) {
    return type->element_type() == vm::ElementType::R4 || type->element_type() == vm::ElementType::R8;
  };
  return !signature.has_this && !signature.parameters.empty() && is_float_type(signature.return_type) &&
         std::ranges::all_of(signature.parameters, is_float_type);
}

bool build_core_library_method(BodyBuilder& builder) {
  vm::Method* method = builder.method;
  if (keeps_own_il(method)) return false;
  if (const std::optional<Value> value = expand_intrinsic(builder, method, builder.arguments)) {
    builder.return_value(*value);
    return true;
  }
  const vm::NativeBinding native = vm::native_of(method);
  if (!native.function) {
    if (is_checked_mode()) note_handle_type(builder);
    return build_activation(builder);
  }
  std::optional<NativeCheck> check;
  if (is_checked_mode()) check.emplace(builder);
  const Value result = call_native(
      builder, method->signature(), native.is_leaf ? CallKind::Leaf : CallKind::Runtime,
      builder.graph.constant(ValueType::I64, reinterpret_cast<int64_t>(native.function), Symbol::Native, method),
      builder.arguments);
  if (native.is_leaf && is_function_of_floats(method->signature()))
    builder.graph.edit_site(result.scalar()).is_droppable = true;
  if (check) check->finish(result);
  builder.return_value(result);
  return true;
}

bool is_unsupplied_internal_call(vm::Method* method) {
  return method->is_internal_call() && !method->is_pinvoke() && !method->is_runtime_implemented() &&
         !vm::is_in_core_library(method) && !vm::is_host_function(method);
}

Value build_without_il(BodyBuilder& builder) {
  vm::Method* method = builder.method;
  const std::span<Value> arguments = builder.arguments;
  const bool is_qcall = method->is_qcall();
  if (method->is_pinvoke() && !is_qcall) return call_pinvoke(builder, arguments);
  if (method->owner()->is_array() && method->kind() != vm::MethodKind::ArrayConstructor) {
    return access_array(builder, method, arguments, false);
  }
  if (method->owner()->is_delegate() && method->is_runtime_implemented() && method->signature().has_this) {
    if (method->name() == "Invoke") return builder.call_method(method, arguments);
    if (!method->is_constructor() || arguments.size() != 3) vm::fail(vm::FailureKind::PlatformNotSupported);
    builder.call_runtime(vm::Helper::ConstructDelegate, ValueType::Void,
                         {arguments[0].scalar(), builder.coerce(arguments[1].scalar(), ValueType::Ref),
                          builder.coerce(arguments[2].scalar(), ValueType::I64)});
    return {};
  }
  if (vm::is_host_function(method)) return call_host_function(builder, arguments);
  vm::refuse_com_class(method->owner());
  if (is_qcall || method->is_internal_call()) {
    const std::string name = is_qcall ? std::string(method->native_import().entry_point) : method->display_name();
    vm::fail(vm::FailureKind::NotImplemented, "Hunch does not implement the native method '" + name + "'.");
  }
  vm::fail(vm::FailureKind::BadImageFormat,
           "The method '" + method->display_name() + "' has no body. It may have been trimmed.");
}

}  // namespace

bool build_synthetic_body(BodyBuilder& builder) {
  vm::Method* method = builder.method;
  if (method->kind() == vm::MethodKind::Stub) {
    builder.count_call();
    build_stub(builder);
    return true;
  }
  if (vm::is_in_core_library(method) && build_core_library_method(builder)) return true;
  if (method->body()) return false;
  if (is_unsupplied_internal_call(method)) {
    builder.throw_failure(method,
                          {vm::FailureKind::Security, "Only the class library may declare an InternalCall method."});
    return true;
  }
  builder.return_value(build_without_il(builder));
  return true;
}

Value access_array(ValueBuilder& builder, vm::Method* method, std::span<const Value> arguments, bool is_readonly) {
  vm::Type* type = method->owner();
  Instruction* array = builder.coerce(arguments[0].scalar(), ValueType::Ref);
  builder.null_check(array);
  const int64_t rank = type->rank();
  // Where T[*] is named the object may be a vector, which lacks the bounds. The padding after its length is zero, and
  // serves as its lower bound.
  Instruction* bounds_size = builder.graph.i64(type->is_vector() ? 0 : 8 * rank);
  if (rank == 1 && !type->is_vector()) {
    constexpr int64_t vector_base_size = 24;
    Instruction* base_size =
        builder.load(Scalar::I32, builder.type_of(array), offsetof(vm::Type, base_size), Flag::Immutable);
    bounds_size = builder.binary(Opcode::Sub, builder.widen(base_size), builder.graph.i64(vector_base_size));
  }
  Instruction* data = builder.element_address(array, bounds_size, 1, vm::offsets::vector_data);
  Instruction* flat = builder.graph.i32(0);
  for (int64_t dimension = 0; dimension < rank; dimension++) {
    const auto bound = [&](int64_t position) {
      return builder.load(Scalar::I32, data, 4 * (position - 2 * rank), Flag::Immutable);
    };
    Instruction* index = builder.coerce(arguments[dimension + 1].scalar(), ValueType::I32);
    Instruction* length = rank == 1 ? builder.length_of(array) : bound(dimension);
    if (!type->is_vector()) index = builder.binary(Opcode::Sub, index, bound(rank + dimension));
    builder.emit(Opcode::BoundsCheck, ValueType::Void, {index, length});
    flat = builder.binary(Opcode::Add, builder.binary(Opcode::Mul, flat, length), index);
  }

  const vm::ValueLayout& layout = layout_of(type->element());
  const bool is_set = method->kind() == vm::MethodKind::ArraySet;
  if (is_set && type->element()->is_reference_type()) {
    builder.emit(Opcode::CheckStore, ValueType::Void,
                 {array, builder.coerce(arguments.back().scalar(), ValueType::Ref)});
  }
  if (method->kind() == vm::MethodKind::ArrayAddress && !is_readonly)
    builder.check_element_type(array, type->element());
  Instruction* element = builder.element_address(data, builder.widen(flat, Flag::Unsigned), layout.size, 0);
  if (!is_set) return method->kind() == vm::MethodKind::ArrayGet ? builder.load_value(layout, element) : element;
  builder.store_value(layout, element, 0, arguments.back());
  return {};
}

}  // namespace hunch::jit
