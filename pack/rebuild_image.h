#pragma once

#include <string>

namespace hunch::pack {

// Has a packed app's launcher compile its image, and waits for that. Throws an Error if it fails.
void rebuild_image(const std::string& launcher, bool is_quiet);

}  // namespace hunch::pack
