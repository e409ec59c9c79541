#pragma once

#include "runtime/inspection/evaluate.h"

// Values as text, as a C# programmer is used to seeing them in a debugger.
namespace hunch::runtime::inspection {

// It honours DebuggerDisplay, and otherwise any ToString of the type's own.
std::string display(Workspace& workspace, const Value& value);

// The Name in the DebuggerDisplay of its type, which a dictionary's entries have. Empty if there is none.
std::string display_name(Workspace& workspace, const Value& value);

// Replaces each {expression} in a log message. A string is not quoted, and an error stands in for what fails.
std::string fill_in(Workspace& workspace, const Scope& scope, std::string_view message);

}  // namespace hunch::runtime::inspection
