#pragma once

#include <string>

#include "vm/metadata/metadata.h"

namespace hunch::vm {
class Field;
class Method;
class Module;
class Type;
}  // namespace hunch::vm

namespace hunch::pack {

// A row of some module's metadata. Trimming deals in these, so all instantiations of a generic share one fate.
struct Row {
  vm::Module* module = nullptr;
  vm::Token token = 0;

  auto operator<=>(const Row&) const = default;

  vm::Table table() const { return vm::table_of(token); }
  const vm::Metadata& metadata() const;

  // Another row of the same module.
  Row beside(vm::Token other) const { return {module, other}; }

  template <typename Value>
  Value get(vm::Column<Value> column) const {
    return metadata().get(column, token);
  }

  Row follow(vm::NumberColumn column) const { return beside(get(column)); }

  // For a type's, a method's or a field's definition.
  vm::Type* as_type() const;
  vm::Method* as_method() const;
  vm::Field* as_field() const;

  // "System.String", "Outer+Inner.Method" or "the assembly System.Linq". Empty for the rows that users do not name.
  std::string describe() const;
};

Row definition_of(const vm::Type* type);
Row definition_of(const vm::Method* method);
Row definition_of(const vm::Field* field);
Row assembly_row(vm::Module* module);

// "Namespace.Outer+Inner", for a TypeDef. Loads nothing.
std::string full_name_of(Row type);

}  // namespace hunch::pack
