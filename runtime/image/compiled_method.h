#pragma once

#include <vector>

#include "jit/compiler.h"
#include "runtime/profiles/saved_probes.h"

namespace hunch::runtime {

// A method's profile at one moment. Its histograms' targets count in `targets`.
struct ProfileSnapshot {
  vm::Method* method;
  std::vector<SavedProbe> probes;
  std::vector<const void*> targets;
};

// What compiling a unit made. If that is portable, any thread can write it to an image later.
struct CompiledMethod {
  const vm::Code* code;
  std::vector<jit::Relocation> relocations;
  std::vector<vm::Assumption> assumptions;
  std::vector<CompiledMethod> filters;  // In the order of their regions.
  uint32_t reference_count;             // The size of the vm::ReferenceLog when it was done.
  std::vector<ProfileSnapshot> profiles;
  bool is_copy = false;             // Of a sibling's code.
  bool is_for_any_program = false;  // See vm::SavedCode.

  vm::Method* method() const { return code->methods[0].method; }

  // Adds those of the method and of all that it inlines. The thread is attached.
  void take_profiles();
};

}  // namespace hunch::runtime
