#pragma once

namespace hunch::vm {
class LoadContext;
}

namespace hunch::runtime::api {

// Has the default context's assemblies forget what they have cached about the types of `context`, which the caller
// keeps loaded. Runs managed code; what that throws is logged.
void clear_library_caches(vm::LoadContext& context);

}  // namespace hunch::runtime::api
