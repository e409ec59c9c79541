// System.Reflection.Emit's RuntimeAssemblyBuilder and RuntimeModuleBuilder: a dynamic module and its references.

#include "runtime/reflection/module_builder.h"

#include "base/text.h"
#include "runtime/reflection/assembly_name.h"
#include "runtime/reflection/native_lists.h"
#include "vm/loader/load_context.h"
#include "vm/types/signature_decoder.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

using namespace std::string_view_literals;

constexpr uint32_t default_hash_algorithm = 0x8004;  // SHA-1
constexpr int32_t collect_bit = 8;                   // Of AssemblyBuilderAccess.RunAndCollect.

void create_assembly(ObjectHandleOnStack load_context, const AssemblyNameParts* parts, uint32_t hash_algorithm,
                     int32_t access, ObjectHandleOnStack result) {
  const OwnedAssemblyName owned(*parts);
  vm::AssemblyName name = owned.view();
  std::ranges::replace(name.version, vm::AssemblyName::unspecified, 0);

  auto builder = std::make_unique<vm::MetadataBuilder>();
  builder->add(Table::Module, {0, "RefEmit_InMemoryManifestModule"sv});
  builder->add(Table::Assembly,
               {hash_algorithm != 0 ? hash_algorithm : default_hash_algorithm, name.version[0], name.version[1],
                name.version[2], name.version[3], name.flags, name.public_key, name.name, name.culture});
  builder->mark_complete(builder->add(Table::TypeDef, {0, "<Module>"sv}));

  vm::LoadContext& binder =
      load_context.get() != nullptr ? *context_of(load_context.get()) : current_world().default_context();
  const vm::Pin stays_loaded(binder.anchor());
  vm::LoadContext& context = (access & collect_bit) != 0
                                 ? current_world().unloader->create_context(vm::Lifetime::OfDynamicAssembly, &binder)
                                 : binder;
  const vm::Pin stays_loaded_too(context.anchor());
  result.set(assembly_object(context.adopt(std::make_unique<Assembly>(context, std::move(builder)))));
}

// The reference is bound at once: a name could not find a dynamic assembly, or one in another context.
Token refer_to_assembly(QCallModule handle, Assembly* target) {
  if (target->context().is_collectible() && !handle.module->context().is_collectible())
    vm::fail(FailureKind::NotSupported, "A non-collectible assembly may not reference a collectible assembly.");
  handle.module->context().keep_alive(target->context());
  const vm::AssemblyName& name = target->identity();
  const vm::Bytes distinction(reinterpret_cast<const uint8_t*>(&target), sizeof(void*));  // In place of a hash.
  const Token token = builder_of(handle).intern(
      Table::AssemblyRef, {name.version[0], name.version[1], name.version[2], name.version[3], name.flags,
                           name.public_key, name.name, name.culture, distinction});
  handle.module->bind_reference(token, target);
  return token;
}

// Type.FullName puts a backslash before each special character.
std::string unescape(const char16_t* text) {
  std::u16string plain;
  for (; *text != 0; ++text) plain += text[0] == u'\\' && text[1] != 0 ? *++text : *text;
  return to_utf8(plain);
}

Token refer_to_type(QCallModule handle, const char16_t* full_name, QCallModule home, Token enclosing) {
  if (full_name == nullptr) vm::fail(FailureKind::ArgumentNull);  // A function pointer has no name.
  Token scope = enclosing;
  if (vm::row_of(scope) == 0) {
    scope = home.module == handle.module ? vm::make_token(Table::Module, 1)
                                         : refer_to_assembly(handle, home.module->assembly());
  }
  const std::string text = unescape(full_name);
  const vm::QualifiedName name = vm::split_type_name(text);
  return builder_of(handle).intern(Table::TypeRef, {scope, name.name, name.namespace_name});
}

// The signature keeps its own module's tokens. That does no harm, since a bound reference is never searched for.
template <typename Member>
Token refer_to_member(QCallModule handle, Token parent, Member* member) {
  const Token token = builder_of(handle).intern(Table::MemberRef, {parent, member->name(), member->signature_blob()});
  handle.module->bind_reference(token, member);
  return token;
}

Token refer_to_field(QCallModule handle, Token parent, QCallTypeHandle owner, Token field) {
  return refer_to_member(handle, parent, owner.type()->field_for(field));
}

// Spells a signature of the module `home` in the tokens of another, without loading the types in it.
class SignatureImporter {
 public:
  SignatureImporter(QCallModule handle, Module* home, vm::Bytes blob)
      : handle_(handle), home_(home), reader_(blob), copied_(blob.data()) {}

  std::vector<uint8_t> member() && {
    if (reader_.peek() == vm::signature_flags::field) {
      reader_.byte();
      types(1);
    } else {
      method();
    }
    copy_what_was_read();
    return std::move(result_);
  }

 private:
  void method() { types(vm::read_method_header(reader_).parameter_count + 1); }

  void types(uint32_t count) {
    for (; count > 0; --count) type();
  }

  void numbers(uint32_t count) {
    for (; count > 0; --count) reader_.compressed();
  }

  void type() {
    switch (static_cast<ElementType>(reader_.byte())) {
      case ElementType::Class:
      case ElementType::ValueType: return token();
      case ElementType::RequiredModifier:
      case ElementType::OptionalModifier: token(); return type();
      case ElementType::Pointer:
      case ElementType::ByRef:
      case ElementType::Vector: return type();
      case ElementType::TypeVariable:
      case ElementType::MethodVariable: return numbers(1);
      case ElementType::FunctionPointer: return method();
      case ElementType::GenericInstance: type(); return types(reader_.compressed());
      case ElementType::Array:  // The rank, the lengths and the lower bounds.
        type();
        numbers(1);
        numbers(reader_.compressed());
        return numbers(reader_.compressed());
      default: return;
    }
  }

  void token() {
    constexpr uint32_t type_ref_tag = 1;
    copy_what_was_read();
    append_compressed(result_, vm::row_of(import_type(reader_.type_token())) << 2 | type_ref_tag);
    copied_ = reader_.position();
  }

  Token import_type(Token type) const {
    const vm::Metadata& metadata = home_->metadata();
    const bool is_defined = vm::table_of(type) == Table::TypeDef;
    const Token scope = is_defined ? metadata.enclosing_type(type) : metadata.get(column::type_ref_scope, type);
    const vm::QualifiedName name = metadata.type_name(type);
    return builder_of(handle_).intern(Table::TypeRef, {import_scope(scope), name.name, name.namespace_name});
  }

  Token import_scope(Token scope) const {
    if (vm::row_of(scope) == 0 || vm::table_of(scope) == Table::Module)
      return refer_to_assembly(handle_, home_->assembly());
    if (vm::table_of(scope) == Table::AssemblyRef) return refer_to_assembly(handle_, home_->resolve_assembly(scope));
    return import_type(scope);
  }

  void copy_what_was_read() { result_.insert(result_.end(), copied_, reader_.position()); }

  QCallModule handle_;
  Module* home_;
  vm::ByteReader reader_;
  const uint8_t* copied_;
  std::vector<uint8_t> result_;
};

// A member of a type that is still being built cannot be loaded yet, so it is found later, by name and signature.
Token refer_to_definition(QCallModule handle, QCallModule home, Token parent, Token member) {
  const vm::Metadata& metadata = home.module->metadata();
  const bool is_field = vm::table_of(member) == Table::Field;
  const std::string_view name = metadata.get(is_field ? column::field_name : column::method_def_name, member);
  const vm::Bytes signature = metadata.get(is_field ? column::field_signature : column::method_def_signature, member);
  if (home.module == handle.module) return builder_of(handle).intern(Table::MemberRef, {parent, name, signature});
  if (!metadata.is_complete(
          metadata.list_owner(is_field ? column::type_def_fields : column::type_def_methods, member))) {
    const std::vector<uint8_t> imported = SignatureImporter(handle, home.module, signature).member();
    return builder_of(handle).intern(Table::MemberRef, {parent, name, vm::Bytes(imported)});
  }
  return is_field ? refer_to_member(handle, parent, home.module->resolve_field(member))
                  : refer_to_member(handle, parent, home.module->resolve_method(member));
}

Token refer_by_signature(QCallModule handle, Token parent, const char16_t* name, const uint8_t* signature,
                         uint32_t size) {
  return builder_of(handle).intern(Table::MemberRef,
                                   {parent, std::string_view(to_utf8(name)), vm::Bytes(signature, size)});
}

template <Table table>
Token add_signature(QCallModule handle, const uint8_t* signature, uint32_t size) {
  return builder_of(handle).intern(table, {vm::Bytes(signature, size)});
}

Token add_method_instantiation(QCallModule handle, Token method, const uint8_t* signature, uint32_t size) {
  return builder_of(handle).intern(Table::MethodSpec, {method, vm::Bytes(signature, size)});
}

Token add_string(QCallModule handle, const char16_t* text, uint32_t length) {
  return builder_of(handle).add_user_string({text, length});
}

}  // namespace

NativeList module_builder_natives() {
  static const Native natives[] = {
      native<&create_assembly>("AppDomain_CreateDynamicAssembly"),
      native<&refer_to_type>("ModuleBuilder_GetTypeRef"),
      native<&refer_to_definition>("ModuleBuilder_GetMemberRef"),
      native<&refer_to_member<Method>>("ModuleBuilder_GetMemberRefOfMethodInfo"),
      native<&refer_to_field>("ModuleBuilder_GetMemberRefOfFieldInfo"),
      native<&refer_by_signature>("ModuleBuilder_GetMemberRefFromSignature"),
      native<&refer_by_signature>("ModuleBuilder_GetArrayMethodToken"),
      native<&add_signature<Table::TypeSpec>>("ModuleBuilder_GetTokenFromTypeSpec"),
      native<&add_signature<Table::StandAloneSig>>("TypeBuilder_GetTokenFromSig"),
      native<&add_method_instantiation>("TypeBuilder_DefineMethodSpec"),
      native<&add_string>("ModuleBuilder_GetStringConstant"),
  };
  return natives;
}

}  // namespace hunch::runtime
