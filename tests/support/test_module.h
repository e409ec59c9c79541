#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/metadata/flags.h"
#include "vm/metadata/metadata_builder.h"

namespace hunch::testing {

using Blob = std::vector<uint8_t>;

inline Blob operator+(Blob first, const Blob& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Blob repeated(const Blob& part, size_t count) {
  Blob whole;
  for (size_t i = 0; i < count; ++i) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

// A number as a signature holds it, in four bytes.
inline Blob compressed(uint32_t value) {
  return {uint8_t(0xC0 | value >> 24), uint8_t(value >> 16), uint8_t(value >> 8), uint8_t(value)};
}

// A TypeDef, TypeRef or TypeSpec as a signature holds it.
inline Blob coded(vm::Token type) {
  const vm::Table table = vm::table_of(type);
  return compressed(vm::row_of(type) << 2 | (table == vm::Table::TypeDef ? 0 : table == vm::Table::TypeRef ? 1 : 2));
}

// A module whose rows are written one by one, for what no compiler would say.
class TestModule {
 public:
  using Token = vm::Token;
  using Table = vm::Table;

  explicit TestModule(vm::World& world) {
    auto builder = std::make_unique<vm::MetadataBuilder>();
    rows = builder.get();
    rows->add(Table::Assembly, {0, 1, 0, 0, 0, 0, vm::Bytes(), std::string_view("Malformed")});
    add_type("<Module>", 0);
    core_ = rows->add(Table::AssemblyRef, {0, 0, 0, 0, 0, vm::Bytes(), std::string_view("System.Private.CoreLib")});
    object = core_type("Object");
    value_type = core_type("ValueType");
    vm::LoadContext& context = world.create_context();
    module = context.adopt(std::make_unique<vm::Assembly>(context, std::move(builder)))->module();
  }

  Token core_type(std::string_view name, std::string_view namespace_name = "System") const {
    return rows->add(Table::TypeRef, {core_, name, namespace_name});
  }

  Token next_type() const { return vm::make_token(Table::TypeDef, rows->row_count(Table::TypeDef) + 1); }

  Token add_type(std::string_view name, Token parent, uint32_t flags = 0, std::string_view namespace_name = "") const {
    const Token type = rows->add(Table::TypeDef, {flags, name, namespace_name, parent});
    rows->mark_complete(type);
    return type;
  }

  Token add_parameter(Token owner, uint32_t number = 0, uint32_t flags = 0) const {
    return rows->add(Table::GenericParam, {number, flags, owner, std::string_view("T")});
  }

  Token add_spec(const Blob& type) const { return rows->add(Table::TypeSpec, {vm::Bytes(type)}); }

  Token add_field(Token owner, const Blob& type) const {
    const Blob signature = Blob{vm::signature_flags::field} + type;
    return rows->add_member(vm::column::type_def_fields, owner, Table::Field,
                            {0, std::string_view("field"), vm::Bytes(signature)});
  }

  Token add_method(Token owner, std::string_view name, uint32_t flags, const Blob& signature,
                   const Blob& body = {}) const {
    return rows->add_member(vm::column::type_def_methods, owner, Table::MethodDef,
                            {body.empty() ? 0 : rows->add_data(body), 0, flags, name, vm::Bytes(signature)});
  }

  Token add_reference(Token parent, std::string_view name, const Blob& signature) const {
    return rows->add(Table::MemberRef, {parent, name, vm::Bytes(signature)});
  }

  vm::MetadataBuilder* rows;
  vm::Module* module;
  Token object;
  Token value_type;

 private:
  Token core_;
};

}  // namespace hunch::testing
