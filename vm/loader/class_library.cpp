#include "vm/loader/class_library.h"

#include "vm/loader/assembly.h"
#include "vm/world.h"

namespace hunch::vm {
namespace {

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

}  // namespace

bool is_of_class_library(const Module& module) {
  const Module* core_library = module.world().core_library();
  if (&module == core_library) return true;
  const Assembly* assembly = module.assembly();
  if (assembly->identity().public_key.empty() || assembly->path().empty()) return false;
  const std::string_view folder = parent_of(assembly->path());
  const std::string_view core_folder = parent_of(core_library->assembly()->path());
  if (folder == core_folder) return true;
  // An installation has each framework in shared/NAME/VERSION.
  const std::string_view frameworks = parent_of(parent_of(core_folder));
  return frameworks.ends_with("/shared") && parent_of(parent_of(folder)) == frameworks;
}

}  // namespace hunch::vm
