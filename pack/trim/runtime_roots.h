#pragma once

namespace hunch::vm {
class World;
}

namespace hunch::pack {

class Scanner;

// What Hunch itself looks up in CoreLib by name.
void keep_runtime_roots(Scanner& scanner, vm::World& world);

}  // namespace hunch::pack
