#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "vm/metadata/byte_writer.h"

namespace hunch::runtime {

// An index into a NameTable.
using NameId = uint32_t;

// Part of a name for a type or a method that holds in any process and any build. Files store these numbers.
struct Name {
  enum class Kind : uint8_t {
    Assembly = 0,      // `text` is its simple name.
    Namespace = 1,     // `text`, in an assembly.
    Type = 2,          // `text`, in a namespace or in another type.
    TypeInstance = 3,  // A definition, then its arguments.
    Vector = 4,        // Of an element type, like the next three.
    Array = 5,         // `number` is its rank.
    Pointer = 6,
    ByRef = 7,
    Method = 8,          // `text`, in an exact type. `number` is the hash of its signature.
    MethodInstance = 9,  // A method, then its arguments.
    Stub = 10,           // Of a method. `number` is a vm::StubKind.
  };

  Kind kind;
  std::vector<NameId> parts;  // Each comes earlier in the table.
  std::string text;
  uint64_t number = 0;

  bool is_type() const { return kind >= Kind::Type && kind <= Kind::ByRef; }
  bool is_method() const { return kind >= Kind::Method; }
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
