#pragma once

#include <cstdint>
#include <span>

#include "vm/types/signature.h"

namespace hunch::vm {

class Method;

// An await at which a method may be suspended. It has a subclass of Continuation, whose objects hold what the method
// needs to carry on from there. Any tier's code may make one, and any tier's may resume it.
struct SuspensionPoint {
  // These two are CoreLib's ResumeInfo. It hands the second back, to have a frame added to an exception's trace.
  Method* resumer;
  const SuspensionPoint* self;

  Method* method;  // The awaited form.
  uint32_t il_offset;
  Type* continuation_class;
  TypeList fields;                    // Those that the subclass adds, in order.
  std::span<const uint32_t> offsets;  // Of each, from the object's first field.
};

// There is one for each distinct set of arguments.
const SuspensionPoint& suspension_point(Method* method, uint32_t il_offset, TypeList fields);

}  // namespace hunch::vm
