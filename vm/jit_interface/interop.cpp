#include "vm/jit_interface/interop.h"

#include <cerrno>

#include "vm/exceptions/guarded.h"
#include "vm/interop/native_library.h"
#include "vm/loader/world.h"
#include "vm/threads/thread.h"

namespace hunch::vm {
namespace {

void bind(Method* pinvoke, std::atomic<const void*>* cell) { cell->store(resolve_pinvoke(pinvoke)); }

}  // namespace

Host& host_of(World& world) { return *world.host; }

void clear_errno() { errno = 0; }
void save_errno() { Thread::current().last_pinvoke_error = errno; }

const void* pinvoke_binder() { return guarded<bind>(); }

}  // namespace hunch::vm
