#pragma once

#include <cstdint>

namespace hunch::vm {

// The metadata tables of ECMA-335 II.22, by number.
enum class Table : uint8_t {
  Module,
  TypeRef,
  TypeDef,
  FieldPtr,
  Field,
  MethodPtr,
  MethodDef,
  ParamPtr,
  Param,
  InterfaceImpl,
  MemberRef,
  Constant,
  CustomAttribute,
  FieldMarshal,
  DeclSecurity,
  ClassLayout,
  FieldLayout,
  StandAloneSig,
  EventMap,
  EventPtr,
  Event,
  PropertyMap,
  PropertyPtr,
  Property,
  MethodSemantics,
  MethodImpl,
  ModuleRef,
  TypeSpec,
  ImplMap,
  FieldRva,
  EncLog,
  EncMap,
  Assembly,
  AssemblyProcessor,
  AssemblyOs,
  AssemblyRef,
  AssemblyRefProcessor,
  AssemblyRefOs,
  File,
  ExportedType,
  ManifestResource,
  NestedClass,
  GenericParam,
  MethodSpec,
  GenericParamConstraint,
  UserString = 0x70,  // Not a table: such a token holds an offset into the heap of string literals.
};

constexpr uint32_t table_count = static_cast<uint32_t>(Table::GenericParamConstraint) + 1;

// A table in the top byte and a row below it. Rows count from 1; row 0 means "none".
using Token = uint32_t;

constexpr Token make_token(Table table, uint32_t row) { return static_cast<uint32_t>(table) << 24 | row; }
constexpr Table table_of(Token token) { return static_cast<Table>(token >> 24); }
constexpr uint32_t row_of(Token token) { return token & 0xFFFFFF; }

// Consecutive rows of one table.
struct TokenRange {
  struct Iterator {
    Token token;
    Token operator*() const { return token; }
    void operator++() { ++token; }
    bool operator==(const Iterator&) const = default;
  };

  Token first = 0;
  Token limit = 0;

  Iterator begin() const { return {first}; }
  Iterator end() const { return {limit}; }
  uint32_t size() const { return limit - first; }
  bool empty() const { return first == limit; }
  bool contains(Token token) const { return token >= first && token < limit; }
};

}  // namespace hunch::vm
