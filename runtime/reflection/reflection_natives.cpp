#include "runtime/reflection/reflection_natives.h"

#include "runtime/reflection/native_lists.h"

namespace hunch::runtime {

std::vector<NativeList> reflection_natives() {
  return {
      activation_natives(),
      assembly_load_context_natives(),
      custom_attribute_natives(),
      delegate_natives(),
      dynamic_method_natives(),
      invocation_natives(),
      metadata_import_natives(),
      method_table_natives(),
      module_builder_natives(),
      runtime_assembly_natives(),
      runtime_field_handle_natives(),
      runtime_method_handle_natives(),
      runtime_module_natives(),
      runtime_type_handle_natives(),
      signature_natives(),
      type_builder_natives(),
      type_guid_natives(),
      value_type_natives(),
  };
}

}  // namespace hunch::runtime
