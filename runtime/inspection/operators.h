#pragma once

#include "runtime/inspection/tokens.h"
#include "runtime/inspection/workspace.h"

// C#'s literals and operators, those that a type defines too.
namespace hunch::runtime::inspection {

Value value_of_literal(Workspace& workspace, const Token& literal);

Value apply(Workspace& workspace, std::string_view operation, const Value& operand);
Value apply(Workspace& workspace, std::string_view operation, const Value& left, const Value& right);

// Refuses anything but a bool.
bool is_true(Workspace& workspace, const Value& value);

// What ToString returns, or nothing for null.
std::u16string to_text(Workspace& workspace, const Value& value, Workspace::Demand demand);

vm::Type* decimal_type(Workspace& workspace);

}  // namespace hunch::runtime::inspection
