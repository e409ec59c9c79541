#pragma once

#include <string>

#include "base/function_ref.h"
#include "runtime/image/compiled_method.h"

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

class LoadedProfile;

struct ImageSummary {
  size_t method_count = 0;
  size_t left_out_count = 0;  // They will be compiled as usual.
  size_t size_in_bytes = 0;
};

// Compiles what the profile saw run, and replaces the file with an image of it. No managed code has run in the world.
// Throws an Error if the file cannot be written, or is there and is not an image.
ImageSummary precompile(vm::World& world, LoadedProfile& profile, const std::string& path, bool is_for_any_program,
                        FunctionRef<CompiledMethod(const jit::Unit&)> compile);

}  // namespace hunch::runtime
