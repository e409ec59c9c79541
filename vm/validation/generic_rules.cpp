#include "vm/validation/generic_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "vm/loader/class_library.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/types/constraints.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"

namespace hunch::vm {
namespace {

// Signed, so that a position within another is their product.
enum class Variance : int8_t { Contravariant = -1, Invariant = 0, Covariant = 1 };

Variance operator*(Variance a, Variance b) { return static_cast<Variance>(static_cast<int>(a) * static_cast<int>(b)); }

Variance variance_of(const Type* parameter) {
  const uint32_t flags = generic_parameter_attributes(parameter);
  if ((flags & generic_parameter_flags::covariant) != 0) return Variance::Covariant;
  return (flags & generic_parameter_flags::contravariant) != 0 ? Variance::Contravariant : Variance::Invariant;
}

// Reads signatures, and loads only the generic definitions that they name.
class VarianceChecker {
 public:
  explicit VarianceChecker(Type* definition) : definition_(definition), metadata_(definition->module()->metadata()) {}

  void check_all() const {
    for (const Token row : metadata_.find_all(column::interface_impl_class, definition_->token()))
      check_token(metadata_.get(column::interface_impl_interface, row), Variance::Covariant);
    for (const Token method : definition_->shared()->methods) {
      const uint32_t flags = metadata_.get(column::method_def_flags, method);
      if ((flags & member_flags::is_static) == 0 || (flags & method_flags::is_virtual) != 0) check_method(method);
    }
  }

 private:
  void check_method(Token method) const {
    ByteReader reader(metadata_.get(column::method_def_signature, method));
    check_signature(reader, Variance::Covariant);
    for (const Token parameter : metadata_.find_all(column::generic_param_owner, method)) {
      for (const Token row : metadata_.find_all(column::generic_param_constraint_owner, parameter))
        check_token(metadata_.get(column::generic_param_constraint_type, row), Variance::Contravariant);
    }
  }

  void check_signature(ByteReader& reader, Variance position) const {
    const uint32_t count = read_method_header(reader).parameter_count;
    check_type(reader, position);
    for (uint32_t i = 0; i < count; ++i) check_type(reader, position * Variance::Contravariant);
  }

  void check_token(Token type, Variance position) const {
    if (table_of(type) != Table::TypeSpec) return;
    ByteReader reader(metadata_.get(column::type_spec_signature, type));
    check_type(reader, position);
  }

  void check_type(ByteReader& reader, Variance position) const {
    const RecursionGuard guard;
    if (guard.is_too_deep()) fail_deep_signature();
    skip_modifiers(reader);
    const ByteReader start = reader;
    switch (static_cast<ElementType>(reader.byte())) {
      case ElementType::TypeVariable: return check_variable(reader.compressed(), position);
      case ElementType::GenericInstance: return check_arguments(reader, position);
      case ElementType::Vector: return check_type(reader, position);
      case ElementType::Pointer:
      case ElementType::ByRef: return check_type(reader, Variance::Invariant);
      case ElementType::FunctionPointer: return check_signature(reader, Variance::Invariant);
      case ElementType::Array:
        check_type(reader, position);
        read_array_shape(reader);
        return;
      default: skip_type(reader = start);
    }
  }

  void check_arguments(ByteReader& reader, Variance position) const {
    const bool is_class = static_cast<ElementType>(reader.byte()) == ElementType::Class;
    const Token generic = reader.type_token();
    const TypeList parameters = is_class && position != Variance::Invariant
                                    ? definition_->module()->resolve_type(generic)->instantiation()
                                    : TypeList();
    const uint32_t count = reader.count();
    for (uint32_t i = 0; i < count; ++i)
      check_type(reader, i < parameters.size() ? position * variance_of(parameters[i]) : Variance::Invariant);
  }

  void check_variable(uint32_t index, Variance position) const {
    if (index >= definition_->instantiation().size()) return;  // Decoding the signature reports that.
    const Type* parameter = definition_->instantiation()[index];
    const Variance declared = variance_of(parameter);
    if (declared == Variance::Invariant || declared == position) return;
    fail_type_load(definition_,
                   fmt::format("its {} parameter '{}' stands in a position that is not",
                               declared == Variance::Covariant ? "covariant" : "contravariant", parameter->name()));
  }

  Type* definition_;
  const Metadata& metadata_;
};

void check_bounds_end(Type* owner, TypeList parameters) {
  for (Type* start : parameters) {
    std::vector<Type*> reached{start};
    for (size_t i = 0; i < reached.size(); ++i) {
      for (Type* bound : constraints_of(reached[i])) {
        if (bound == start) fail_type_load(owner, fmt::format("its parameter '{}' is its own bound", start->name()));
        if (bound->is_generic_parameter() && std::ranges::count(reached, bound) == 0) reached.push_back(bound);
      }
    }
  }
}

// Follows a parameter as base types pass it on to other definitions (II.9.2). It must not come back inside a larger
// type.
class ExpansionChecker {
 public:
  explicit ExpansionChecker(Type* start) : start_(start), pending_{{start, false}} {}

  bool comes_back_larger() {
    while (!pending_.empty()) {
      current_ = pending_.back();
      pending_.pop_back();
      Type* owner = declaring_type(current_.first);
      if (owner->parent() != nullptr) follow(owner->parent());
      for (Type* interface : listed_interfaces(owner)) follow(interface);
    }
    return seen_.contains({start_, true});
  }

 private:
  using Step = std::pair<Type*, bool>;  // A parameter, and whether the argument has grown on the way there.

  // Returns whether `type` mentions the current parameter.
  bool follow(Type* type) {
    if (type == current_.first) return true;
    if (type->element() != nullptr) return follow(type->element());
    if (!type->contains_generic_parameters()) return false;
    bool mentions = false;
    for (size_t i = 0; i < type->instantiation().size(); ++i) {
      Type* argument = type->instantiation()[i];
      if (!follow(argument)) continue;
      mentions = true;
      const Step next{type->definition()->instantiation()[i], current_.second || argument != current_.first};
      if (!is_of_class_library(*type->module()) && seen_.insert(next).second) pending_.push_back(next);
    }
    return mentions;
  }

  Type* start_;
  Step current_;
  std::vector<Step> pending_;
  std::set<Step> seen_;
};

}  // namespace

void check_generic_definition(Type* definition) {
  if (definition->has_variance()) {
    if (!definition->is_interface() && !definition->is_delegate())
      fail_type_load(definition, "only an interface or a delegate may have a variant parameter");
    VarianceChecker(definition).check_all();
  }
  check_bounds_end(definition, definition->instantiation());
  for (Type* parameter : definition->instantiation()) {
    if (ExpansionChecker(parameter).comes_back_larger())
      fail_type_load(definition, "the arguments of its base types grow without end");
  }
}

void check_generic_method(Method* definition) {
  for (const Type* parameter : definition->instantiation()) {
    if (variance_of(parameter) != Variance::Invariant)
      fail_type_load(definition->owner(), fmt::format("its method '{}' has a variant parameter", definition->name()));
  }
  check_bounds_end(definition->owner(), definition->instantiation());
}

void check_interfaces_stay_distinct(Type* type) {
  const TypeList declared = declared_interfaces(type->definition());
  if (declared.size() < 2) return;
  InterfaceList distinct(type, {});
  for (Type* interface : declared) distinct.add(interface->substitute(type->generic_context()));
  if (distinct.items().size() != declared.size())
    fail_type_load(type, "these arguments make two of its interfaces the same");
}

}  // namespace hunch::vm
