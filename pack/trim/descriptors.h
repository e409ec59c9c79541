#pragma once

#include <string>

#include "vm/metadata/byte_reader.h"

namespace hunch::vm {
class Module;
}

// Roots that are named, and not found. Each of these throws an Error if its text is malformed.
namespace hunch::pack {

class Scanner;

// A <linker> document. What it names and is not there gets a warning. `home` is any module.
void apply_descriptor(Scanner& scanner, vm::Bytes text, const std::string& origin, vm::Module& home);

// The one that a library carries as a resource.
void apply_embedded_descriptors(Scanner& scanner, vm::Module& module);

// "Assembly", "Namespace.Type", "Namespace.Type::Member", or either of the last two and ", Assembly". Throws an Error
// if there is no such thing.
void apply_root(Scanner& scanner, std::string_view name, vm::Module& home);

void keep_whole_assembly(Scanner& scanner, vm::Module& module);

}  // namespace hunch::pack
