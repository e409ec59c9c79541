#pragma once

#include <cstdint>

#include "vm/contract/behavior.h"
#include "vm/contract/dialect.h"

// Which class library a world runs on. The worlds of one process may differ.
namespace hunch::vm {

class World;

uint16_t library_version(const World& world);  // CoreLib's major version.
const contract::Dialect& dialect_of(const World& world);
const contract::Behavior& behavior_of(const World& world);

}  // namespace hunch::vm
