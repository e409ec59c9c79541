// System.Reflection.Assembly and RuntimeAssembly: an assembly's identity, types and resources.

#include <algorithm>

#include "base/bundle.h"
#include "base/text.h"
#include "runtime/reflection/assembly_name.h"
#include "runtime/reflection/native_lists.h"
#include "vm/contract/values.h"
#include "vm/execution/invoke.h"
#include "vm/loader/load_context.h"
#include "vm/loader/recursion_guard.h"
#include "vm/loader/trimmed_names.h"
#include "vm/types/type_definition.h"
#include "vm/unloading/unloader.h"

namespace hunch::runtime {
namespace {

namespace contract = vm::contract;

constexpr Token assembly_row = vm::make_token(Table::Assembly, 1);

// CoreLib's ResourceLocation, and its code for "none".
constexpr int32_t resource_is_embedded = 1 | 4;
constexpr int32_t resource_is_elsewhere = 2;
constexpr int32_t resource_is_missing = -1;

const vm::Metadata& metadata_of(QCallAssembly handle) { return handle.assembly->module()->metadata(); }

Object* get_manifest_module(Object* assembly) { return module_object(assembly_of(assembly)->module()); }
Token get_token(Object*) { return assembly_row; }
bool is_dynamic(Assembly* assembly) { return assembly->is_dynamic(); }
uint32_t get_flags(QCallAssembly handle) { return handle.assembly->identity().flags; }
uint32_t get_hash_algorithm(QCallAssembly handle) {
  return metadata_of(handle).get(column::assembly_hash_algorithm, assembly_row);
}
std::vector<Assembly*> all_assemblies() {
  std::vector<Assembly*> all = current_world().loaded_assemblies();
  for (const vm::LoadContext* context : current_world().unloader->live_contexts()) {
    for (Assembly* assembly : context->assemblies()) all.push_back(assembly);
  }
  return all;
}

size_t count_assemblies() { return all_assemblies().size(); }
Bool32 supports_updates() { return false; }
void refuse_update() { vm::fail(FailureKind::InvalidOperation, "The assembly cannot be edited or changed."); }

void get_simple_name(QCallAssembly handle, StringHandleOnStack result) {
  result.set(vm::new_string(handle.assembly->name()));
}
void get_location(QCallAssembly handle, StringHandleOnStack result) {
  const std::string& path = handle.assembly->path();
  result.set(vm::new_string(find_bundled(path) != nullptr ? "" : path));
}
void get_runtime_version(QCallAssembly handle, StringHandleOnStack result) {
  result.set(vm::new_string(metadata_of(handle).runtime_version()));
}
void get_public_key(QCallAssembly handle, ObjectHandleOnStack result) {
  result.set(new_byte_array(handle.assembly->identity().public_key));
}

void get_culture(QCallAssembly handle, StringHandleOnStack result) {
  if (!handle.assembly->identity().culture.empty()) result.set(vm::new_string(handle.assembly->identity().culture));
}

void get_version(QCallAssembly handle, int32_t* major, int32_t* minor, int32_t* build, int32_t* revision) {
  const std::array<uint16_t, 4>& version = handle.assembly->identity().version;
  *major = version[0];
  *minor = version[1];
  *build = version[2];
  *revision = version[3];
}

void get_full_name(QCallAssembly handle, StringHandleOnStack result) {
  result.set(new_full_name(handle.assembly->identity()));
}

// It is empty for an assembly that was loaded from memory, and CoreLib then gives its own.
Bool32 get_code_base(QCallAssembly handle, StringHandleOnStack result) {
  const std::string& path = handle.assembly->path();
  if (handle.assembly->is_dynamic() || find_bundled(path) != nullptr) return false;
  result.set(vm::new_string(path.empty() ? path : "file://" + path));
  return true;
}

void get_entry_point(QCallAssembly handle, ObjectHandleOnStack result) {
  if (Method* method = handle.assembly->entry_point()) result.set(vm::runtime_method_stub_object(method));
}

void get_entry_assembly(ObjectHandleOnStack result) {
  if (Assembly* assembly = current_world().entry_assembly) result.set(assembly_object(assembly));
}

void get_calling_assembly(const int32_t* mark, ObjectHandleOnStack result) {
  const Method* caller = find_caller(*mark == contract::look_for_callers_caller ? 1 : 0);
  if (caller == nullptr) caller = find_caller();
  if (caller != nullptr) result.set(assembly_object(caller->module()->assembly()));
}

Bool32 get_raw_metadata(QCallAssembly handle, const uint8_t** start, int32_t* size) {
  const vm::Bytes bytes = handle.assembly->module()->file().metadata();
  *start = bytes.data();
  *size = static_cast<int32_t>(bytes.size());
  return !bytes.empty();
}

// Stores `count` new objects in a new array.
void set_array(ObjectHandleOnStack result, Type* element, size_t count, FunctionRef<Object*(uint32_t)> make) {
  result.set(vm::new_vector(element->vector_type(), static_cast<intptr_t>(count)));
  for (uint32_t i = 0; i < count; ++i) {
    Object* item = make(i);
    vm::store_reference(&result.as<Array>()->elements<Object*>()[i], item);
  }
}

void get_modules(QCallAssembly handle, Bool32, Bool32, ObjectHandleOnStack result) {
  set_array(result, current_world().core_type(CoreType::RuntimeModule), 1,
            [&](uint32_t) { return module_object(handle.assembly->module()); });
}

void get_module(QCallAssembly handle, const char16_t* name, ObjectHandleOnStack result) {
  if (name == nullptr) vm::fail(FailureKind::ArgumentNull, {}, "name");
  if (*name == 0) vm::fail(FailureKind::Argument, "Empty file name is not legal.");
  const std::string_view own_name = metadata_of(handle).get(column::module_name, vm::make_token(Table::Module, 1));
  if (equal_ignoring_case(to_utf8(name), own_name)) result.set(module_object(handle.assembly->module()));
}

void get_references(QCallAssembly handle, ObjectHandleOnStack result) {
  const vm::Metadata& metadata = metadata_of(handle);
  set_array(result, current_world().find_core_type("System.Reflection", "AssemblyName"),
            metadata.row_count(Table::AssemblyRef), [&](uint32_t i) {
              return new_assembly_name(vm::AssemblyName::read(metadata, vm::make_token(Table::AssemblyRef, i + 1)));
            });
}

void get_loaded_assemblies(ObjectHandleOnStack result) {
  const std::vector<Assembly*> all = all_assemblies();
  std::vector<Object*> anchors(all.size());
  std::ranges::transform(all, anchors.begin(), [](const Assembly* assembly) { return assembly->context().anchor(); });
  const vm::RootedReferences stay_loaded(anchors);
  set_array(result, current_world().core_type(CoreType::RuntimeAssembly), all.size(),
            [&](uint32_t i) { return assembly_object(all[i]); });
}

void get_type(QCallAssembly handle, const char* name, const char* const* nested_names, int32_t nested_count,
              ObjectHandleOnStack result) {
  Type* type = handle.assembly->module()->find_type(vm::split_type_name(name));
  if (type == nullptr) vm::fail_if_type_was_trimmed(*handle.assembly->module(), name, false);
  for (int32_t i = 0; type != nullptr && i < nested_count; ++i)
    type = vm::find_nested_type(type, vm::split_type_name(nested_names[i]));
  if (type != nullptr && type != type->module()->global_type()) result.set(vm::runtime_type_object(type));
}

// `enclosing` is null for a top-level type.
Type* find_type_ignoring_case(Module* module, Type* enclosing, const char16_t* name) {
  const std::string text = to_utf8(name);
  const vm::QualifiedName wanted = vm::split_type_name(text);
  const vm::Metadata& metadata = module->metadata();
  for (const Table table : {Table::TypeDef, Table::ExportedType}) {
    for (const Token row : metadata.rows(table)) {
      const vm::QualifiedName found = metadata.type_name(row);
      if (!equal_ignoring_case(found.name, wanted.name)) continue;
      if (!equal_ignoring_case(found.namespace_name, wanted.namespace_name)) continue;
      if (Type* type = enclosing != nullptr ? vm::find_nested_type(enclosing, found) : module->find_type(found))
        return type;
    }
  }
  return nullptr;
}

void get_type_ignoring_case(QCallAssembly handle, const char16_t* name, const char16_t* const* nested_names,
                            int32_t nested_count, ObjectHandleOnStack result) {
  Type* type = find_type_ignoring_case(handle.assembly->module(), nullptr, name);
  if (type == nullptr) vm::fail_if_type_was_trimmed(*handle.assembly->module(), to_utf8(name), true);
  for (int32_t i = 0; type != nullptr && i < nested_count; ++i)
    type = find_type_ignoring_case(type->module(), type, nested_names[i]);
  if (type != nullptr && type != type->module()->global_type()) result.set(vm::runtime_type_object(type));
}

bool is_exported(Type* type) {
  const uint32_t visibility = type->attributes() & vm::type_flags::visibility_mask;
  if (visibility != vm::type_flags::nested_public) return visibility == vm::type_flags::is_public;
  return type->enclosing_type() != nullptr && is_exported(type->enclosing_type());
}

void get_exported_types(QCallAssembly handle, ObjectHandleOnStack result) {
  if (const auto failure = vm::failure_to_list_types(*handle.assembly->module())) throw vm::Failure(*failure);
  std::vector<Type*> types;
  for (const Token row : metadata_of(handle).rows(Table::TypeDef)) {
    Type* type = handle.assembly->module()->resolve_type(row);
    if (is_exported(type)) types.push_back(type);
  }
  result.set(new_type_array(types));
}

void get_forwarded_type(QCallAssembly handle, Token row, ObjectHandleOnStack result) {
  if (vm::table_of(metadata_of(handle).get(column::exported_type_implementation, row)) != Table::AssemblyRef) return;
  const vm::QualifiedName name = metadata_of(handle).type_name(row);
  Type* type = handle.assembly->module()->find_type(name);
  if (type == nullptr) vm::fail_missing_type(name, *handle.assembly);
  result.set(vm::runtime_type_object(type));
}

struct Resource {
  Assembly* home;
  vm::Bytes contents;
};

std::optional<Resource> find_resource(Assembly* assembly, std::string_view name) {
  const vm::RecursionGuard guard;
  if (guard.is_too_deep()) vm::fail_bad_image("a resource is forwarded in a circle");
  Module* module = assembly->module();
  for (const Token row : module->metadata().rows(Table::ManifestResource)) {
    if (!module->metadata().equals(column::manifest_resource_name, row, name)) continue;
    const Token home = module->metadata().get(column::manifest_resource_implementation, row);
    if (vm::table_of(home) == Table::AssemblyRef) return find_resource(module->resolve_assembly(home), name);
    if (vm::row_of(home) != 0) return std::nullopt;  // .NET reads no resources from linked files.
    return Resource{assembly, module->file().resource(module->metadata().get(column::manifest_resource_offset, row))};
  }
  return std::nullopt;
}

std::optional<Resource> find_resource(QCallAssembly handle, const char16_t* name) {
  if (name == nullptr) vm::fail(FailureKind::ArgumentNull, {}, "name");
  if (*name == 0) vm::fail(FailureKind::Argument, "String cannot have zero length.");
  const std::string text = to_utf8(name);
  if (const std::optional<Resource> own = find_resource(handle.assembly, text)) return own;
  Method* raise = current_world()
                      .find_core_type("System.Runtime.Loader", "AssemblyLoadContext")
                      ->find_method("OnResourceResolve", 2);
  vm::String* argument = vm::new_string(text);
  Assembly* other = assembly_of(vm::call<Object*>(raise, *handle.object, argument));
  return other != nullptr ? find_resource(other, text) : std::nullopt;
}

const uint8_t* get_resource(QCallAssembly handle, const char16_t* name, uint32_t* size) {
  const std::optional<Resource> resource = find_resource(handle, name);
  *size = resource ? static_cast<uint32_t>(resource->contents.size()) : 0;
  return resource ? resource->contents.data() : nullptr;
}

int32_t get_resource_info(QCallAssembly handle, const char16_t* name, ObjectHandleOnStack home, StringHandleOnStack) {
  const std::optional<Resource> resource = find_resource(handle, name);
  if (!resource) return resource_is_missing;
  if (resource->home == handle.assembly) return resource_is_embedded;
  home.set(assembly_object(resource->home));
  return resource_is_embedded | resource_is_elsewhere;
}

void get_resource_names(QCallAssembly handle, ObjectHandleOnStack result) {
  const vm::Metadata& metadata = metadata_of(handle);
  set_array(result, current_world().core_type(CoreType::String), metadata.row_count(Table::ManifestResource),
            [&](uint32_t i) {
              return vm::new_string(
                  metadata.get(column::manifest_resource_name, vm::make_token(Table::ManifestResource, i + 1)));
            });
}

}  // namespace

NativeList runtime_assembly_natives() {
  static const Native natives[] = {
      native<&get_manifest_module>("System.Reflection.RuntimeAssembly::GetManifestModule/1"),
      leaf<&get_token>("System.Reflection.RuntimeAssembly::GetTokenInternal"),
      leaf<&is_dynamic>("System.Reflection.RuntimeAssembly::GetIsDynamic"),
      native<&get_simple_name>("AssemblyNative_GetSimpleName"),
      native<&get_full_name>("AssemblyNative_GetFullName"),
      native<&get_version>("AssemblyNative_GetVersion"),
      native<&get_culture>("AssemblyNative_GetLocale"),
      native<&get_public_key>("AssemblyNative_GetPublicKey"),
      native<&get_flags>("AssemblyNative_GetFlags"),
      native<&get_hash_algorithm>("AssemblyNative_GetHashAlgorithm"),
      native<&get_location>("AssemblyNative_GetLocation"),
      native<&get_code_base>("AssemblyNative_GetCodeBase"),
      native<&get_runtime_version>("AssemblyNative_GetImageRuntimeVersion"),
      native<&get_raw_metadata>("AssemblyNative_InternalTryGetRawMetadata"),
      native<&get_entry_point>("AssemblyNative_GetEntryPoint"),
      native<&get_entry_assembly>("AssemblyNative_GetEntryAssembly"),
      native<&get_calling_assembly>("AssemblyNative_GetExecutingAssembly"),
      native<&get_loaded_assemblies>("AssemblyNative_GetLoadedAssemblies"),
      native<&count_assemblies>("AssemblyNative_GetAssemblyCount"),
      native<&supports_updates>("AssemblyNative_IsApplyUpdateSupported"),
      native<&refuse_update>("AssemblyNative_ApplyUpdate"),
      native<&get_modules>("AssemblyNative_GetModules"),
      native<&get_module>("AssemblyNative_GetModule"),
      native<&get_references>("AssemblyNative_GetReferencedAssemblies"),
      native<&get_type>("AssemblyNative_GetTypeCore"),
      native<&get_type_ignoring_case>("AssemblyNative_GetTypeCoreIgnoreCase"),
      native<&get_exported_types>("AssemblyNative_GetExportedTypes"),
      native<&get_forwarded_type>("AssemblyNative_GetForwardedType"),
      native<&get_resource>("AssemblyNative_GetResource"),
      native<&get_resource_info>("AssemblyNative_GetManifestResourceInfo"),
      native<&get_resource_names>("AssemblyNative_GetManifestResourceNames"),
  };
  return natives;
}

}  // namespace hunch::runtime
