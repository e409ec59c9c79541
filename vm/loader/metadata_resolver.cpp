#include "vm/loader/metadata_resolver.h"

#include "vm/loader/load_context.h"
#include "vm/loader/module.h"
#include "vm/loader/unsafe_accessor.h"
#include "vm/types/method.h"
#include "vm/types/signature_decoder.h"

namespace hunch::vm {
namespace {

class MetadataResolver final : public TokenResolver {
 public:
  explicit MetadataResolver(Method* method) : method_(method) {}

  Type* resolve_type(Token token) override { return module().resolve_type(token, generics()); }
  Method* resolve_method(Token token) override { return module().resolve_method(token, generics()); }
  Field* resolve_field(Token token) override { return module().resolve_field(token, generics()); }
  std::u16string_view resolve_string(Token token) override { return module().resolve_string(token); }

  Member resolve_member(Token token) override {
    const Table table = table_of(token);
    if (table == Table::TypeDef || table == Table::TypeRef || table == Table::TypeSpec) return resolve_type(token);
    if (module().is_field(token)) return resolve_field(token);
    return resolve_method(token);
  }

  const Signature& resolve_signature(Token token) override { return *decoder_for(token).method_signature(context()); }

  const MethodBody* load_body() override {
    const uint32_t address = module().metadata().get(column::method_def_address, method_->token());
    if (address == 0) return nullptr;
    const IlBody body = parse_il_body(module().metadata().data_at(address));
    std::span<const LocalVariable> locals;
    if (row_of(body.locals_signature) != 0) locals = decoder_for(body.locals_signature).locals(context());
    return context().make<MethodBody>(body.il, locals, context().copy(body.clauses), body.locals_signature,
                                      body.max_stack, body.init_locals);
  }

 private:
  Module& module() const { return *method_->module(); }
  LoadContext& context() const { return method_->context(); }
  GenericContext generics() const { return method_->generic_context(); }

  SignatureDecoder decoder_for(Token signature) const {
    return {module(), module().metadata().get(column::stand_alone_sig_signature, signature), generics()};
  }

  Method* method_;
};

}  // namespace

TokenResolver* make_metadata_resolver(Method* method) {
  if (is_unsafe_accessor(method)) return make_unsafe_accessor(method);
  return method->context().make<MetadataResolver>(method);
}

}  // namespace hunch::vm
