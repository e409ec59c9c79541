#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include "vm/metadata/token.h"

// The columns of every table (ECMA-335 II.22), from which the size of each row follows.
namespace hunch::vm::schema {

// What a column holds. A value below `table_count` is a row of the table with that number.
enum Kind : uint8_t {
  TypeDefOrRef = 64,  // Coded indexes: a tag that picks a table, and a row above it.
  HasConstant,
  HasCustomAttribute,
  HasFieldMarshal,
  HasDeclSecurity,
  MemberRefParent,
  HasSemantics,
  MethodDefOrRef,
  MemberForwarded,
  Implementation,
  CustomAttributeType,
  ResolutionScope,
  TypeOrMethodDef,
  U16,
  U32,
  Text,
  Guid,
  Blob,
};

constexpr bool is_row(uint8_t kind) { return kind < table_count; }
constexpr bool is_coded(uint8_t kind) { return kind >= TypeDefOrRef && kind <= TypeOrMethodDef; }
constexpr uint8_t row(Table table) { return static_cast<uint8_t>(table); }

template <typename T, size_t capacity>
struct List {
  constexpr List(std::initializer_list<T> values) {
    for (const T value : values) items[size++] = value;
  }

  std::array<T, capacity> items{};
  uint8_t size = 0;
};

using enum Table;

// Stands for the tags that name no table. Nothing reads its rows.
constexpr Table reserved = EncLog;

// The tables that each coded index can name, in the order of their tags.
constexpr List<Table, 22> coded_tables[] = {
    {TypeDef, TypeRef, TypeSpec},
    {Field, Param, Property},
    {MethodDef,        Field,        TypeRef,
     TypeDef,          Param,        InterfaceImpl,
     MemberRef,        Module,       DeclSecurity,
     Property,         Event,        StandAloneSig,
     ModuleRef,        TypeSpec,     Assembly,
     AssemblyRef,      File,         ExportedType,
     ManifestResource, GenericParam, GenericParamConstraint,
     MethodSpec},
    {Field, Param},
    {TypeDef, MethodDef, Assembly},
    {TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec},
    {Event, Property},
    {MethodDef, MemberRef},
    {Field, MethodDef},
    {File, AssemblyRef, ExportedType},
    {reserved, reserved, MethodDef, MemberRef, reserved},
    {Module, ModuleRef, AssemblyRef, TypeRef},
    {TypeDef, MethodDef},
};

constexpr List<uint8_t, 9> table_columns[table_count] = {
    {U16, Text, Guid, Guid, Guid},                                // Module
    {ResolutionScope, Text, Text},                                // TypeRef
    {U32, Text, Text, TypeDefOrRef, row(Field), row(MethodDef)},  // TypeDef
    {row(Field)},                                                 // FieldPtr
    {U16, Text, Blob},                                            // Field
    {row(MethodDef)},                                             // MethodPtr
    {U32, U16, U16, Text, Blob, row(Param)},                      // MethodDef
    {row(Param)},                                                 // ParamPtr
    {U16, U16, Text},                                             // Param
    {row(TypeDef), TypeDefOrRef},                                 // InterfaceImpl
    {MemberRefParent, Text, Blob},                                // MemberRef
    {U16, HasConstant, Blob},                                     // Constant
    {HasCustomAttribute, CustomAttributeType, Blob},              // CustomAttribute
    {HasFieldMarshal, Blob},                                      // FieldMarshal
    {U16, HasDeclSecurity, Blob},                                 // DeclSecurity
    {U16, U32, row(TypeDef)},                                     // ClassLayout
    {U32, row(Field)},                                            // FieldLayout
    {Blob},                                                       // StandAloneSig
    {row(TypeDef), row(Event)},                                   // EventMap
    {row(Event)},                                                 // EventPtr
    {U16, Text, TypeDefOrRef},                                    // Event
    {row(TypeDef), row(Property)},                                // PropertyMap
    {row(Property)},                                              // PropertyPtr
    {U16, Text, Blob},                                            // Property
    {U16, row(MethodDef), HasSemantics},                          // MethodSemantics
    {row(TypeDef), MethodDefOrRef, MethodDefOrRef},               // MethodImpl
    {Text},                                                       // ModuleRef
    {Blob},                                                       // TypeSpec
    {U16, MemberForwarded, Text, row(ModuleRef)},                 // ImplMap
    {U32, row(Field)},                                            // FieldRva
    {U32, U32},                                                   // EncLog
    {U32},                                                        // EncMap
    {U32, U16, U16, U16, U16, U32, Blob, Text, Text},             // Assembly
    {U32},                                                        // AssemblyProcessor
    {U32, U32, U32},                                              // AssemblyOs
    {U16, U16, U16, U16, U32, Blob, Text, Text, Blob},            // AssemblyRef
    {U32, row(AssemblyRef)},                                      // AssemblyRefProcessor
    {U32, U32, U32, row(AssemblyRef)},                            // AssemblyRefOs
    {U32, Text, Blob},                                            // File
    {U32, U32, Text, Text, Implementation},                       // ExportedType
    {U32, U32, Text, Implementation},                             // ManifestResource
    {row(TypeDef), row(TypeDef)},                                 // NestedClass
    {U16, U16, TypeOrMethodDef, Text},                            // GenericParam
    {MethodDefOrRef, Blob},                                       // MethodSpec
    {row(GenericParam), TypeDefOrRef},                            // GenericParamConstraint
};

constexpr uint8_t kind_of(Table table, uint8_t column) { return table_columns[row(table)].items[column]; }

// Whether the column starts a run of rows, which ends where the next row's starts.
constexpr bool is_list(Table table, uint8_t column) {
  const bool has_lists = table == TypeDef || table == MethodDef || table == EventMap || table == PropertyMap;
  return has_lists && is_row(kind_of(table, column)) && kind_of(table, column) != row(TypeDef);
}

// Whether the table's blob is a signature, and so holds tokens.
constexpr bool has_signature(Table table) {
  return table == Table::Field || table == MethodDef || table == MemberRef || table == StandAloneSig ||
         table == Property || table == TypeSpec || table == MethodSpec;
}

// The bits of the table stream's HeapSizes byte.
constexpr uint8_t wide_strings = 0x01;
constexpr uint8_t wide_guids = 0x02;
constexpr uint8_t wide_blobs = 0x04;
constexpr uint8_t extra_data = 0x40;

constexpr const auto& tables_named_by(uint8_t kind) { return coded_tables[kind - TypeDefOrRef]; }
constexpr uint32_t tag_bits(uint8_t kind) { return std::bit_width(tables_named_by(kind).size - 1U); }

// Nothing if such a column cannot name that table.
constexpr std::optional<uint32_t> encode_reference(uint8_t kind, Token token) {
  if (is_row(kind)) return row(table_of(token)) == kind ? std::optional(row_of(token)) : std::nullopt;
  const auto& tables = tables_named_by(kind);
  for (uint32_t tag = 0; tag < tables.size; ++tag) {
    if (tables.items[tag] == table_of(token)) return row_of(token) << tag_bits(kind) | tag;
  }
  return std::nullopt;
}

using RowCounts = std::array<uint32_t, table_count>;

constexpr uint8_t column_size(uint8_t kind, uint8_t heap_sizes, const RowCounts& counts) {
  bool is_wide = kind == U32;
  if (kind == Text) is_wide = (heap_sizes & wide_strings) != 0;
  if (kind == Guid) is_wide = (heap_sizes & wide_guids) != 0;
  if (kind == Blob) is_wide = (heap_sizes & wide_blobs) != 0;
  if (is_row(kind)) is_wide = counts[kind] > 0xFFFF;
  if (is_coded(kind)) {
    const auto& tables = tables_named_by(kind);
    for (uint32_t i = 0; i < tables.size; ++i) is_wide |= counts[row(tables.items[i])] > 0xFFFFU >> tag_bits(kind);
  }
  return is_wide ? 4 : 2;
}

}  // namespace hunch::vm::schema
