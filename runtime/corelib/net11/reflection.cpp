#include "base/bits.h"
#include "gc/contract.h"
#include "runtime/corelib/net11/natives.h"
#include "runtime/corelib/type_mapping.h"
#include "runtime/reflection/assembly_load_context.h"
#include "runtime/reflection/handles.h"
#include "runtime/reflection/runtime_module.h"
#include "vm/contract/values.h"

namespace hunch::runtime::net11 {
namespace {

namespace contract = vm::contract::net11;

static_assert(gc::TypeLayout::lies_in_annex == contract::table_is_collectible);

// CoreLib reads the handle of any IRuntimeMethodInfo as if that were a stub.
static_assert(contract::method_info_handle == contract::stub_method_handle);
static_assert(contract::constructor_info_handle == contract::stub_method_handle);

bool is_collectible_assembly(Assembly* assembly) { return assembly->context().is_collectible(); }
bool is_collectible_method(Method* method) { return method->context().is_collectible(); }

// Tracing identifies a method by this. A method's record is its code pointer.
Method* code_of(Method* method) { return method; }

void get_types(QCallModule module, ObjectHandleOnStack types, ObjectHandleOnStack /*failures*/) {
  list_types(module, types);
}

// The other two callbacks are for maps that ReadyToRun code holds.
void process_attributes(QCallAssembly root, QCallTypeHandle group, AddTypeMapEntry add_external,
                        AddTypeMapEntry add_proxy, void*, void*, TypeMapsInProgress* maps) {
  read_type_maps(root, group, add_external, add_proxy, maps);
}

// The result's type comes first.
void make_function_pointer(const intptr_t* handles, int32_t parameter_count, Bool32 is_unmanaged,
                           ObjectHandleOnStack result) {
  const std::vector<Type*> types = types_of_handles(handles, parameter_count + 1);
  const auto convention = is_unmanaged != 0 ? vm::CallingConvention::Unmanaged : vm::CallingConvention::Managed;
  result.set(
      vm::runtime_type_object(Type::function_pointer({types[0], TypeList(types).subspan(1), false, convention})));
}

void* allocate_aligned_memory(QCallTypeHandle handle, uint32_t size, uint32_t alignment) {
  const auto start = reinterpret_cast<uintptr_t>(handle.type()->context().allocate(size_t{size} + alignment));
  return reinterpret_cast<void*>(align_up(start, uintptr_t{alignment}));
}

}  // namespace

NativeList reflection_natives() {
  static const Native natives[] = {
      native<load_assembly_file>("AssemblyNative_LoadFromPath"),
      leaf<code_of>("RuntimeMethodHandle_GetNativeCode"),
      native<get_types>("RuntimeModule_GetTypes"),
      native<allocate_aligned_memory>("RuntimeTypeHandle_AllocateTypeAssociatedMemoryAligned"),
      native<make_function_pointer>("RuntimeTypeHandle_MakeFunctionPointer"),
      native<process_attributes>("TypeMapLazyDictionary_ProcessAttributes"),
      leaf<is_collectible_assembly>("System.Reflection.RuntimeAssembly::GetIsCollectible"),
      leaf<is_collectible_method>("System.RuntimeMethodHandle::IsCollectible"),
  };
  return natives;
}

}  // namespace hunch::runtime::net11
