#pragma once

#include <functional>

namespace hunch::runtime::debugger {

class Debugger;

// Serves one editor's requests, which come through `corerun --debug-adapter`, until it disconnects or the socket ends.
// Returns whether it disconnected. The thread is attached, and in native mode.
bool serve_session(Debugger& debugger, int socket, const std::function<void()>& once_configured);

}  // namespace hunch::runtime::debugger
