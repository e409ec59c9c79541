#pragma once

#include "runtime/natives/qcall.h"
#include "vm/loader/load_context.h"

namespace hunch::runtime {

// Its AssemblyLoadContext. Requires a `managed_handle`.
vm::Object* context_object(const vm::LoadContext& context);

// AssemblyLoadContext.LoadFromAssemblyPath.
void load_assembly_file(vm::LoadContext* context, const char16_t* path, ObjectHandleOnStack result);

}  // namespace hunch::runtime
