#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hunch::vm {
class World;
}

// The environment as the program sees it. Any thread may call these.
namespace hunch::runtime {

std::vector<std::string> environment_variables(vm::World& world);  // "name=value".

// No value removes it.
void set_environment_variable(vm::World& world, const std::string& name, const std::optional<std::string>& value);

}  // namespace hunch::runtime
