#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hunch::vm::contract {

// How the versions of CoreLib differ, where code that serves them all must know. Each version's folder has its answers.
struct Dialect {
  // In a delegate, from the first field: a multicast one's array of delegates, and how many of those count.
  size_t delegate_list;
  size_t delegate_count;
  intptr_t wraps_native_function;  // In place of the count.

  uint32_t collectible_type_desc_flag;  // 0 if CoreLib asks a native.

  // Methods that only the runtime calls take objects by address, and store an exception through a last parameter.
  bool has_unmanaged_entry_points;
  bool raises_first_chance_event;  // Otherwise the runtime calls the handlers.

  bool
      has_managed_monitors;  // Which natives replace, so that Monitor's own methods have no quick way to the runtime's.

  bool has_runtime_async;  // Otherwise MethodImplAttributes.Async means nothing.

  // The fields of GCMemoryInfoData at which these two arrays start.
  std::string_view generations_field;
  std::string_view pauses_field;

  bool any_marshaler_takes_value;     // Its constructor does. Otherwise that takes room for an array's state.
  bool cleanup_list_keeps_delegates;  // Those in the fields of a structure.
};

const Dialect& dialect(uint16_t major_version);

}  // namespace hunch::vm::contract
