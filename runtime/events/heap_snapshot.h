#pragma once

namespace hunch::runtime {

struct Session;
class Tracing;

// Collects, and tells the session of every object, reference and root that is left, as dotnet-gcdump asks. The program
// is stopped only while those go into the session's buffer, so all must fit there. The thread is attached.
void take_heap_snapshot(Tracing& tracing, Session& session);

}  // namespace hunch::runtime
