#pragma once

#include <chrono>
#include <optional>
#include <string>

// What a collectible context has going by itself: threads, work in the pool, and timers. Calls from the host and
// finalizers do not count. Managed mode, in a contained world. The caller keeps the context loaded.
namespace hunch::vm {

class LoadContext;

// Describes one such thing, as in "thread 5 is in Enemy.Think". Nothing if there is none. Stops the world.
std::optional<std::string> describe_activity(LoadContext& context);

// Closes the timers, and stops (see stopped_code.h) each thread that runs the context's code or comes to it, until
// nothing is left. If the time is up first, describes what is. Only one thread may be in here.
std::optional<std::string> stop_activity(LoadContext& context, std::chrono::steady_clock::time_point end);

}  // namespace hunch::vm
