#include "vm/types/type_names.h"

#include <fmt/core.h>

#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

std::string join(TypeList types, std::string_view separator, FunctionRef<std::string(Type*)> name_of) {
  std::string text;
  for (size_t i = 0; i < types.size(); ++i) text.append(i == 0 ? "" : separator).append(name_of(types[i]));
  return text;
}

std::string full_name_of(Type* type) { return type->full_name(); }
std::string display_name_of(Type* type) { return type->display_name(); }

std::string escape(std::string_view name) {
  std::string text;
  for (const char c : name) {
    if (std::string_view(",[]&*+\\").find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return text;
}

// What follows the element's name in that of an array, a pointer or a byref.
std::string suffix(const Type* type) {
  if (type->is_vector()) return "[]";
  if (type->is_array()) return type->rank() == 1 ? "[*]" : fmt::format("[{}]", std::string(type->rank() - 1, ','));
  return type->is_pointer() ? "*" : "&";
}

std::string display_arguments(TypeList arguments) {
  return arguments.empty() ? "" : fmt::format("<{}>", join(arguments, ", ", &display_name_of));
}

// A nested type repeats the parameters of the types around it, and C# shows each where it was declared.
std::string display_definition(Type* definition, TypeList arguments) {
  std::string text;
  if (Type* enclosing = definition->enclosing_type()) {
    const size_t inherited = std::min(enclosing->instantiation().size(), arguments.size());
    text = display_definition(enclosing, arguments.first(inherited)) + ".";
    arguments = arguments.subspan(inherited);
  }
  const std::string_view name = definition->name();
  return text.append(name.substr(0, name.rfind('`'))) + display_arguments(arguments);
}

std::string name_in_signature(Type* type) {
  return type->is_primitive() || type->is_void() ? simple_name(type) : type->full_name();
}

}  // namespace

std::string simple_name(Type* type) {
  return type->element() != nullptr ? simple_name(type->element()) + suffix(type) : escape(type->name());
}

std::string qualified_definition_name(Type* type) {
  if (type->element() != nullptr) return qualified_definition_name(type->element()) + suffix(type);
  std::string text;
  if (Type* enclosing = type->enclosing_type()) text = qualified_definition_name(enclosing) + "+";
  if (!type->namespace_name().empty()) text += escape(type->namespace_name()) + ".";
  return text + escape(type->name());
}

std::string unnested_name(Type* type) {
  if (type->element() != nullptr) return unnested_name(type->element()) + suffix(type);
  Type* enclosing = type->enclosing_type();
  return type->full_name().substr(enclosing != nullptr ? qualified_definition_name(enclosing).size() + 1 : 0);
}

std::string serialized_name(Type* type, AssemblyNamer name_of) {
  if (type->element() != nullptr) return serialized_name(type->element(), name_of) + suffix(type);
  if (type->definition() == type) return qualified_definition_name(type);
  const std::string arguments = join(type->instantiation(), ",", [&](Type* argument) {
    return fmt::format("[{}, {}]", serialized_name(argument, name_of), name_of(argument->module()->assembly()));
  });
  return fmt::format("{}[{}]", qualified_definition_name(type), arguments);
}

std::string describe_method_reference(Module& module, Type* owner, std::string_view name, Bytes signature) {
  const std::string member = fmt::format("{}.{}", qualified_definition_name(owner), name);
  try {
    const Signature* types =
        SignatureDecoder(module, signature, owner->generic_context()).method_signature(module.context());
    return fmt::format("{} {}({})", name_in_signature(types->return_type), member,
                       join(types->parameters, ", ", &name_in_signature));
  } catch (const Failure&) {
    return member;  // The signature is generic, or names a type that is missing too.
  }
}

std::string Type::full_name() {
  if (element_ != nullptr) return element_->full_name() + suffix(this);
  if (is_function_pointer()) {
    return fmt::format("{}({})", function_signature_->return_type->full_name(),
                       join(function_signature_->parameters, ", ", &full_name_of));
  }
  if (argument_count_ == 0) return qualified_definition_name(this);
  return fmt::format("{}[{}]", qualified_definition_name(this), join(instantiation(), ",", &full_name_of));
}

std::string Type::display_name() {
  if (is_byref()) return "ref " + element_->display_name();
  if (element_ != nullptr) return element_->display_name() + suffix(this);
  if (is_function_pointer()) {
    const Signature& signature = function_signature();
    return fmt::format("delegate*{}<{}{}{}>", signature.is_unmanaged() ? " unmanaged" : "",
                       join(signature.parameters, ", ", &display_name_of), signature.parameters.empty() ? "" : ", ",
                       signature.return_type->display_name());
  }
  if (const PrimitiveType* primitive = find_primitive(element_type_)) return std::string(primitive->keyword);
  if (is_string()) return "string";
  if (is(CoreType::Object)) return "object";
  return display_definition(definition_, instantiation());
}

std::string Method::display_name() {
  if (stub_target_ != nullptr) return stub_target_->display_name();
  if (kind_ == MethodKind::Dynamic) return std::string(name_);
  return fmt::format("{}.{}{}", owner_->display_name(), name_, display_arguments(instantiation()));
}

}  // namespace hunch::vm
