#pragma once

#include "vm/contract/dialect.h"
#include "vm/contract/values.h"

namespace hunch::vm::contract::net11 {

inline constexpr Dialect dialect{
    .delegate_list = delegate_helper,
    .delegate_count = delegate_extra_data,
    .wraps_native_function = wraps_native_function,
    .collectible_type_desc_flag = type_desc_is_collectible,
    .has_unmanaged_entry_points = true,
    .raises_first_chance_event = true,
    .has_managed_monitors = true,
    .has_runtime_async = true,
    .generations_field = "_generationInfo",
    .pauses_field = "_pauseDurations",
    .any_marshaler_takes_value = true,
    .cleanup_list_keeps_delegates = false,
};

}  // namespace hunch::vm::contract::net11
