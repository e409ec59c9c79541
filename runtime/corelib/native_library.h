#pragma once

namespace hunch::vm {
class Method;
}

namespace hunch::runtime {

// Supplies InteropServices::load_library_of. It asks the assembly's DllImportResolver and its load context, searches,
// and then raises ResolvingUnmanagedDll.
void* load_library_of(vm::Method* pinvoke);

}  // namespace hunch::runtime
