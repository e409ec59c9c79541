// System.ModuleHandle and System.Reflection.RuntimeModule.

#include "runtime/reflection/runtime_module.h"

#include <fmt/core.h>

#include "base/bundle.h"
#include "runtime/reflection/handles.h"
#include "runtime/reflection/native_lists.h"
#include "vm/exceptions/exceptions.h"
#include "vm/execution/invoke.h"
#include "vm/loader/trimmed_names.h"
#include "vm/types/type_definition.h"

namespace hunch::runtime {
namespace {

constexpr Token module_row = vm::make_token(Table::Module, 1);

// The bits of the runtime header's flags, and of CoreLib's PortableExecutableKinds.
constexpr uint32_t il_only = 0x1;
constexpr uint32_t requires_32_bits = 0x2;
constexpr uint32_t prefers_32_bits_in_header = 0x20000;
constexpr uint32_t is_library_image = 0x4;
constexpr uint32_t kind_64_bits = 0x4;
constexpr uint32_t kind_prefers_32_bits = 0x10;
constexpr uint32_t machine_i386 = 0x14C;

struct Arguments {
  std::vector<Type*> of_class;
  std::vector<Type*> of_method;

  operator vm::GenericContext() const { return {of_class, of_method}; }
};

void resolve_type(QCallModule handle, Token token, const intptr_t* class_arguments, int32_t class_count,
                  const intptr_t* method_arguments, int32_t method_count, ObjectHandleOnStack result) {
  const Arguments arguments{types_of_handles(class_arguments, class_count),
                            types_of_handles(method_arguments, method_count)};
  const Table table = vm::table_of(token);
  if (table != Table::TypeDef && table != Table::TypeRef && table != Table::TypeSpec)
    vm::fail(FailureKind::TypeLoad, fmt::format("The metadata token {:#010x} does not name a type.", token));
  result.set(vm::runtime_type_object(handle.module->resolve_type(token, arguments)));
}

Method* resolve_method(QCallModule handle, Token token, const intptr_t* class_arguments, int32_t class_count,
                       const intptr_t* method_arguments, int32_t method_count) {
  const Arguments arguments{types_of_handles(class_arguments, class_count),
                            types_of_handles(method_arguments, method_count)};
  return handle.module->resolve_method(token, arguments);
}

void resolve_field(QCallModule handle, Token token, const intptr_t* class_arguments, int32_t class_count,
                   const intptr_t* method_arguments, int32_t method_count, ObjectHandleOnStack result) {
  const Arguments arguments{types_of_handles(class_arguments, class_count),
                            types_of_handles(method_arguments, method_count)};
  if (vm::table_of(token) == Table::MemberRef && !handle.module->is_field(token))
    vm::fail(FailureKind::MissingField, fmt::format("The metadata token {:#010x} names a method.", token));
  Field* field = handle.module->resolve_field(token, arguments);
  if (field->is_literal()) vm::fail(FailureKind::MissingField);  // CoreLib then looks for it among the literals.
  result.set(vm::runtime_field_stub_object(field));
}

void get_global_type(QCallModule handle, ObjectHandleOnStack result) {
  result.set(vm::runtime_type_object(handle.module->global_type()));
}

Token get_token(QCallModule) { return module_row; }
uint32_t get_stream_version(QCallModule handle) { return handle.module->metadata().stream_version(); }

void get_pe_kind(QCallModule handle, uint32_t* kind, uint32_t* machine) {
  const vm::PeFile& file = handle.module->file();
  const uint32_t flags = file.runtime_flags();
  // A ReadyToRun image reports the portable IL that it was made from, which is all that we use of it.
  const bool is_precompiled = (flags & is_library_image) != 0;
  *machine = is_precompiled ? machine_i386 : file.machine();
  *kind = is_precompiled ? il_only : (flags & (il_only | requires_32_bits)) | (file.is_64_bit() ? kind_64_bits : 0);
  if ((flags & prefers_32_bits_in_header) != 0) *kind = (*kind & ~requires_32_bits) | kind_prefers_32_bits;
}

void get_path(QCallModule handle, StringHandleOnStack result) {
  const std::string& path = handle.module->file().path();
  const std::string_view stand_in = handle.module->assembly()->is_dynamic() ? "<In Memory Module>" : "<Unknown>";
  result.set(vm::new_string(path.empty() || find_bundled(path) != nullptr ? stand_in : path));
}

void get_scope_name(QCallModule handle, StringHandleOnStack result) {
  result.set(vm::new_string(handle.module->metadata().get(column::module_name, module_row)));
}

[[noreturn]] void throw_load_failures(const Root<Array>& types, std::span<Object* const> failures) {
  vm::World& world = current_world();
  const Root<Array> causes(vm::new_vector(world.core_type(CoreType::Exception)->vector_type(), std::ssize(failures)));
  vm::copy_with_barriers(causes->elements(), failures.data(), failures.size_bytes());
  Type* type = world.find_core_type("System.Reflection", "ReflectionTypeLoadException");
  Type* const parameters[] = {world.core_type(CoreType::Type)->vector_type(), causes->type,
                              world.core_type(CoreType::String)};
  Method* constructor = type->find_method(".ctor", parameters);
  const Root<> exception(vm::new_object(type));
  vm::String* message = vm::new_string("Unable to load one or more of the requested types.");
  vm::call(constructor, exception.get(), types.get(), causes.get(), message);
  vm::throw_exception(exception);
}

}  // namespace

void list_types(QCallModule handle, ObjectHandleOnStack result) {
  std::vector<Object*> objects;
  std::vector<Object*> failures(handle.module->metadata().row_count(Table::TypeDef));
  const vm::RootedReferences rooted(failures);
  size_t failure_count = 0;
  for (const Token token : handle.module->metadata().rows(Table::TypeDef)) {
    vm::Thread::current().poll();
    if (vm::row_of(token) == 1) continue;  // <Module>.
    try {
      if (!handle.module->metadata().is_complete(token))
        vm::fail_missing_type(handle.module->metadata().type_name(token), *handle.module->assembly());
      objects.push_back(vm::runtime_type_object(handle.module->resolve_type(token)));
    } catch (const vm::Failure& failure) {
      failures[failure_count++] = vm::create_exception(failure);
    } catch (const vm::PendingException&) {  // From one of the program's resolvers.
      failures[failure_count++] = vm::take_pending_exception();
    }
  }
  // There is room, since <Module> has no failure.
  if (const auto failure = vm::failure_to_list_types(*handle.module))
    failures[failure_count++] = vm::create_exception(*failure);
  objects.resize(objects.size() + failure_count);  // A null for each failure, after the types that loaded.
  const Root<Array> types(
      vm::new_vector(current_world().core_type(CoreType::RuntimeType)->vector_type(), std::ssize(objects)));
  std::ranges::copy(objects, types->elements<Object*>());
  if (failure_count != 0) throw_load_failures(types, std::span(failures).first(failure_count));
  result.set(types);
}

NativeList runtime_module_natives() {
  static const Native natives[] = {
      native<&resolve_type>("ModuleHandle_ResolveType"),
      native<&resolve_method>("ModuleHandle_ResolveMethod"),
      native<&resolve_field>("ModuleHandle_ResolveField"),
      native<&get_global_type>("ModuleHandle_GetModuleType"),
      native<&get_token>("ModuleHandle_GetToken"),
      native<&get_stream_version>("ModuleHandle_GetMDStreamVersion"),
      native<&get_pe_kind>("ModuleHandle_GetPEKind"),
      native<&get_path>("RuntimeModule_GetFullyQualifiedName"),
      native<&get_scope_name>("RuntimeModule_GetScopeName"),
  };
  return natives;
}

}  // namespace hunch::runtime
