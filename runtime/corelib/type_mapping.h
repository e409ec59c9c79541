#pragma once

#include "runtime/natives/qcall.h"

namespace hunch::runtime {

struct TypeMapEntry;
struct TypeMapsInProgress;
using AddTypeMapEntry = Bool32 (*)(TypeMapsInProgress*, const TypeMapEntry*);

// Gives CoreLib the entries of `group` that `root` and the assemblies that it names declare. A callback may be null.
void read_type_maps(QCallAssembly root, QCallTypeHandle group, AddTypeMapEntry add_external, AddTypeMapEntry add_proxy,
                    TypeMapsInProgress* maps);

}  // namespace hunch::runtime
