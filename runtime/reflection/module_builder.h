#pragma once

#include "runtime/reflection/handles.h"
#include "vm/metadata/metadata_builder.h"

namespace hunch::runtime {

// CoreLib passes only dynamic modules to the natives of its builders.
inline vm::MetadataBuilder& builder_of(QCallModule handle) { return *handle.module->builder(); }

// ECMA-335 II.23.2.
inline void append_compressed(std::vector<uint8_t>& blob, uint32_t number) {
  const int size = number < 0x80 ? 1 : number < 0x4000 ? 2 : 4;
  number |= size == 1 ? 0 : size == 2 ? 0x8000 : 0xC0000000;
  for (int i = size - 1; i >= 0; --i) blob.push_back(static_cast<uint8_t>(number >> 8 * i));
}

inline void add_flags(vm::MetadataBuilder& builder, vm::NumberColumn flags, vm::Token row, uint32_t added) {
  builder.set(flags, row, builder.get(flags, row) | added);
}

}  // namespace hunch::runtime
