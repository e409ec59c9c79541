#pragma once

#include <cstdint>
#include <string>

namespace hunch::vm {
struct Object;
}

// The exceptions that say why an assembly did not load, in .NET's words.
namespace hunch::runtime {

// What their messages say of an HRESULT.
std::string load_error_text(uint32_t error);

// Whether an exception's HRESULT says that a file is missing.
bool means_not_found(vm::Object* exception);

uint32_t& hresult_of(vm::Object* exception);

// The exception for the assembly `name`. Its class and its text follow from the HRESULT.
vm::Object* new_load_error(const std::string& name, uint32_t error);

// Likewise with the HRESULT of `cause`, which becomes its inner exception. A cause that says nothing about the
// assembly, such as lack of memory, is itself the result.
vm::Object* new_load_error(const std::string& name, vm::Object* cause);

}  // namespace hunch::runtime
