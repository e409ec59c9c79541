#pragma once

namespace hunch::vm {
class Method;
}

namespace hunch::pack {

class Scanner;

// Marks what a method's IL uses, leaving out the branches that the feature switches rule out.
void scan_body(Scanner& scanner, vm::Method* method);

}  // namespace hunch::pack
