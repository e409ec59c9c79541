#pragma once

#include "vm/contract/dialect.h"
#include "vm/contract/values.h"

namespace hunch::vm::contract::net10 {

inline constexpr Dialect dialect{
    .delegate_list = delegate_invocation_list,
    .delegate_count = delegate_invocation_count,
    .wraps_native_function = wraps_native_function,
    .collectible_type_desc_flag = 0,
    .has_unmanaged_entry_points = false,
    .raises_first_chance_event = false,
    .has_managed_monitors = false,
    .has_runtime_async = false,
    .generations_field = "_generationInfo0",
    .pauses_field = "_pauseDuration0",
    .any_marshaler_takes_value = false,
    .cleanup_list_keeps_delegates = true,
};

}  // namespace hunch::vm::contract::net10
