#pragma once

#include <optional>
#include <string_view>

#include "vm/failure.h"

// What hunch-pack says it has left out, so that reflection fails by name where it would otherwise find nothing.
namespace hunch::vm {

class Module;
struct AssemblyName;

// Metadata streams with a name on each line. The first has a module's outermost types and forwarders that are gone,
// and the second, which only CoreLib has, the assemblies.
inline constexpr std::string_view trimmed_types_stream = "#TrimmedTypes";
inline constexpr std::string_view trimmed_assemblies_stream = "#TrimmedAssemblies";

// Each is for a search that found nothing.
void fail_if_type_was_trimmed(const Module& module, std::string_view full_name, bool ignores_case);
void fail_if_assembly_was_trimmed(const Module& core_library, const AssemblyName& name);

// What to throw in place of a list of the module's types, if that would be short.
std::optional<Failure> failure_to_list_types(const Module& module);

}  // namespace hunch::vm
