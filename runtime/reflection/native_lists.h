#pragma once

#include "runtime/natives/native.h"

// Each list is defined in the file of the same name.
namespace hunch::runtime {

NativeList activation_natives();
NativeList assembly_load_context_natives();
NativeList custom_attribute_natives();
NativeList delegate_natives();
NativeList dynamic_method_natives();
NativeList invocation_natives();
NativeList metadata_import_natives();
NativeList method_table_natives();
NativeList module_builder_natives();
NativeList runtime_assembly_natives();
NativeList runtime_field_handle_natives();
NativeList runtime_method_handle_natives();
NativeList runtime_module_natives();
NativeList runtime_type_handle_natives();
NativeList signature_natives();
NativeList type_builder_natives();
NativeList type_guid_natives();
NativeList value_type_natives();

}  // namespace hunch::runtime
