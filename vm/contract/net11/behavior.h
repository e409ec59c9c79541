#pragma once

#include "vm/contract/behavior.h"

namespace hunch::vm::contract::net11 {

inline constexpr Behavior behavior{
    .has_extended_layouts = true,
    .saturates_small_conversions = true,
    .flattens_traces_at_runtime = true,
    .ignores_content_type = true,
    .describes_loaded_copy = true,
    .abstract_target_is_bad_image = true,
    .pins_arrays_of_structs = true,
    .shares_custom_marshalers = false,
    .prelink_checks_fields = false,
    .maps_obsolete_hresults = false,
    .default_event_sources = {"System.Diagnostics.Tracing.NativeRuntimeEventSource",
                              "System.Diagnostics.Tracing.FrameworkEventSource", "System.Buffers.ArrayPoolEventSource",
                              "System.Diagnostics.Tracing.RuntimeEventSource"},
};

}  // namespace hunch::vm::contract::net11
