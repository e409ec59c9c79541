#include "vm/types/method_factory.h"

#include <algorithm>

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/async_methods.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/types/type_factory.h"

namespace hunch::vm {
namespace {

// Inlined, it would leave its last work item in the frame of an idle worker, where that keeps a host's script loaded.
bool is_loop_of_pool(const Method* method) {
  return method->world().containment != nullptr && method->name() == "Dispatch" &&
         method->owner()->is_named("System.Threading", "ThreadPoolWorkQueue");
}

struct ArrayAccessor {
  MethodKind kind;
  std::string_view name;
};

// An array type's methods are these, and then its constructors.
constexpr ArrayAccessor array_accessors[] = {
    {MethodKind::ArrayGet, "Get"}, {MethodKind::ArraySet, "Set"}, {MethodKind::ArrayAddress, "Address"}};
constexpr uint32_t accessor_count = std::size(array_accessors);

const Signature* make_array_signature(Type* array, MethodKind kind, uint32_t index_count) {
  std::vector<Type*> parameters(index_count, array->world().core_type(CoreType::Int32));
  Type* result = array->world().core_type(CoreType::Void);
  if (kind == MethodKind::ArrayGet) result = array->element();
  if (kind == MethodKind::ArrayAddress) result = array->element()->byref_type();
  if (kind == MethodKind::ArraySet) parameters.push_back(array->element());
  return array->context().make<Signature>(result, array->context().copy(parameters), true);
}

bool is_static_stub(StubKind kind) {
  return kind == StubKind::Invoke || kind == StubKind::Callback || kind == StubKind::HostEntry ||
         kind == StubKind::Structure || kind == StubKind::Resumed;
}

std::vector<Type*> static_stub_parameters(World& world, StubKind kind) {
  Type* word = world.core_type(CoreType::IntPtr);
  if (kind != StubKind::Structure) return {word, word};
  // The managed fields, the native ones, what to do, and a clean-up list.
  Type* byref = world.core_type(CoreType::Byte)->byref_type();
  return {byref, word, world.core_type(CoreType::Int32), byref};
}

}  // namespace

Method* MethodFactory::make(Type* owner, LoadContext& context, MethodKind kind, std::string_view name) {
  return new (context.allocate(sizeof(Method))) Method(owner, context, kind, name);
}

Method* MethodFactory::define(Type* owner, Token method_def) {
  Module* module = owner->module();
  const Metadata& metadata = module->metadata();
  Method* method =
      make(owner, owner->context(), MethodKind::Defined, metadata.get(column::method_def_name, method_def));
  method->token_ = method_def;
  method->attributes_ = static_cast<uint16_t>(metadata.get(column::method_def_flags, method_def));
  method->implementation_ = static_cast<uint16_t>(metadata.get(column::method_def_implementation_flags, method_def));
  if (is_loop_of_pool(method)) method->implementation_ |= implementation_flags::no_inlining;

  const MethodHeader header = read_method_header(method->signature_blob());
  if (method->is_static() == ((header.flags & signature_flags::has_this) != 0)) {
    fail_bad_image("a method's flags and signature disagree on whether it is static");
  }
  if ((header.flags & signature_flags::explicit_this) != 0 && header.parameter_count == 0)
    fail_bad_image("a method's signature lacks the `this` that it promises");
  if (header.generic_count != 0) {
    const TokenRange rows = metadata.find_all(column::generic_param_owner, method_def);
    if (rows.size() > UINT16_MAX) fail_type_load(owner, "a method of it has more than 65535 generic parameters");
    if (rows.size() != header.generic_count)
      fail_bad_image("a method's signature has the wrong number of generic parameters");
    const std::span<Type*> parameters = owner->context().array<Type*>(rows.size());
    for (const Token row : rows) parameters[rows.index_of(row)] = module->generic_parameter(row);
    method->arguments_ = parameters.data();
    method->argument_count_ = static_cast<uint16_t>(parameters.size());
  }
  if (method->implemented(implementation_flags::async)) method->async_role_ = role_of_marked_method(method);
  return method;
}

uint32_t MethodFactory::array_method_count(const Type* array) {
  if (!array->is_vector()) return accessor_count + 2;
  uint32_t levels = 0;
  for (const Type* level = array; level->is_vector(); level = level->element()) ++levels;
  return accessor_count + levels;
}

Method* MethodFactory::define_array_method(Type* array, uint32_t index) {
  const bool is_accessor = index < accessor_count;
  const ArrayAccessor role =
      is_accessor ? array_accessors[index] : ArrayAccessor{MethodKind::ArrayConstructor, ".ctor"};
  Method* method = make(array, array->context(), role.kind, role.name);
  method->attributes_ = member_flags::is_public | (is_accessor ? 0 : method_flags::runtime_special_name);
  method->signature_ =
      make_array_signature(array, role.kind, array->rank() * (is_accessor ? 1 : index - accessor_count + 1));
  return method;
}

Method* MethodFactory::define_dynamic(LoadContext& context, Type* owner, std::string_view name,
                                      const Signature* signature, TokenResolver* resolver) {
  // Its OpenDelegate stub follows it, which spares its context a table. See Stubs::forward.
  auto* records = static_cast<Method*>(context.allocate(2 * sizeof(Method)));
  auto* method = new (records) Method(owner, context, MethodKind::Dynamic, context.copy_text(name));
  auto* stub = new (records + 1) Method(owner, context, MethodKind::Stub, method->name_);
  stub->attributes_ = member_flags::is_public;
  stub->stub_kind_ = StubKind::OpenDelegate;
  stub->stub_target_ = method;
  method->attributes_ = member_flags::is_public | member_flags::is_static;
  method->signature_ = signature;
  method->resolver_ = resolver;
  return method;
}

Method* MethodFactory::instantiate(Method* generic, TypeList arguments) {
  if (arguments.size() != generic->argument_count_)
    fail_bad_image("a method has the wrong number of generic arguments");
  if (std::ranges::equal(arguments, generic->instantiation())) return generic;
  check_generic_arguments(arguments);

  LoadContext& context = owning_context(generic->context(), arguments);
  const auto matches = [&](const Method* method) {
    return method->uninstantiated_ == generic && std::ranges::equal(method->instantiation(), arguments);
  };
  return context.constructed_methods->intern(hash_construction(generic, 0, arguments), matches, [&] {
    Method* method = make(generic->owner_, context, generic->kind_, generic->name_);
    method->token_ = generic->token_;
    method->attributes_ = generic->attributes_;
    method->implementation_ = generic->implementation_;
    method->async_role_ = generic->async_role_;
    method->uninstantiated_ = generic;
    method->arguments_ = context.copy(arguments).data();
    method->argument_count_ = generic->argument_count_;
    return method;
  });
}

Method* MethodFactory::stub(Method* target, StubKind kind) {
  if (target->kind_ == MethodKind::Dynamic && kind == StubKind::OpenDelegate) return target + 1;
  const auto matches = [&](const Method* method) {
    return method->stub_target_ == target && method->stub_kind_ == kind;
  };
  const uint64_t hash = hash_construction(target, static_cast<uint64_t>(kind), {});
  return target->context().constructed_methods->intern(hash, matches, [&] {
    Method* method = make(target->owner_, target->context(), MethodKind::Stub, target->name_);
    method->attributes_ = member_flags::is_public | (is_static_stub(kind) ? member_flags::is_static : 0);
    method->stub_kind_ = kind;
    method->stub_target_ = target;
    if (kind < StubKind::Awaited) return method;
    // It is dispatched, and inlined or not, as its target is.
    method->async_role_ = role_of_awaited_form(target, kind);
    if (kind <= StubKind::AwaitedAsTask) method->attributes_ = target->attributes_ & ~method_flags::pinvoke;
    if (method->source() != method) method->implementation_ = target->implementation_;
    return method;
  });
}

const Signature* make_stub_signature(Method* target, StubKind kind) {
  if (kind >= StubKind::Awaited) return make_awaited_signature(target, kind);
  LoadContext& context = target->context();
  if (is_static_stub(kind)) {
    const std::vector<Type*> parameters = static_stub_parameters(target->world(), kind);
    return context.make<Signature>(target->world().core_type(CoreType::Void), context.copy(parameters));
  }
  const Signature& original = target->signature();
  if (kind != StubKind::OpenDelegate && kind != StubKind::OpenVirtualDelegate) return &original;

  std::vector<Type*> parameters(original.parameters.begin(), original.parameters.end());
  if (original.has_this) {
    Type* owner = target->owner();
    parameters.insert(parameters.begin(), owner->is_value_type() ? owner->byref_type() : owner);
  }
  return context.make<Signature>(original.return_type, context.copy(parameters), true);
}

}  // namespace hunch::vm
