// System.Reflection.Emit.DynamicMethod. Its IL and its tokens live in a managed DynamicResolver. We copy all of it
// when the body is first asked for, so that later compilations run no managed code and can use any thread.
//
// Each has a collectible context of its own, which keeps the resolver and whatever the IL names alive.

#include "runtime/reflection/dynamic_method.h"

#include <fmt/core.h>

#include "runtime/reflection/native_lists.h"
#include "vm/code/code_services.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/loader/load_context.h"
#include "vm/loader/managed_code_ban.h"
#include "vm/loader/publish.h"
#include "vm/loader/token_resolver.h"
#include "vm/types/signature_decoder.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

// What one token stands for. A token's row is its place in the managed scope.
struct ScopeEntry {
  Type* type;
  Method* method;
  Field* field;
  std::optional<std::u16string_view> text;
  vm::Bytes signature;
};

[[noreturn]] void fail_token(Token token) {
  vm::fail(FailureKind::InvalidProgram, fmt::format("The token {:#010x} is invalid in this dynamic method.", token));
}

class DynamicResolver final : public vm::TokenResolver {
 public:
  DynamicResolver(vm::LoadContext& context, Module* module, Object** root)
      : context_(context), module_(module), root_(root) {}

  Object* managed() const { return *root_; }

  Type* resolve_type(Token token) override { return require(entry(token).type, token); }
  Method* resolve_method(Token token) override { return require(entry(token).method, token); }
  Field* resolve_field(Token token) override { return require(entry(token).field, token); }

  Member resolve_member(Token token) override {
    if (entry(token).method != nullptr) return entry(token).method;
    if (entry(token).field != nullptr) return entry(token).field;
    return resolve_type(token);
  }

  const vm::Signature& resolve_signature(Token token) override { return *read_signature(entry(token).signature); }

  const vm::Signature* read_signature(vm::Bytes blob) {
    const vm::Signature* signature = vm::SignatureDecoder(*module_, blob, *this).method_signature(context());
    context().keep_alive(signature->return_type->context());
    for (const Type* parameter : signature->parameters) context().keep_alive(parameter->context());
    return signature;
  }

  std::u16string_view resolve_string(Token token) override {
    const std::optional<std::u16string_view> text = entry(token).text;
    if (!text) fail_token(token);
    return *text;
  }

  const vm::MethodBody* load_body() override {
    vm::ManagedCodeBan::check();
    const vm::ManagedScope managed_mode;
    vm::lazily(scope_, [&] { return context().make<std::span<ScopeEntry>>(copy_scope()); });
    int32_t max_stack = 0;
    int32_t init_locals = 0;
    int32_t clause_count = 0;
    const vm::Bytes il = copy_bytes(ask<Array*>("GetCodeInfo", &max_stack, &init_locals, &clause_count));
    const vm::Bytes locals = copy_bytes(ask<Array*>("GetLocalsSignature"));
    return context().make<vm::MethodBody>(vm::MethodBody{
        .il = il,
        .locals = read_locals(locals),
        .clauses = context().copy(read_clauses(clause_count, il.size())),
        .max_stack = static_cast<uint16_t>(std::min(max_stack, int32_t{UINT16_MAX})),
        .init_locals = init_locals != 0,
    });
  }

 private:
  vm::LoadContext& context() const { return context_; }

  std::span<const vm::LocalVariable> read_locals(vm::Bytes blob) {
    if (blob.empty()) return {};
    const std::span<const vm::LocalVariable> locals = vm::SignatureDecoder(*module_, blob, *this).locals(context());
    for (const vm::LocalVariable& local : locals) context().keep_alive(local.type->context());
    return locals;
  }

  template <typename T>
  static T* require(T* member, Token token) {
    if (member == nullptr) fail_token(token);
    return member;
  }

  const ScopeEntry& entry(Token token) const {
    const std::span<ScopeEntry>* scope = scope_.load(std::memory_order_acquire);
    if (scope == nullptr || vm::row_of(token) >= scope->size()) fail_token(token);
    return (*scope)[vm::row_of(token)];
  }

  template <typename Result, typename... Arguments>
  Result ask(std::string_view name, Arguments... arguments) const {
    Method* method = managed()->type->find_method(name);
    return vm::call<Result>(method, managed(), arguments...);
  }

  vm::Bytes copy_bytes(Array* array) const {
    return array == nullptr ? vm::Bytes() : context().copy(array->span<uint8_t>());
  }

  std::span<ScopeEntry> copy_scope() const {
    const Root<> list(vm::field<Object*>(vm::field<Object*>(managed(), "m_scope"), "m_tokens"));
    const std::span<ScopeEntry> scope = context().array<ScopeEntry>(vm::field<int32_t>(list, "_size"));
    for (size_t i = 0; i < scope.size(); ++i) {
      Object* item = vm::field<Array*>(list, "_items")->elements<Object*>()[i];
      if (item == nullptr) continue;
      if (item->type->is_string()) {
        const std::span<char16_t> text = context().copy(static_cast<vm::String*>(item)->view());
        scope[i].text = std::u16string_view(text.data(), text.size());
      } else if (item->type->is_vector()) {
        scope[i].signature = copy_bytes(static_cast<Array*>(item));
      } else {
        scope[i] = read_member(i);
      }
    }
    return scope;
  }

  // The type that comes with a member is its exact owner, which our handles already name.
  ScopeEntry read_member(size_t index) const {
    ScopeEntry member{};
    intptr_t type = 0;
    ask<void>("ResolveToken", index, &type, &member.method, &member.field);
    member.type = Type::from_handle(type);
    if (member.type != nullptr) context().keep_alive(member.type->context());
    if (member.method != nullptr) context().keep_alive(member.method->context());
    if (member.field != nullptr) context().keep_alive(member.field->owner()->context());
    return member;
  }

  std::vector<vm::ExceptionClause> read_clauses(int32_t count, size_t il_size) const {
    std::vector<vm::ExceptionClause> clauses;
    if (count == 0) return clauses;
    std::vector<uint8_t> section;
    if (Array* raw = ask<Array*>("GetRawEHInfo")) {
      section.assign(raw->elements(), raw->elements() + raw->length);
    } else {
      std::vector<vm::FatClause> listed(count);
      for (int32_t i = 0; i < count; ++i) ask<void>("GetEHInfo", i, &listed[i]);
      section = vm::encode_exception_section(listed);
    }
    vm::ByteReader reader(section);
    vm::parse_exception_section(reader, il_size, clauses);
    return clauses;
  }

  vm::LoadContext& context_;
  Module* module_;
  Object** root_;
  std::atomic<const std::span<ScopeEntry>*> scope_ = nullptr;
};

bool is_scalar(const Type* type) { return !type->is_value_type() || type->is_primitive() || type->is_void(); }

// A program may have many thousands of dynamic methods, and a stub's code costs as much as a small one's.
void share_delegate_stub(Method* method) {
  const vm::Signature& signature = method->signature();
  const vm::Stubs& stubs = method->world().code->stubs;
  if (signature.parameters.size() < stubs.argument_registers.size() && is_scalar(signature.return_type) &&
      std::ranges::all_of(signature.parameters, is_scalar)) {
    method->stub(vm::StubKind::OpenDelegate)->entry = stubs.forward;
  }
}

void create(QCallModule handle, const char* name, const uint8_t* signature, uint32_t size, ObjectHandleOnStack managed,
            ObjectHandleOnStack result) {
  Module* module = handle.module;
  vm::LoadContext& context = current_world().unloader->create_context(vm::Lifetime::OfDynamicMethod);
  const vm::Pin stays_loaded(context.anchor());
  context.keep_alive(module->context());
  Object** root = context.allocate_root();
  *root = managed.get();
  // Its finalizer asks for the method to be destroyed, which has happened by then.
  managed.get()->header().hash_and_flags |= gc::finalizer_suppressed_bit;
  auto* resolver = context.make<DynamicResolver>(context, module, root);
  const vm::Signature* types = resolver->read_signature({signature, size});
  Method* method = Method::make_dynamic(context, module->global_type(), name, types, resolver);
  share_delegate_stub(method);
  result.set(vm::runtime_method_stub_object(method));
}

}  // namespace

Object* managed_resolver_of(Method* method) { return static_cast<DynamicResolver&>(method->resolver()).managed(); }

NativeList dynamic_method_natives() {
  static const Native natives[] = {native<&create>("ModuleHandle_GetDynamicMethod")};
  return natives;
}

}  // namespace hunch::runtime
