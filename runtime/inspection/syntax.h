#pragma once

#include <optional>

#include "runtime/inspection/tokens.h"
#include "vm/types/core_types.h"

namespace hunch::runtime::inspection {

// The part of C#'s expressions that a debugger evaluates. A type is spelled with Name, Member and ArrayType.
struct Expression {
  // Parentheses name the operands.
  enum class Kind : uint8_t {
    Literal,
    Name,
    Member,       // (owner)
    Call,         // (a Name or a Member, arguments)
    Index,        // (owner, indices)
    UnlessNull,   // (owner) The ? of ?. and ?[. At null, the Chain around it is null.
    Chain,        // (accesses)
    New,          // (type, arguments)
    ArrayType,    // (element)
    Cast,         // (type, value)
    Unary,        // (value)
    Binary,       // (left, right) The right of `is` and `as` is a type.
    Conditional,  // (condition, if true, if false)
    Assignment,   // (place, value)
  };

  Kind kind;
  Token token;  // The literal, the name or the operator.
  std::vector<Expression> operands;
};

// Throws an Error.
Expression parse_expression(std::string_view source);

// What `int` and the like stand for.
std::optional<vm::CoreType> type_of_keyword(std::string_view word);

}  // namespace hunch::runtime::inspection
