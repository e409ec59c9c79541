#pragma once

namespace hunch {

// Whether Hunch checks its own work: the IR after every pass, the allocation of registers, and the type of every object
// that a native gives to the class library. A build without NDEBUG always does, and any other when HUNCH_CHECKED is
// set, as it is in the tests.
bool is_checked_mode();

}  // namespace hunch
