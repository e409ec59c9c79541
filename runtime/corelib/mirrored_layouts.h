#pragma once

namespace hunch::vm {
class World;
}

namespace hunch::runtime {

// Most of CoreLib's fields are found by name. But C++ declares some of its types over again, and would corrupt memory
// if a release moved their fields. This fails with TypeLoad, naming the field, if one is not where it is expected.
void check_mirrored_layouts(vm::World& world);

}  // namespace hunch::runtime
