#include "vm/loader/class_library.h"

#include <algorithm>

#include "vm/loader/assembly.h"
#include "vm/loader/world.h"

namespace hunch::vm {
namespace {

std::string_view parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash);
}

// The frameworks have five public keys besides CoreLib's, and these are their last eight bytes.
bool is_framework_key(Bytes key) {
  constexpr uint64_t endings[] = {0x93D25A4D3493C06D, 0xCB382BD2BED9051D, 0x4, 0xA95D0508C3F52B65, 0xBBD22A879D1C8907};
  return key.size() >= sizeof(uint64_t) &&
         std::ranges::count(endings, ByteReader(key.last(sizeof(uint64_t))).read<uint64_t>()) != 0;
}

bool lies_with_core_library(const Module& module) {
  const Module* core_library = module.world().core_library();
  if (&module == core_library) return true;
  const Assembly* assembly = module.assembly();
  if (!is_framework_key(assembly->identity().public_key) || assembly->path().empty()) return false;
  const std::string_view folder = parent_of(assembly->path());
  const std::string_view core_folder = parent_of(core_library->assembly()->path());
  if (folder == core_folder) return true;
  // An installation has each framework in shared/NAME/VERSION.
  const std::string_view frameworks = parent_of(parent_of(core_folder));
  return frameworks.ends_with("/shared") && parent_of(parent_of(folder)) == frameworks;
}

}  // namespace

bool is_of_class_library(const Module& module) {
  using enum Module::Origin;
  if (module.known_origin.load(std::memory_order_relaxed) == Unknown)
    module.known_origin.store(lies_with_core_library(module) ? ClassLibrary : Elsewhere, std::memory_order_relaxed);
  return module.known_origin.load(std::memory_order_relaxed) == ClassLibrary;
}

}  // namespace hunch::vm
