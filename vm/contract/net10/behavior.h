#pragma once

#include "vm/contract/behavior.h"

namespace hunch::vm::contract::net10 {

inline constexpr Behavior behavior{
    .has_extended_layouts = false,
    .saturates_small_conversions = false,
    .flattens_traces_at_runtime = false,
    .ignores_content_type = false,
    .describes_loaded_copy = false,
    .abstract_target_is_bad_image = false,
    .pins_arrays_of_structs = false,
    .shares_custom_marshalers = true,
    .prelink_checks_fields = true,
    .maps_obsolete_hresults = true,
    .default_event_sources = {"System.Diagnostics.Tracing.NativeRuntimeEventSource",
                              "System.Diagnostics.Tracing.RuntimeEventSource"},
};

}  // namespace hunch::vm::contract::net10
