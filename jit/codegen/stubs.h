#pragma once

namespace hunch::vm {
class CodeServices;
struct Callback;
}  // namespace hunch::vm

// The machine code that is not compiled from IR.
namespace hunch::jit {

// Fills in the stubs of `code`.
void install_stubs(vm::CodeServices& code);

// A C function that passes its arguments to `callback->run`.
const void* emit_callback_thunk(vm::CodeServices& code, const vm::Callback* callback);

// Code that returns from the frame that the frame pointer names.
const void* emit_return_from_frame(vm::CodeServices& code);

}  // namespace hunch::jit
