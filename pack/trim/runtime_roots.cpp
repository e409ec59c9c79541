#include "pack/trim/runtime_roots.h"

#include "pack/trim/linker_xml.h"
#include "pack/trim/scanner.h"
#include "vm/contract/contract.h"
#include "vm/loader/library_version.h"
#include "vm/loader/module.h"
#include "vm/loader/world.h"
#include "vm/types/contract_check.h"
#include "vm/types/method.h"
#include "vm/types/type.h"

namespace hunch::pack {
namespace {

using namespace vm;

// With all its overloads.
void keep_member(Scanner& scanner, Type* type, std::string_view name) {
  scanner.when_kept(type, [&scanner, type, name] {
    for (uint32_t index = 0; index < type->method_count(); ++index) {
      Method* method = type->method_at(index);
      if (method->name() != name) continue;
      scanner.reach(method);
      scanner.call_virtually(method);
    }
    if (Field* field = type->try_find_field(name)) scanner.use(field);
  });
}

}  // namespace

void keep_runtime_roots(Scanner& scanner, World& world) {
  using contract::Kind;
  for (const contract::Row& row : contract::rows(library_version(world))) {
    // Instance fields always stay.
    const bool is_member = row.kind == Kind::Call || (row.kind == Kind::Field && row.is_static());
    // A class library that was trimmed before may lack the type.
    Type* type = is_member || row.kind == Kind::Type ? find_contract_type(world, row.type) : nullptr;
    if (type == nullptr) continue;
    if (is_member) {
      keep_member(scanner, type, row.name());
    } else {
      scanner.construct(type);
    }
  }
  // A host may throw any of these by name.
  for (Type* type : find_types(*world.core_library(), "*Exception")) {
    const bool is_public = (type->attributes() & type_flags::visibility_mask) == type_flags::is_public;
    if (!is_public || type->find_ancestor(world.core_type(CoreType::Exception)) == nullptr) continue;
    scanner.construct(type);
    keep_member(scanner, type, ".ctor");
  }
}

}  // namespace hunch::pack
