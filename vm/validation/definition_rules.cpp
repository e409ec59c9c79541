#include "vm/validation/definition_rules.h"

#include <fmt/core.h>

#include "vm/loader/library_version.h"
#include "vm/loader/module.h"
#include "vm/types/async_methods.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

constexpr uint32_t layout_mask = type_flags::sequential_layout | type_flags::explicit_layout;
constexpr uint32_t il_code = 0;

class MethodRow {
 public:
  MethodRow(Type* owner, Token token)
      : owner_(owner),
        metadata_(owner->module()->metadata()),
        token_(token),
        flags_(metadata_.get(column::method_def_flags, token)),
        implementation_(metadata_.get(column::method_def_implementation_flags, token)) {}

  std::string_view name() const { return metadata_.get(column::method_def_name, token_); }
  bool is_runtime_implemented() const { return code_type() == implementation_flags::runtime && !is_native(); }

  // Empty if there is none.
  std::string_view find_fault() const {
    if (has(method_flags::runtime_special_name) && name().starts_with("_VtblGap")) return {};  // Only COM counts these.
    if (owner_->is_enum()) return "is a member of an enum";
    if (has(method_flags::is_abstract)) {
      if (!has(method_flags::is_virtual)) return "is abstract but not virtual";
      if (!owner_->is_abstract()) return "is abstract, and its type is not";
      if (metadata_.get(column::method_def_address, token_) != 0) return "is abstract but has a body";
    }
    if (has(method_flags::is_virtual) && has(member_flags::is_static) && !owner_->is_interface())
      return "is static and virtual outside an interface";
    if ((implementation_ & implementation_flags::synchronized) != 0 && owner_->is_value_type())
      return "is synchronized in a value type";
    if ((implementation_ & implementation_flags::async) != 0 && has_runtime_async(owner_->world()) &&
        !owner_->module()->is_core_library() && !is_declared_to_return_task(owner_->method_for(token_)))
      return "is async but returns no task";
    if (is_runtime_implemented() ? !owner_->is_delegate() : code_type() != il_code && !is_native())
      return "is neither IL nor a native function";

    ByteReader signature(metadata_.get(column::method_def_signature, token_));
    const MethodHeader header = read_method_header(signature);
    if (header.generic_count != 0 || !owner_->instantiation().empty()) {
      if (is_native() && !has(method_flags::is_abstract)) return "is generic and native";
      if (static_cast<CallingConvention>(header.flags & signature_flags::kind_mask) == CallingConvention::VarArg)
        return "is generic and takes variable arguments";
    }
    return has(method_flags::runtime_special_name) ? find_constructor_fault(header, signature) : std::string_view();
  }

 private:
  bool has(uint32_t flag) const { return (flags_ & flag) != 0; }
  uint32_t code_type() const { return implementation_ & implementation_flags::code_type_mask; }
  bool is_native() const {
    return has(method_flags::pinvoke) || (implementation_ & implementation_flags::internal_call) != 0;
  }

  std::string_view find_constructor_fault(const MethodHeader& header, ByteReader result) const {
    const bool is_static = has(member_flags::is_static);
    if (name() != (is_static ? ".cctor" : ".ctor")) return "has a special name that the runtime does not know";
    if (has(method_flags::is_virtual)) return "is a virtual constructor";
    if (!is_static && owner_->is_interface()) return "is a constructor of an interface";
    skip_modifiers(result);
    const bool takes_something = header.parameter_count != 0 || header.generic_count != 0;
    if (static_cast<ElementType>(result.peek()) != ElementType::Void || (is_static && takes_something))
      return "has the wrong signature for a constructor";
    return {};
  }

  Type* owner_;
  const Metadata& metadata_;
  Token token_;
  uint32_t flags_;
  uint32_t implementation_;
};

void check_delegate(Type* definition) {
  if (!definition->is_sealed()) fail_type_load(definition, "it is a delegate that is not sealed");
  uint32_t invoke_count = 0;
  for (const Token token : definition->shared()->methods) {
    const MethodRow method(definition, token);
    if (!method.is_runtime_implemented()) continue;
    const std::string_view name = method.name();
    if (name == "Invoke") {
      ++invoke_count;
    } else if (name != ".ctor" && name != "BeginInvoke" && name != "EndInvoke") {
      fail_type_load(definition, fmt::format("the runtime supplies no method '{}' to a delegate", name));
    }
  }
  if (invoke_count != 1) fail_type_load(definition, "a delegate must have one method Invoke that the runtime supplies");
}

}  // namespace

void check_kind(Type* definition) {
  if (definition->is_delegate()) check_delegate(definition);
  const uint32_t layout = definition->attributes() & layout_mask;
  if (layout == layout_mask && !behavior_of(definition->world()).has_extended_layouts)
    fail_type_load(definition, "its layout is both sequential and explicit");
  Type* parent = definition->parent();
  if (parent == nullptr || definition->is_value_type()) return;
  if (parent->is(CoreType::Array) || parent->is(CoreType::Delegate))
    fail_type_load(definition, fmt::format("only the runtime's own types may extend '{}'", parent->full_name()));
  if (layout != 0 && parent->parent() != nullptr && (parent->attributes() & layout_mask) == 0)
    fail_type_load(definition, "it declares a layout, and its base class does not");
}

void check_methods(Type* definition) {
  for (const Token token : definition->shared()->methods) {
    const MethodRow method(definition, token);
    const std::string_view fault = method.find_fault();
    if (!fault.empty()) fail_type_load(definition, fmt::format("its method '{}' {}", method.name(), fault));
  }
}

}  // namespace hunch::vm
