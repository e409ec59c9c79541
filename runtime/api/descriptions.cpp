// The Info structs. Each is the first part of a description, which also owns what it points to.

#include "runtime/api/boundary.h"
#include "runtime/api/signatures.h"
#include "vm/loader/assembly.h"
#include "vm/metadata/columns.h"
#include "vm/metadata/metadata.h"
#include "vm/types/field.h"
#include "vm/types/method.h"
#include "vm/types/type.h"
#include "vm/types/type_names.h"

namespace hunch::runtime::api {
namespace {

struct TypeDescription {
  HunchTypeInfo info;
  std::string name, full_name;
  std::vector<HunchType*> arguments;
};

struct MethodDescription {
  HunchMethodInfo info;
  std::string signature;
  std::vector<HunchType*> parameter_types;
  std::vector<const char*> parameter_names;
};

uint32_t flag_if(bool condition, uint32_t flag) { return condition ? flag : 0; }

bool is_public(vm::Type* type) {
  if (type->element() != nullptr) return is_public(type->element());
  const uint32_t visibility = type->attributes() & vm::type_flags::visibility_mask;
  return visibility == vm::type_flags::is_public ||
         (visibility == vm::type_flags::nested_public && is_public(type->enclosing_type()));
}

uint32_t flags_of(vm::Type* type) {
  return flag_if(is_public(type), HUNCH_IS_PUBLIC) |
         flag_if(type->is_abstract() && type->is_sealed(), HUNCH_IS_STATIC) |
         flag_if(type->is_abstract(), HUNCH_IS_ABSTRACT) | flag_if(type->contains_generic_parameters(), HUNCH_IS_OPEN) |
         flag_if(type->is_value_type(), HUNCH_IS_VALUE_TYPE) | flag_if(type->is_enum(), HUNCH_IS_ENUM) |
         flag_if(type->is_interface(), HUNCH_IS_INTERFACE) | flag_if(type->is_array(), HUNCH_IS_ARRAY) |
         flag_if(type->is_delegate(), HUNCH_IS_DELEGATE) | flag_if(type->is_byref(), HUNCH_IS_BY_REF) |
         flag_if(is_plain(type), HUNCH_IS_PLAIN);
}

uint32_t flags_of(const vm::Method* method) {
  if (method == nullptr) return 0;
  return flag_if(method->is_public(), HUNCH_IS_PUBLIC) | flag_if(method->is_static(), HUNCH_IS_STATIC) |
         flag_if(method->is_abstract(), HUNCH_IS_ABSTRACT) |
         flag_if(method->is_virtual() && !method->is_final(), HUNCH_IS_VIRTUAL) |
         flag_if(method->contains_generic_parameters(), HUNCH_IS_OPEN) |
         flag_if(method->is_constructor() || method->is_class_constructor(), HUNCH_IS_CONSTRUCTOR);
}

uint32_t flags_of(const vm::Field* field) {
  return flag_if((field->attributes() & vm::member_flags::access_mask) == vm::member_flags::is_public,
                 HUNCH_IS_PUBLIC) |
         flag_if(field->is_static(), HUNCH_IS_STATIC) |
         flag_if(field->is_init_only() || field->is_literal(), HUNCH_IS_READ_ONLY);
}

std::vector<HunchType*> handles_of(const Call& call, vm::TypeList types) {
  std::vector<HunchType*> handles;
  for (vm::Type* type : types) handles.push_back(call.handle_of(type));
  return handles;
}

vm::Type* type_of(const Property& property) {
  if (property.getter != nullptr) return property.getter->signature().return_type;
  const bool takes_value = property.setter != nullptr && property.setter->parameter_count() != 0;
  return takes_value ? property.setter->signature().parameters.back() : nullptr;
}

}  // namespace

extern "C" {

HunchStatus hunch_describe_assembly(HunchAssembly* assembly, const HunchAssemblyInfo** out) {
  return enter([&](Call& call) {
    vm::Assembly* found = call.resolve(assembly);
    *require(out, "out") = call.describe<HunchAssemblyInfo>(assembly, [&](HunchAssemblyInfo& info) {
      info = {found->name().data(), found->path().c_str(), call.handle_of(found->entry_point())};
    });
  });
}

HunchStatus hunch_describe_type(HunchType* type, const HunchTypeInfo** out) {
  return enter([&](Call& call) {
    vm::Type* found = call.resolve(type);
    *require(out, "out") =
        &call.describe<TypeDescription>(
                 type,
                 [&](TypeDescription& made) {
                   made.name = found->display_name();
                   made.full_name = found->full_name();
                   made.arguments = handles_of(call, found->instantiation());
                   made.info = {
                       .name = made.name.c_str(),
                       .full_name = made.full_name.c_str(),
                       .flags = flags_of(found),
                       .assembly = call.handle_of(found->module() != nullptr ? found->module()->assembly() : nullptr),
                       .base = call.handle_of(found->parent()),
                       .element = call.handle_of(found->is_enum() ? found->underlying_type() : found->element()),
                       .generic_arguments = made.arguments.data(),
                       .generic_argument_count = made.arguments.size(),
                       .size_in_bytes = is_plain(found) ? found->value_size() : 0};
                 })
             ->info;
  });
}

HunchStatus hunch_describe_method(HunchMethod* method, const HunchMethodInfo** out) {
  return enter([&](Call& call) {
    vm::Method* found = call.resolve(method);
    *require(out, "out") =
        &call.describe<MethodDescription>(method,
                                          [&](MethodDescription& made) {
                                            made.signature = signature_text(found);
                                            made.parameter_types = handles_of(call, found->signature().parameters);
                                            made.parameter_names = vm::parameter_names(found);
                                            made.info = {.name = found->name().data(),
                                                         .signature = made.signature.c_str(),
                                                         .flags = flags_of(found),
                                                         .owner = call.handle_of(found->owner()),
                                                         .result_type = call.handle_of(found->signature().return_type),
                                                         .parameter_types = made.parameter_types.data(),
                                                         .parameter_names = made.parameter_names.data(),
                                                         .parameter_count = made.parameter_types.size(),
                                                         .generic_argument_count = found->instantiation().size()};
                                          })
             ->info;
  });
}

HunchStatus hunch_describe_field(HunchField* field, const HunchFieldInfo** out) {
  return enter([&](Call& call) {
    vm::Field* found = call.resolve(field);
    *require(out, "out") = call.describe<HunchFieldInfo>(field, [&](HunchFieldInfo& info) {
      info = {found->name().data(), flags_of(found), call.handle_of(found->owner()), call.handle_of(found->type())};
    });
  });
}

HunchStatus hunch_describe_property(HunchProperty* property, const HunchPropertyInfo** out) {
  return enter([&](Call& call) {
    const Property& found = *call.resolve(property);
    *require(out, "out") = call.describe<HunchPropertyInfo>(property, [&](HunchPropertyInfo& info) {
      info = {.name = found.name.data(),
              .flags = flags_of(found.getter) | flags_of(found.setter) |
                       flag_if(found.setter == nullptr, HUNCH_IS_READ_ONLY),
              .owner = call.handle_of(found.owner),
              .type = call.handle_of(type_of(found)),
              .getter = call.handle_of(found.getter),
              .setter = call.handle_of(found.setter)};
    });
  });
}

}  // extern "C"
}  // namespace hunch::runtime::api
