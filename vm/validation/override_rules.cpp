#include "vm/validation/override_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "vm/failure.h"
#include "vm/loader/assembly.h"
#include "vm/types/casting.h"
#include "vm/types/constraints.h"
#include "vm/types/interface_dispatch.h"
#include "vm/types/method.h"
#include "vm/types/overrides.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_matching.h"
#include "vm/types/slot_map.h"
#include "vm/types/type.h"
#include "vm/types/type_definition.h"
#include "vm/types/type_names.h"
#include "vm/validation/access.h"

namespace hunch::vm {
namespace {

constexpr uint32_t checks_access_on_override = 0x200;  // `strict`, among a method's flags.

uint32_t flags_of(const Type* owner, Token method) {
  return owner->module()->metadata().get(column::method_def_flags, method);
}

// The table of II.10.3.3: whether all who may call the base's method may call the override too.
bool keeps_access(Access base, Access heir, Module& base_module, Module& heir_module) {
  using enum Access;
  const auto shares_assembly = [&] { return sees_internals(heir_module, base_module); };
  switch (base) {
    case Module: return &base_module == &heir_module;
    case Private: return heir >= Private;
    case FamilyAndAssembly: return heir >= Family || (heir >= FamilyAndAssembly && shares_assembly());
    case Assembly: return heir == Public || ((heir == Assembly || heir == FamilyOrAssembly) && shares_assembly());
    case Family: return heir >= Family;
    case FamilyOrAssembly: return heir >= FamilyOrAssembly || (heir == Family && &base_module != &heir_module);
    default: return heir == Public;
  }
}

// The result of `method`, with the generic parameters of `model` in place of its own.
Type* result_of(Method* method, Method* model) {
  ByteReader reader(method->signature_blob());
  read_method_header(reader);
  return SignatureDecoder(*method->module(), reader.rest(), {method->owner()->instantiation(), model->instantiation()})
      .type();
}

bool has_compatible_result(Method* body, Method* overridden) {
  Type* given = result_of(body, body);
  Type* promised = result_of(overridden, body);
  return given == promised ||
         ((given->is_reference_type() || given->is_generic_parameter()) && is_assignable(given, promised));
}

// A MethodImpl row.
struct Override {
  // What it fills: a method of an interface, or a slot, which several methods of base classes may name.
  uintptr_t place() const {
    return declaration->owner()->is_interface() ? reinterpret_cast<uintptr_t>(declaration) : declaration->vtable_slot();
  }

  Method* declaration;
  Method* body;
};

class OverrideChecker {
 public:
  explicit OverrideChecker(Type* definition)
      : type_(definition), module_(*definition->module()), metadata_(module_.metadata()) {}

  void check() {
    check_overrides_by_name();
    check_explicit_overrides();
    if (type_->is_interface()) return;
    if (!type_->is_abstract()) check_slots_are_filled();
    for (Type* interface : type_->interfaces()) check_interface(interface);
  }

 private:
  [[noreturn]] void refuse(Token body, std::string_view fault) const {
    fail_type_load(type_, fmt::format("its method '{}' {}", metadata_.get(column::method_def_name, body), fault));
  }

  [[noreturn]] void fail_unimplemented(std::string_view name) const {
    const std::string type_name = qualified_definition_name(type_);
    fail(FailureKind::TypeLoad,
         fmt::format("Method '{}' in type '{}' from assembly '{}' does not have an implementation.", name, type_name,
                     module_.assembly()->identity().full_name()),
         type_name);
  }

  void check_overrides_by_name() const {
    const uint32_t inherited_count = type_->parent() != nullptr ? type_->parent()->vtable_size() : 0;
    for (const SlotMap::Entry& entry : slot_map(type_).declared) {
      if (entry.slot >= inherited_count) continue;
      Type* base = type_->parent();
      while (slot_map(base->definition()).method_in(entry.slot) == 0) base = base->parent();
      Method* overridden = base->method_for(slot_map(base->definition()).method_in(entry.slot));
      check_may_override(entry.method, overridden);
      if (!keeps_access(access_of(overridden->attributes()), access_of(flags_of(type_, entry.method)), *base->module(),
                        module_)) {
        refuse(entry.method, "is less accessible than the method that it overrides");
      }
      check_suits_occupant(entry.method, overridden);
    }
  }

  void check_may_override(Token body, Method* overridden) const {
    if (overridden->is_final()) refuse(body, "overrides a final method");
    if ((overridden->attributes() & checks_access_on_override) != 0 && !may_access(overridden))
      refuse(body, "overrides a method that it may not access");
    check_constraints_of(body, overridden);
  }

  bool may_access(Method* overridden) const {
    const Access access = access_of(overridden->attributes());
    if (access <= Access::Private) return access == Access::Private && is_nested_in(type_, overridden->owner());
    return access >= Access::Family || sees_internals(module_, *overridden->module());
  }

  void check_constraints_of(Token body, Method* overridden) const {
    if (overridden->is_generic() && !accepts_all_arguments_of(type_->method_for(body), overridden))
      refuse(body, "has stricter constraints than the method that it overrides");
  }

  // A base class may have narrowed the result already.
  void check_suits_occupant(Token body, Method* overridden) const {
    Method* occupant = find_override(type_->parent(), overridden);
    if (occupant->vtable_slot() != overridden->vtable_slot() &&
        !has_compatible_result(type_->method_for(body), occupant))
      refuse(body, "has a wider result than an override in a base class");
  }

  void check_explicit_overrides() const {
    std::vector<Override> all;
    for (const Token row : metadata_.find_all(column::method_impl_class, type_->token())) {
      Method* body = module_.resolve_method(metadata_.get(column::method_impl_body, row), type_->generic_context());
      if (body->owner() != type_) fail_type_load(type_, "it overrides a method with one of another type");
      Method* declaration = find_declaration(row, body);
      check_explicit_override(body, declaration);
      all.push_back({declaration, body});
    }
    for (const Override& one : all) {
      if (one.declaration->owner() == type_ && std::ranges::count(all, one.declaration, &Override::body) != 0)
        refuse(one.declaration->token(), "is an override that its own type overrides");
    }
    std::ranges::sort(all, {}, &Override::place);
    const auto rivals = std::ranges::adjacent_find(
        all, [](const Override& a, const Override& b) { return a.place() == b.place() && a.body != b.body; });
    if (rivals != all.end()) refuse(rivals->body->token(), "is not the only override of a method");
  }

  Method* resolve_declaration(Token row, Method* body) const {
    const Token token = metadata_.get(column::method_impl_declaration, row);
    try {
      return module_.resolve_method(token, type_->generic_context());
    } catch (const Failure& failure) {
      // A method that another type lacks is missing. One that this type lacks is this type's fault.
      if (failure.kind != FailureKind::MissingMethod || table_of(token) != Table::MemberRef ||
          module_.resolve_definition(metadata_.get(column::member_ref_parent, token)) != type_) {
        throw;
      }
      refuse(body->token(), "overrides a method that its type does not have");
    }
  }

  Method* find_declaration(Token row, Method* body) const {
    Method* named = resolve_declaration(row, body);
    if (named->owner()->is_interface()) {
      if (std::ranges::count(type_->interfaces(), named->owner()) != 0) return named;
    } else if (Type* base = named->token() != 0 ? type_->find_ancestor(named->owner()->definition()) : nullptr) {
      return base->method_for(named->token());
    }
    refuse(body->token(),
           fmt::format("overrides a method of '{}', which is not among its bases", named->owner()->full_name()));
  }

  void check_explicit_override(Method* body, Method* declaration) const {
    const Token token = body->token();
    if (!declaration->is_virtual()) refuse(token, "overrides a method that is not virtual");
    if (!body->is_static() && !body->is_virtual()) refuse(token, "is an override but is not virtual");
    if (!body->is_static() && type_->is_interface() && !body->is_final())
      refuse(token, "is an override in an interface but is not final");
    const bool is_of_class = !declaration->owner()->is_interface();
    if (!signatures_match(signature_of(body), signature_of(declaration))) {
      const bool is_covariant = is_of_class && !type_->is_value_type() &&
                                parameters_match(signature_of(body), signature_of(declaration)) &&
                                has_compatible_result(body, declaration);
      if (!is_covariant) refuse(token, "overrides a method of another signature");
    }
    check_may_override(token, declaration);
    if (is_of_class && declaration->owner() != type_) check_suits_occupant(token, declaration);
  }

  // A base class that is not abstract has filled all of its own.
  void check_slots_are_filled() const {
    if (type_->parent() == nullptr || !type_->parent()->is_abstract()) return;
    std::vector<bool> is_seen(type_->vtable_size());
    for (Type* level = type_; level == type_ || (level != nullptr && level->is_abstract()); level = level->parent()) {
      for (const SlotMap::Entry& entry : slot_map(level->definition()).declared) {
        if (is_seen[entry.slot]) continue;
        is_seen[entry.slot] = true;
        if ((flags_of(level, entry.method) & method_flags::is_abstract) == 0) continue;
        if (find_override(type_, level->method_for(entry.method))->is_abstract()) fail_unimplemented(entry.name);
      }
    }
  }

  void check_interface(Type* interface) const {
    Type* parent = type_->parent();
    const bool is_settled =
        parent != nullptr && !parent->is_abstract() && std::ranges::count(parent->interfaces(), interface) != 0;
    const bool must_be_whole = !type_->is_abstract() && !is_settled;
    if (!must_be_whole && std::ranges::count(declared_interfaces(type_), interface) == 0) return;
    const Metadata& metadata = interface->module()->metadata();
    for (const Token token : interface->shared()->methods) {
      const uint32_t flags = flags_of(interface, token);
      if ((flags & method_flags::is_virtual) == 0 || (flags & method_flags::is_final) != 0) continue;
      const bool is_required = must_be_whole && (flags & method_flags::is_abstract) != 0;
      if (!is_required && read_method_header(metadata.get(column::method_def_signature, token)).generic_count == 0)
        continue;
      Method* declaration = interface->method_for(token);
      if (Method* found = find_class_implementation(type_, declaration)) {
        if (found->owner() == type_) check_constraints_of(found->token(), declaration);
      } else if (is_required && !has_default_implementation(type_, declaration)) {
        fail_unimplemented(declaration->name());
      }
    }
  }

  Type* type_;
  Module& module_;
  const Metadata& metadata_;
};

}  // namespace

void check_overrides(Type* definition) { OverrideChecker(definition).check(); }

}  // namespace hunch::vm
