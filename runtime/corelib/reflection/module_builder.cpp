// System.Reflection.Emit's RuntimeAssemblyBuilder and RuntimeModuleBuilder: a dynamic module and its references.

#include "runtime/corelib/reflection/module_builder.h"

#include "base/text.h"
#include "runtime/corelib/reflection/assembly_name.h"
#include "runtime/corelib/reflection/native_lists.h"
#include "vm/loader/load_context.h"
#include "vm/loader/unloader.h"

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

Token refer_to_definition(QCallModule handle, QCallModule home, Token parent, Token member) {
  const bool is_field = vm::table_of(member) == Table::Field;
  if (home.module != handle.module) {
    return is_field ? refer_to_member(handle, parent, home.module->resolve_field(member))
                    : refer_to_member(handle, parent, home.module->resolve_method(member));
  }
  vm::MetadataBuilder& builder = builder_of(handle);
  return builder.intern(Table::MemberRef,
                        {parent, builder.get(is_field ? column::field_name : column::method_def_name, member),
                         builder.get(is_field ? column::field_signature : column::method_def_signature, member)});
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
