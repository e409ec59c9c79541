#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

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

// Rows of one table in ascending order: consecutive ones, or those in a list that it borrows.
class TokenRange {
 public:
  struct Iterator {
    const TokenRange* range;
    uint32_t index;

    Token operator*() const { return (*range)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  TokenRange() = default;
  TokenRange(Token first, uint32_t size) : first_(first), size_(size) {}
  explicit TokenRange(std::span<const Token> list) : list_(list.data()), size_(static_cast<uint32_t>(list.size())) {}

  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size_}; }
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Token operator[](uint32_t index) const { return list_ != nullptr ? list_[index] : first_ + index; }
  bool contains(Token token) const { return index_of(token) < size_ && (*this)[index_of(token)] == token; }

  // Meaningful only for a token that it contains.
  uint32_t index_of(Token token) const {
    return list_ != nullptr ? static_cast<uint32_t>(std::lower_bound(list_, list_ + size_, token) - list_)
                            : token - first_;
  }

 private:
  const Token* list_ = nullptr;
  Token first_ = 0;
  uint32_t size_ = 0;
};

}  // namespace hunch::vm
