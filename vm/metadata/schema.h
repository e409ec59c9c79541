#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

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

}  // namespace hunch::vm::schema
