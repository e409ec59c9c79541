#pragma once

#include "vm/metadata/token.h"

namespace hunch::vm {

class Field;
class Method;
class Type;

// What .NET demands of the things that one method's IL names: types are valid and have their generic arguments, and
// the method may access what it uses. Each function throws .NET's exception, or returns its argument.
//
// The class library is taken on trust. So is IL that is made at run time outside any type, as it is on .NET.
class OperandChecks {
 public:
  explicit OperandChecks(Method* user);

  bool is_on() const { return user_ != nullptr; }

  // The method's own type, parameters and locals.
  void check_variables() const;

  // For ldtoken, which may name a generic definition, and anything private.
  Type* named(Type* type) const;
  Method* named(Method* method) const;
  Field* named(Field* field) const;

  // For an instruction that needs only to know what it is dealing with, as sizeof and jmp do.
  Type* used(Type* type) const;
  Method* used(Method* method) const;

  // For one that creates, tests, calls, reads or writes.
  Type* accessed(Type* type) const;
  Method* accessed(Method* method, Token token) const;
  Field* accessed(Field* field, Token token) const;

 private:
  void check_closed(Type* type) const;
  bool may_access(Type* owner, uint32_t attributes, Token member) const;

  Method* user_;  // Null if nothing is checked.
};

}  // namespace hunch::vm
