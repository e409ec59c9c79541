#pragma once

#include <cstdint>

#include "vm/types/signature.h"

// Who may use which type or member (ECMA-335 I.8.5.3), with .NET's two attributes that relax the rules.
namespace hunch::vm {

class Module;

// The values of member_flags::access_mask.
enum class Access : uint8_t { Module, Private, FamilyAndAssembly, Assembly, Family, FamilyOrAssembly, Public };

Access access_of(uint32_t member_attributes);

// Whether `user` is `home`, is its friend by [InternalsVisibleTo], or has an [IgnoresAccessChecksTo] for it.
bool sees_internals(Module& user, Module& home);

// Whether the definition of `inner` lies within that of `outer`, at any depth.
bool is_nested_in(const Type* inner, const Type* outer);

// The rights of the code of one type. Generic code may use whatever it is `given` as arguments.
class AccessRights {
 public:
  explicit AccessRights(Type* user, const GenericContext& given = {}) : user_(user), given_(given) {}

  // The type itself, and its elements and arguments.
  bool allow(Type* type) const;
  bool allow_member(Type* owner, uint32_t member_attributes) const;

 private:
  bool is_given(Type* type) const;

  Type* user_;
  GenericContext given_;
};

}  // namespace hunch::vm
