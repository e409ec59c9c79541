#include "vm/loader/library_version.h"

#include "vm/loader/assembly.h"
#include "vm/loader/world.h"

namespace hunch::vm {

uint16_t library_version(const World& world) { return world.core_library()->assembly()->identity().version[0]; }
const contract::Dialect& dialect_of(const World& world) { return contract::dialect(library_version(world)); }
const contract::Behavior& behavior_of(const World& world) { return contract::behavior(library_version(world)); }

}  // namespace hunch::vm
