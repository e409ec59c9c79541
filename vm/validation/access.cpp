#include "vm/validation/access.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/function_ref.h"
#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/recursion_guard.h"
#include "vm/metadata/custom_attributes.h"
#include "vm/types/lookup_table.h"
#include "vm/types/type.h"

namespace hunch::vm {
namespace {

// A TypeDef row. The type around a nested one is not loaded for its sake: Reflection.Emit may not have finished it.
struct Definition {
  explicit Definition(const Type* type) : module(type->module()), token(type->token()) {}
  Definition(Module* home, Token type_def) : module(home), token(type_def) {}

  uint32_t visibility() const {
    return module->metadata().get(column::type_def_flags, token) & type_flags::visibility_mask;
  }
  bool is_nested() const { return visibility() >= type_flags::nested_public; }
  Definition enclosing() const { return {module, module->metadata().enclosing_type(token)}; }
  bool operator==(const Definition&) const = default;

  Module* module;
  Token token;
};

void check_nesting(uint32_t depth) {
  if (depth > limits::nesting) fail_bad_image("a type is nested in itself");
}

// Whether `type` or a type around it passes `test`.
bool is_within(Definition type, FunctionRef<bool(Definition)> test) {
  for (uint32_t depth = 0; !test(type); type = type.enclosing()) {
    if (!type.is_nested()) return false;
    check_nesting(++depth);
  }
  return true;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view padding = " \t\r\n\"'";
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

// Whether "Name" or "Name, PublicKey=0024..." stands for an assembly.
bool names(std::string_view display_name, const AssemblyName& identity) {
  const size_t comma = display_name.find(',');
  const std::string_view name = trimmed(display_name.substr(0, comma));
  if (fold_case(std::string(name)) != fold_case(std::string(identity.name))) return false;
  if (comma == std::string_view::npos) return true;
  const std::string rest = fold_case(std::string(display_name.substr(comma)));
  for (std::string_view parts = rest; !parts.empty();) {
    const std::string_view part = parts.substr(1, parts.find(',', 1) - 1);
    parts.remove_prefix(1 + part.size());
    const size_t equals = part.find('=');
    if (trimmed(part.substr(0, equals)) != "publickey") continue;
    const std::string_view key = trimmed(part.substr(equals + 1));
    return key == "null" || key == fmt::format("{:02x}", fmt::join(identity.public_key, ""));
  }
  return true;
}

// Whether one of the attributes of that class on the assembly of `holder` names the assembly of `other`.
bool has_attribute_for(const Module& holder, std::string_view attribute_class, const Module& other) {
  const Metadata& metadata = holder.metadata();
  for (const Token row : metadata.find_all(column::custom_attribute_parent, make_token(Table::Assembly, 1))) {
    if (!is_attribute_of_class(metadata, row, {"System.Runtime.CompilerServices", attribute_class})) continue;
    ByteReader reader(metadata.get(column::custom_attribute_value, row));
    reader.read<uint16_t>();  // The prolog.
    if (names(reader.attribute_text().value_or(""), other.assembly()->identity())) return true;
  }
  return false;
}

enum class Standing : uint8_t { Stranger, Friend, Unchecked };

// The answer is kept in the lookup table of the user's `<Module>`, unless attributes that come later could change it.
Standing standing_of(Module& user, Module& home) {
  if (const auto known = find_in_lookup_table(user.global_type(), &home)) return static_cast<Standing>(*known);
  const Standing standing = has_attribute_for(user, "IgnoresAccessChecksToAttribute", home) ? Standing::Unchecked
                            : has_attribute_for(home, "InternalsVisibleToAttribute", user)  ? Standing::Friend
                                                                                            : Standing::Stranger;
  if (standing == Standing::Unchecked || (user.builder() == nullptr && home.builder() == nullptr))
    add_to_lookup_table(user.global_type(), &home, home.context(), static_cast<uintptr_t>(standing));
  return standing;
}

bool is_of_family(Definition user, Definition owner) {
  if (user == owner) return true;
  Type* type = user.module->resolve_type(user.token);
  const auto is_owner = [&](const Type* base) { return Definition(base) == owner; };
  for (Type* base = type->parent(); base != nullptr; base = base->parent()) {
    if (is_owner(base)) return true;
  }
  return std::ranges::any_of(type->interfaces(), is_owner);
}

bool grants(Definition owner, Access access, Definition user) {
  const auto in_assembly = [&] { return sees_internals(*user.module, *owner.module); };
  const auto in_family = [&] { return is_within(user, [&](Definition type) { return is_of_family(type, owner); }); };
  switch (access) {
    case Access::Module: return user.module == owner.module;
    case Access::Private: return is_within(user, [&](Definition type) { return type == owner; });
    case Access::FamilyAndAssembly: return in_assembly() && in_family();
    case Access::Assembly: return in_assembly();
    case Access::Family: return in_family();
    case Access::FamilyOrAssembly: return in_assembly() || in_family();
    default: return true;
  }
}

bool may_use(Definition user, Definition owner, Access access) {
  return grants(owner, access, user) || standing_of(*user.module, *owner.module) == Standing::Unchecked;
}

// A nested type is a member of the type around it.
bool may_use(Definition user, Definition type) {
  using enum Access;
  constexpr Access by_visibility[] = {Assembly,          Public,          Public, Private, Family, Assembly,
                                      FamilyAndAssembly, FamilyOrAssembly};
  for (uint32_t depth = 0; type != user; check_nesting(++depth)) {
    const Access access = by_visibility[type.visibility()];
    if (!type.is_nested()) return may_use(user, type, access);
    type = type.enclosing();
    if (!may_use(user, type, access)) return false;
  }
  return true;
}

}  // namespace

Access access_of(uint32_t member_attributes) {
  return std::min(static_cast<Access>(member_attributes & member_flags::access_mask), Access::Public);
}

bool sees_internals(Module& user, Module& home) {
  return &user == &home || standing_of(user, home) != Standing::Stranger;
}

bool is_nested_in(const Type* inner, const Type* outer) {
  return is_within(Definition(inner), [&](Definition type) { return type == Definition(outer); });
}

bool AccessRights::is_given(Type* type) const {
  return std::ranges::count(given_.class_arguments, type) != 0 ||
         std::ranges::count(given_.method_arguments, type) != 0;
}

bool AccessRights::allow(Type* type) const {
  while (type->element() != nullptr && !is_given(type)) type = type->element();
  if (type->shared() == nullptr || is_given(type)) return true;
  const bool is_public = (type->attributes() & type_flags::visibility_mask) == type_flags::is_public;
  if (!is_public && !may_use(Definition(user_), Definition(type))) return false;
  if (type->definition() == type) return true;
  const RecursionGuard counts_steps;
  return std::ranges::all_of(type->instantiation(), [&](Type* argument) { return allow(argument); });
}

bool AccessRights::allow_member(Type* owner, uint32_t member_attributes) const {
  if (owner == user_) return true;
  const Access access = access_of(member_attributes);
  return allow(owner) && (access == Access::Public || may_use(Definition(user_), Definition(owner), access));
}

}  // namespace hunch::vm
