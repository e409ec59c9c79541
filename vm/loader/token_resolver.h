#pragma once

#include <string_view>
#include <variant>

#include "vm/metadata/token.h"
#include "vm/types/signature.h"

namespace hunch::vm {

class Field;
class Method;
struct MethodBody;

// What the tokens in one method's IL mean, in that method's exact generic context. Each function throws a Failure
// for a token that it cannot resolve, and every result lasts as long as the method.
class TokenResolver {
 public:
  using Member = std::variant<Type*, Method*, Field*>;

  virtual Type* resolve_type(Token token) = 0;
  virtual Method* resolve_method(Token token) = 0;
  virtual Field* resolve_field(Token token) = 0;
  virtual Member resolve_member(Token token) = 0;               // For ldtoken.
  virtual const Signature& resolve_signature(Token token) = 0;  // For calli.
  virtual std::u16string_view resolve_string(Token token) = 0;

  // Supplies Method::body().
  virtual const MethodBody* load_body() = 0;

 protected:
  ~TokenResolver() = default;
};

}  // namespace hunch::vm
