#pragma once

#include <optional>
#include <string>

namespace hunch::vm {

class LoadContext;

// Says why a collectible context is still loaded, as a shortest chain from a root:
//
//   the static field Host.plugins -> List<IPlugin> -> field _items: IPlugin[] -> element 0: Greeter
//       -> its type, in the context of Plugin
//
// Returns nothing if no root leads to it. It then unloads, and `context` must not be used again.
// Managed mode. Runs a major collection and then searches the heap, with the world stopped.
std::optional<std::string> describe_holder(LoadContext& context);

}  // namespace hunch::vm
