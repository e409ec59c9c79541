#include "runtime/image/type_references.h"

#include "runtime/names/fingerprint.h"
#include "vm/loader/module.h"
#include "vm/loader/recursion_guard.h"
#include "vm/metadata/il_reader.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"
#include "vm/types/signature_tokens.h"

namespace hunch::runtime {
namespace {

namespace column = vm::column;
using vm::Table;
using vm::Token;

struct Finder {
  void signature(vm::Bytes blob, vm::SignatureForm form = vm::SignatureForm::Tagged) const {
    vm::split_signature(blob, form, [](vm::Bytes) {}, [&](Token named) { token(named); });
  }

  void token(Token row) const {
    const vm::RecursionGuard guard;
    if (guard.is_too_deep()) vm::fail_deep_signature();
    switch (vm::table_of(row)) {
      case Table::TypeRef: return visit(row);
      case Table::TypeSpec: return signature(metadata.get(column::type_spec_signature, row), vm::SignatureForm::Type);
      case Table::MemberRef: return token(metadata.get(column::member_ref_parent, row));
      case Table::MethodSpec:
        token(metadata.get(column::method_spec_method, row));
        return signature(metadata.get(column::method_spec_instantiation, row));
      case Table::StandAloneSig: return signature(metadata.get(column::stand_alone_sig_signature, row));
      default: return;
    }
  }

  const vm::Metadata& metadata;
  FunctionRef<void(Token)> visit;
};

}  // namespace

void for_each_type_reference(vm::Method* method, FunctionRef<void(Token)> visit) {
  if (method->module()->is_core_library()) return;
  const vm::IlBody body = il_body_of(method).value_or(vm::IlBody{});
  const Finder finder{method->module()->metadata(), visit};
  if (vm::row_of(body.locals_signature) != 0) finder.token(body.locals_signature);
  for (uint32_t offset = 0; offset < body.il.size();) {
    const vm::IlInstruction instruction = vm::read_il(body.il, offset);
    if (instruction.has_token()) finder.token(instruction.token());
    offset = instruction.end;
  }
}

}  // namespace hunch::runtime
