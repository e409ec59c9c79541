#pragma once

#include <optional>
#include <string_view>

#include "vm/metadata/columns.h"

namespace hunch::vm {

struct QualifiedName {
  std::string_view namespace_name;
  std::string_view name;
  bool operator==(const QualifiedName&) const = default;
};

// The tables and heaps of one module, from a file or from Reflection.Emit. Any thread may read them. A read out of
// bounds throws a BadImageFormat failure. What is returned lasts as long as the metadata, and a NUL follows every text.
class Metadata {
 public:
  virtual ~Metadata() = default;

  virtual uint32_t row_count(Table table) const = 0;
  TokenRange rows(Table table) const { return {make_token(table, 1), row_count(table)}; }
  virtual bool is_valid(Token token) const = 0;

  // Whether a type's definition is whole. In a file it always is.
  virtual bool is_complete(Token type_def) const = 0;

  virtual uint32_t get(NumberColumn column, Token row) const = 0;
  virtual std::string_view get(TextColumn column, Token row) const = 0;
  virtual Bytes get(BlobColumn column, Token row) const = 0;

  // Whether the cell holds `text`. Cheaper than `get`, for searches.
  virtual bool equals(TextColumn column, Token row, std::string_view text) const = 0;

  // The rows that `row` owns through a list column, and the reverse.
  virtual TokenRange list(NumberColumn column, Token row) const = 0;
  virtual Token list_owner(NumberColumn column, Token member) const = 0;

  // The rows in which `column`, by which ECMA-335 sorts its table, refers to `key`.
  virtual TokenRange find_all(NumberColumn column, Token key) const = 0;

  // The first row in which `column` refers to `key`, or 0. The table need not be sorted.
  virtual Token find(NumberColumn column, Token key) const = 0;

  virtual Bytes user_string(Token token) const = 0;  // UTF-16, not aligned.
  virtual Bytes version_id() const = 0;              // The GUID that tells this build of the module from others.
  virtual uint32_t stream_version() const = 0;
  virtual std::string_view runtime_version() const = 0;

  // The bytes from the address of a method's body or of a field's data on. They may run past its end.
  virtual Bytes data_at(uint32_t address) const = 0;
  // From now on, those bytes may be written to. No file changes.
  virtual void allow_writes() const {}

  QualifiedName type_name(Token type) const;     // Of a TypeDef, a TypeRef or an ExportedType.
  Token enclosing_type(Token definition) const;  // 0 unless the type is nested.

  // The arguments of the custom attribute of that class on `parent`, from the prolog on.
  std::optional<Bytes> find_attribute(Token parent, QualifiedName attribute_class) const;
};

// "A.B.C" is C in the namespace A.B.
QualifiedName split_type_name(std::string_view name);

[[noreturn]] void fail_invalid_token(Token token);

}  // namespace hunch::vm
