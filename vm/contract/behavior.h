#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hunch::vm::contract {

// Where a program can tell the runtimes of two versions of .NET apart, though CoreLib does not depend on the answer.
// Hunch behaves as the runtime that came with the class library. Each version's folder has its answers.
struct Behavior {
  bool has_extended_layouts;         // Otherwise a type that is both sequential and explicit is malformed.
  bool saturates_small_conversions;  // From a float to an integer of one or two bytes. Otherwise an int is truncated.

  // An exception that leaves code which the runtime called unasked keeps its frames so far only as text.
  bool flattens_traces_at_runtime;

  bool ignores_content_type;   // Of an assembly's name. Otherwise one for the Windows Runtime is never found.
  bool describes_loaded_copy;  // In refusing a second assembly of one name.

  bool abstract_target_is_bad_image;  // Calling a delegate over a static abstract method. Otherwise a missing entry
                                      // point.

  bool pins_arrays_of_structs;    // Blittable ones, as arguments of a P/Invoke. Otherwise only those of decimals.
  bool shares_custom_marshalers;  // Between assemblies.
  bool prelink_checks_fields;     // Of the structures in the signature.
  bool maps_obsolete_hresults;    // To ThreadStartException and InvalidOleVariantTypeException.

  // The classes whose sources exist before Main, and then empty names.
  std::array<std::string_view, 4> default_event_sources;
};

const Behavior& behavior(uint16_t major_version);

}  // namespace hunch::vm::contract
