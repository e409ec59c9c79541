#include "runtime/corelib/net10/natives.h"
#include "runtime/corelib/type_mapping.h"
#include "runtime/reflection/assembly_load_context.h"
#include "runtime/reflection/handles.h"
#include "runtime/reflection/runtime_module.h"

namespace hunch::runtime::net10 {
namespace {

Bool32 is_collectible_assembly(QCallAssembly handle) { return handle.assembly->context().is_collectible(); }
Bool32 is_collectible_method(Method* method) { return method->context().is_collectible(); }
Bool32 is_collectible_type(QCallTypeHandle handle) { return handle.type()->context().is_collectible(); }

void load_from_path(vm::LoadContext* context, const char16_t* path, const char16_t* /*native_image*/,
                    ObjectHandleOnStack result) {
  load_assembly_file(context, path, result);
}

}  // namespace

NativeList reflection_natives() {
  static const Native natives[] = {
      native<is_collectible_assembly>("AssemblyNative_GetIsCollectible"),
      native<load_from_path>("AssemblyNative_LoadFromPath"),
      native<is_collectible_method>("RuntimeMethodHandle_GetIsCollectible"),
      native<list_types>("RuntimeModule_GetTypes"),
      native<is_collectible_type>("RuntimeTypeHandle_IsCollectible"),
      native<read_type_maps>("TypeMapLazyDictionary_ProcessAttributes"),
  };
  return natives;
}

}  // namespace hunch::runtime::net10
