#pragma once

namespace hunch::vm {
class World;
}

namespace hunch::pack {

class Scanner;

// Keeps what Hunch itself finds in CoreLib by name, as the contract in vm/contract/ lists it, and the public
// exceptions.
void keep_runtime_roots(Scanner& scanner, vm::World& world);

}  // namespace hunch::pack
