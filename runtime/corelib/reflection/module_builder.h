#pragma once

#include "runtime/corelib/reflection/handles.h"
#include "vm/metadata/metadata_builder.h"

namespace hunch::runtime {

// CoreLib passes only dynamic modules to the natives of its builders.
inline vm::MetadataBuilder& builder_of(QCallModule handle) { return *handle.module->builder(); }

inline void add_flags(vm::MetadataBuilder& builder, vm::NumberColumn flags, vm::Token row, uint32_t added) {
  builder.set(flags, row, builder.get(flags, row) | added);
}

}  // namespace hunch::runtime
