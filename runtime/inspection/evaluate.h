#pragma once

#include "runtime/inspection/syntax.h"
#include "runtime/inspection/workspace.h"

namespace hunch::runtime::inspection {

struct NamedValue {
  std::string name;
  Value value;
};

// What the names in an expression can mean.
struct Scope {
  std::vector<NamedValue> variables;  // `this` is one.
  vm::Type* owner = nullptr;          // Its members need no prefix.
  std::string_view lack;              // Why the frame's own variables are missing, if they are.
};

Value evaluate(Workspace& workspace, const Scope& scope, const Expression& expression,
               Workspace::Demand demand = Workspace::Demand::Explicit);

}  // namespace hunch::runtime::inspection
