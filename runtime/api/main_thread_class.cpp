#include "runtime/api/main_thread_class.h"

#include "vm/loader/assembly.h"
#include "vm/loader/load_context.h"
#include "vm/loader/world.h"
#include "vm/metadata/metadata_builder.h"
#include "vm/types/type.h"

namespace hunch::runtime::api {

vm::Type* define_main_thread_class(vm::World& world) {
  using namespace std::string_view_literals;
  using vm::Table;
  auto builder = std::make_unique<vm::MetadataBuilder>();
  builder->add(Table::Module, {0, "Hunch.Host"sv});
  builder->add(Table::Assembly, {0, 1, 0, 0, 0, 0, vm::Bytes(), "Hunch.Host"sv});
  builder->mark_complete(builder->add(Table::TypeDef, {0, "<Module>"sv}));
  const vm::Token core_library =
      builder->add(Table::AssemblyRef, {0, 0, 0, 0, 0, vm::Bytes(), world.core_library()->assembly()->name()});
  const auto refer_to = [&](std::string_view name) {
    const vm::Type* type = world.find_core_type("System.Threading", name);
    return builder->add(Table::TypeRef, {core_library, type->name(), type->namespace_name()});
  };
  const vm::Token base = refer_to("SynchronizationContext");
  const vm::Token callback = refer_to("SendOrPostCallback");
  const vm::Token type =
      builder->add(Table::TypeDef, {vm::type_flags::is_sealed, "MainThreadContext"sv, "Hunch"sv, base});

  // ECMA-335 II.23.2.
  using enum vm::ElementType;
  const auto code = [](vm::ElementType element) { return static_cast<uint8_t>(element); };
  const auto coded = [](vm::Token type_ref) { return static_cast<uint8_t>(vm::row_of(type_ref) << 2 | 1); };
  const uint8_t takes_work[] = {
      vm::signature_flags::has_this, 2, code(Void), code(Class), coded(callback), code(Object)};
  const uint8_t gives_context[] = {vm::signature_flags::has_this, 0, code(Class), coded(base)};
  const auto add_override = [&](std::string_view name, vm::Bytes signature) {
    builder->add_member(vm::column::type_def_methods, type, Table::MethodDef,
                        {0, vm::implementation_flags::internal_call,
                         vm::member_flags::is_public | vm::method_flags::is_virtual, name, signature});
  };
  add_override("Post", takes_work);
  add_override("Send", takes_work);
  add_override("CreateCopy", gives_context);
  builder->mark_complete(type);

  vm::LoadContext& context = world.default_context();
  return context.adopt(std::make_unique<vm::Assembly>(context, std::move(builder)))->module()->resolve_type(type);
}

}  // namespace hunch::runtime::api
