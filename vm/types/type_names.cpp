#include "vm/types/type_names.h"

#include <fmt/core.h>

#include "vm/failure.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

// What follows the element's name in that of an array, a pointer or a byref.
std::string suffix(const Type* type) {
  if (type->is_vector()) return "[]";
  if (type->is_array()) return type->rank() == 1 ? "[*]" : fmt::format("[{}]", std::string(type->rank() - 1, ','));
  return type->is_pointer() ? "*" : "&";
}

// Types share their parts, so a name may be vastly longer than what made the type. Past the limits it ends in "...".
class NameWriter {
 public:
  using Form = void (NameWriter::*)(Type*);

  explicit NameWriter(const AssemblyNamer* name_of = nullptr) : name_of_(name_of) {}

  std::string spell(Form form, Type* type) {
    write(form, type);
    return take();
  }

  std::string take() { return is_cut_ ? text_ + "..." : std::move(text_); }

  void append(std::string_view text) {
    is_cut_ |= text_.size() + text.size() > limits::type_name_length;
    if (!is_cut_) text_ += text;
  }

  void write(Form form, Type* type) {
    if (enter()) (this->*form)(type);
    --depth_;
  }

  void list(Form form, TypeList types, std::string_view separator) {
    for (size_t i = 0; i < types.size() && !is_cut_; ++i) {
      if (i != 0) append(separator);
      write(form, types[i]);
    }
  }

  void simple(Type* type) {
    if (!derived(&NameWriter::simple, type)) escape(type->name());
  }

  void qualified(Type* type) {
    if (derived(&NameWriter::qualified, type)) return;
    if (type->shared() != nullptr) enclosing_names(type->module()->metadata(), type->token());
    with_namespace(type);
  }

  void full(Type* type) {
    if (derived(&NameWriter::full, type)) return;
    if (type->is_function_pointer()) {
      write(&NameWriter::full, type->function_signature().return_type);
      return enclosed("(", &NameWriter::full, type->function_signature().parameters, ", ", ")");
    }
    qualified(type);
    full_arguments(type);
  }

  void unnested(Type* type) {
    if (derived(&NameWriter::unnested, type)) return;
    if (type->is_function_pointer()) return full(type);
    with_namespace(type);
    full_arguments(type);
  }

  void serialized(Type* type) {
    if (derived(&NameWriter::serialized, type)) return;
    qualified(type);
    if (type->definition() != type) enclosed("[", &NameWriter::with_assembly, type->instantiation(), ",", "]");
  }

  void in_signature(Type* type) { return type->is_primitive() || type->is_void() ? simple(type) : full(type); }

  void display(Type* type) {
    if (type->is_byref()) {
      append("ref ");
      return write(&NameWriter::display, type->element());
    }
    if (derived(&NameWriter::display, type)) return;
    if (type->is_function_pointer()) return display_function_pointer(type->function_signature());
    if (const PrimitiveType* primitive = find_primitive(type->element_type())) return append(primitive->keyword);
    if (type->is_string()) return append("string");
    if (type->is(CoreType::Object)) return append("object");
    display_definition(type->definition(), type->instantiation());
  }

  void display_arguments(TypeList arguments) {
    if (!arguments.empty()) enclosed("<", &NameWriter::display, arguments, ", ", ">");
  }

  void enclosed(std::string_view open, Form form, TypeList types, std::string_view separator, std::string_view close) {
    append(open);
    list(form, types, separator);
    append(close);
  }

 private:
  // Returns whether there is room for another level. The caller leaves it either way.
  bool enter() {
    constexpr uint32_t ordinary_depth = 8;
    ++depth_;
    is_cut_ |= depth_ > limits::generic_depth || (depth_ > ordinary_depth && is_short_of_stack());
    return !is_cut_;
  }

  void escape(std::string_view name) {
    for (size_t special = 0; !is_cut_ && (special = name.find_first_of(",[]&*+\\")) != std::string_view::npos;) {
      append(name.substr(0, special));
      append("\\");
      append(name.substr(special, 1));
      name.remove_prefix(special + 1);
    }
    append(name);
  }

  // Writes an array, a pointer or a byref, and returns false for any other type.
  bool derived(Form form, const Type* type) {
    if (type->element() == nullptr) return false;
    write(form, type->element());
    append(suffix(type));
    return true;
  }

  void with_namespace(const Type* type) { with_namespace({type->namespace_name(), type->name()}); }

  void with_namespace(QualifiedName name) {
    escape(name.namespace_name);
    if (!name.namespace_name.empty()) append(".");
    escape(name.name);
  }

  // They come from the metadata, since an emitted type may be created before the one around it.
  void enclosing_names(const Metadata& metadata, Token definition) {
    const uint32_t visibility = metadata.get(column::type_def_flags, definition) & type_flags::visibility_mask;
    const Token enclosing = visibility < type_flags::nested_public ? 0 : metadata.enclosing_type(definition);
    if (enclosing == 0) return;
    if (enter()) enclosing_names(metadata, enclosing);
    --depth_;
    with_namespace(metadata.type_name(enclosing));
    append("+");
  }

  void full_arguments(const Type* type) {
    if (!type->instantiation().empty()) enclosed("[", &NameWriter::full, type->instantiation(), ",", "]");
  }

  void with_assembly(Type* type) {
    append("[");
    Type* innermost = type;
    while (innermost->element() != nullptr) innermost = innermost->element();
    // A function pointer has no name of its own, but as an argument it is spelled out.
    innermost->is_function_pointer() ? full(type) : serialized(type);
    if (!is_cut_) append(", " + (*name_of_)(type->module()->assembly()) + "]");
  }

  void display_function_pointer(const Signature& signature) {
    enclosed(signature.is_unmanaged() ? "delegate* unmanaged<" : "delegate*<", &NameWriter::display,
             signature.parameters, ", ", signature.parameters.empty() ? "" : ", ");
    write(&NameWriter::display, signature.return_type);
    append(">");
  }

  // A nested type repeats the parameters of the types around it, and C# shows each where it was declared.
  void display_definition(Type* definition, TypeList arguments) {
    if (Type* enclosing = definition->enclosing_type()) {
      const size_t inherited = std::min(enclosing->instantiation().size(), arguments.size());
      if (enter()) display_definition(enclosing, arguments.first(inherited));
      --depth_;
      append(".");
      arguments = arguments.subspan(inherited);
    }
    append(definition->name().substr(0, definition->name().rfind('`')));
    display_arguments(arguments);
  }

  const AssemblyNamer* name_of_;
  std::string text_;
  uint32_t depth_ = 0;
  bool is_cut_ = false;
};

}  // namespace

std::string simple_name(Type* type) { return NameWriter().spell(&NameWriter::simple, type); }
std::string qualified_definition_name(Type* type) { return NameWriter().spell(&NameWriter::qualified, type); }
std::string unnested_name(Type* type) { return NameWriter().spell(&NameWriter::unnested, type); }
std::string Type::full_name() { return NameWriter().spell(&NameWriter::full, this); }
std::string Type::display_name() { return NameWriter().spell(&NameWriter::display, this); }

std::string serialized_name(Type* type, AssemblyNamer name_of) {
  return NameWriter(&name_of).spell(&NameWriter::serialized, type);
}

std::string name_with_parameters(Method* method) {
  NameWriter writer;
  writer.full(method->owner());
  writer.append(".");
  writer.append(method->name());
  if (method->is_generic()) writer.enclosed("[", &NameWriter::full, method->instantiation(), ",", "]");
  writer.enclosed("(", &NameWriter::in_signature, method->signature().parameters, ", ", ")");
  return writer.take();
}

std::vector<const char*> parameter_names(Method* method) {
  std::vector<const char*> names(method->signature().parameters.size(), "");
  if (method->token() == 0) return names;
  const Metadata& metadata = method->module()->metadata();
  for (const Token row : metadata.list(column::method_def_parameters, method->token())) {
    const uint32_t index = metadata.get(column::param_sequence, row) - 1;  // The result's row is number 0.
    if (index < names.size()) names[index] = metadata.get(column::param_name, row).data();
  }
  return names;
}

std::string describe_method_reference(Module& module, Type* owner, std::string_view name, Bytes signature) {
  const std::string member = fmt::format("{}.{}", qualified_definition_name(owner), name);
  try {
    const Signature* types =
        SignatureDecoder(module, signature, owner->generic_context()).method_signature(module.context());
    NameWriter writer;
    writer.in_signature(types->return_type);
    writer.enclosed(" " + member + "(", &NameWriter::in_signature, types->parameters, ", ", ")");
    return writer.take();
  } catch (const Failure&) {
    return member;  // The signature is generic, or names a type that is missing too.
  }
}

std::string Method::display_name() {
  if (stub_target_ != nullptr) return stub_target_->display_name();
  if (kind_ == MethodKind::Dynamic) return std::string(name_);
  NameWriter writer;
  writer.display(owner_);
  writer.append(".");
  writer.append(name_);
  writer.display_arguments(instantiation());
  return writer.take();
}

}  // namespace hunch::vm
