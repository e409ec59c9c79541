#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace hunch::vm {
class World;
}

namespace hunch::pack {

class Scanner;

// A type that Hunch itself looks up in CoreLib by name.
struct RuntimeRoot {
  enum class When : uint8_t { Always, IfTypeIsKept };

  std::string_view type;
  std::string_view members;  // Methods and static fields, with spaces between. "*" is every method.
  When when = When::Always;
};

std::span<const RuntimeRoot> runtime_roots();

// Those, the core types and the public exceptions.
void keep_runtime_roots(Scanner& scanner, vm::World& world);

}  // namespace hunch::pack
