#pragma once

#include <optional>

#include "runtime/symbols/portable_pdb.h"

namespace hunch::vm {
class Module;
}

// From the place where the user has put a breakpoint to the statements of one module that it stands for.
namespace hunch::runtime::debugger {

struct Statement {
  vm::Token method;
  SequencePoint point;
};

// The very file, or else one that is no longer where it was compiled, and whose path ends most like this one.
std::optional<uint32_t> find_document(const PortablePdb& pdb, const std::string& path);

// The first statement that starts on the line, or else the one that spans it, or else the next. Several methods may
// have it, as constructors have a field's initializer. A `column` of 0 stands for any.
std::vector<Statement> find_line(const PortablePdb& pdb, uint32_t document, uint32_t line, uint32_t column);

// The first statement of each method whose full name ends so. Parameters after the name select overloads by number.
std::vector<Statement> find_function(const vm::Module& module, const PortablePdb& pdb, std::string_view name);

std::vector<Statement> find_entry(const vm::Module& module, const PortablePdb& pdb);

}  // namespace hunch::runtime::debugger
