#pragma once

#include <cstddef>

#include "jit/codegen/emitter.h"
#include "vm/jit_interface/machine_code.h"

// Where machine code finds the runtime's data.
namespace hunch::jit {

namespace thread_fields = vm::thread_fields;

inline Memory field_of(Register thread, vm::ThreadField field) { return {thread, field.offset, field.size_in_bytes}; }

inline Memory Emitter::of_thread(const vm::ThreadField& field) const { return field_of(machine_.thread, field); }

// The first word of an object.
inline Memory class_of_object(Register object) { return {object}; }

}  // namespace hunch::jit

// A member of the `Record` whose address is in the register `base`.
#define HUNCH_FIELD(base, Record, member) \
  ::hunch::jit::Memory { base, offsetof(Record, member), sizeof(std::declval<Record>().member) }
