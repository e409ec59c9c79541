#include "runtime/names/fingerprint.h"

#include "vm/loader/intern_table.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/metadata/byte_writer.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_tokens.h"

namespace hunch::runtime {
namespace {

namespace column = vm::column;
using vm::Table;
using vm::Token;

// Spells things out without tokens.
class Speller {
 public:
  explicit Speller(const vm::Metadata& metadata) : metadata_(metadata) {}

  uint64_t hash() const { return vm::hash_name(vm::as_text(text_.bytes())); }

  void signature(vm::Bytes blob, vm::SignatureForm form = vm::SignatureForm::Tagged) {
    vm::split_signature(blob, form, [&](vm::Bytes bytes) { text_.append(bytes); }, [&](Token named) { token(named); });
  }

  void body(const vm::IlBody& body) {
    for (uint32_t offset = 0; offset < body.il.size();) {
      const vm::IlInstruction instruction = vm::read_il(body.il, offset);
      text_.append(body.il.subspan(offset, instruction.end - offset - (instruction.has_token() ? sizeof(Token) : 0)));
      if (instruction.has_token()) token(instruction.token());
      offset = instruction.end;
    }
    for (const vm::ExceptionClause& clause : body.clauses) {
      text_.write(std::array{static_cast<uint32_t>(clause.kind), clause.try_start, clause.try_end, clause.handler_start,
                             clause.handler_end});
      if (clause.kind == vm::ExceptionClause::Kind::Catch) token(clause.catch_type);
    }
  }

 private:
  void member(Token owner, Token row, vm::TextColumn name, vm::BlobColumn blob) {
    token(owner);
    text_.counted(vm::as_bytes(metadata_.get(name, row)));
    signature(metadata_.get(blob, row));
  }

  void type(Token row, Token enclosing) {
    const vm::QualifiedName name = metadata_.type_name(row);
    if (vm::table_of(enclosing) == vm::table_of(row)) token(enclosing);
    text_.counted(vm::as_bytes(name.namespace_name));
    text_.counted(vm::as_bytes(name.name));
  }

  void token(Token row) {
    const vm::RecursionGuard guard;
    if (guard.is_too_deep()) vm::fail_deep_signature();
    switch (vm::table_of(row)) {
      case Table::TypeDef: return type(row, metadata_.enclosing_type(row));
      case Table::TypeRef: return type(row, metadata_.get(column::type_ref_scope, row));
      case Table::TypeSpec: return signature(metadata_.get(column::type_spec_signature, row), vm::SignatureForm::Type);
      case Table::Field:
        return member(metadata_.list_owner(column::type_def_fields, row), row, column::field_name,
                      column::field_signature);
      case Table::MethodDef:
        return member(metadata_.list_owner(column::type_def_methods, row), row, column::method_def_name,
                      column::method_def_signature);
      case Table::MemberRef:
        return member(metadata_.get(column::member_ref_parent, row), row, column::member_ref_name,
                      column::member_ref_signature);
      case Table::MethodSpec:
        token(metadata_.get(column::method_spec_method, row));
        return signature(metadata_.get(column::method_spec_instantiation, row));
      case Table::StandAloneSig: return signature(metadata_.get(column::stand_alone_sig_signature, row));
      case Table::UserString: return text_.counted(metadata_.user_string(row));
      default: return;
    }
  }

  const vm::Metadata& metadata_;
  vm::ByteWriter text_;
};

}  // namespace

std::optional<vm::IlBody> il_body_of(vm::Method* method) {
  if (method->kind() != vm::MethodKind::Defined) return std::nullopt;
  const vm::Metadata& metadata = method->module()->metadata();
  const uint32_t address = metadata.get(column::method_def_address, method->token());
  return address != 0 ? std::optional(vm::parse_il_body(metadata.data_at(address))) : std::nullopt;
}

uint64_t hash_signature(vm::Method* method) {
  Speller speller(method->module()->metadata());
  speller.signature(method->signature_blob());
  return speller.hash();
}

uint64_t hash_body(vm::Method* method) {
  const std::optional<vm::IlBody> body = il_body_of(method->source());
  return body ? hash_body(method->module()->metadata(), *body) : 0;
}

uint64_t hash_body(const vm::Metadata& metadata, const vm::IlBody& body) {
  Speller speller(metadata);
  speller.body(body);
  return speller.hash();
}

}  // namespace hunch::runtime
