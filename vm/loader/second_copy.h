#pragma once

#include <string>

namespace hunch::vm {

class Assembly;
struct AssemblyName;

// The message for refusing an assembly because a context has another of its name.
std::string describe_second_copy(const AssemblyName& refused, const Assembly& loaded);

}  // namespace hunch::vm
