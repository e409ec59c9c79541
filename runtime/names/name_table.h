#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/names/stable_name.h"
#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {

// An index into a NameTable.
using NameId = uint32_t;

// A step of a name as text, which holds in any build.
struct Name {
  NameKind kind;
  // The base, then any arguments. Each comes earlier in the table. A type's base is its namespace or its enclosing
  // type.
  std::vector<NameId> parts;
  std::string text;     // Of an assembly, a namespace, a type's definition or a method's.
  uint64_t number = 0;  // An array's rank, a stub's kind, or the hash of a method's signature.

  bool is_type() const { return names_type(kind); }
  bool is_method() const { return names_method(kind); }
};

// Holds each name once, so that names compare by their ids.
class NameTable {
 public:
  // Of names within each other. It bounds the stack that a walk of one takes.
  static constexpr int max_depth = 64;

  size_t size() const { return names_.size(); }
  const Name& operator[](NameId id) const { return names_[id]; }

  std::optional<NameId> find(const Name& name) const;
  NameId add(Name name);
  int depth_of(const Name& name) const;

  // Adds a name of another table, with its parts.
  NameId copy(const NameTable& other, NameId id);

  void write(vm::ByteWriter& writer) const;

  // Throws a BadImageFormat failure unless every name is well formed.
  static NameTable read(vm::ByteReader& reader);

 private:
  bool is_well_formed(const Name& name) const;

  std::vector<Name> names_;
  std::vector<int> depths_;
  std::unordered_map<uint64_t, NameId> by_hash_;
  std::unordered_map<NameId, NameId> copies_;  // There is one other table at most.
};

}  // namespace hunch::runtime
