#include "vm/loader/second_copy.h"

#include <fmt/core.h>

#include "vm/loader/assembly.h"
#include "vm/loader/library_version.h"
#include "vm/loader/load_context.h"

namespace hunch::vm {

std::string describe_second_copy(const AssemblyName& refused, const Assembly& loaded) {
  const std::string start = fmt::format("Could not load file or assembly '{}'. ", refused.full_name());
  if (!behavior_of(loaded.context().world()).describes_loaded_copy)
    return start + "Assembly with same name is already loaded";
  return fmt::format("{}A different copy of assembly '{}' is already loaded. Loaded assembly: '{}'{}", start,
                     refused.name, loaded.identity().full_name(),
                     loaded.path().empty() ? "" : fmt::format(" from '{}'", loaded.path()));
}

}  // namespace hunch::vm
