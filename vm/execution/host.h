#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hunch::vm {

class Assembly;
class LoadContext;
class Method;
class Type;
struct AssemblyName;
struct Object;

// A C function that takes `data`, a method's arguments and the address of its result, and returns a status.
struct HostFunction {
  const void* function;
  void* data;
};

// The program that embeds the runtime. It knows objects by handles, and a status of 0 means success.
//
// Calls to it are the bodies of extern methods. Calls from it are stubs of StubKind::HostEntry, which take their
// arguments from a CallbackFrame and leave a status there.
class Host {
 public:
  virtual ~Host() = default;

  // Any thread, in either mode. Fails with MissingMethod or NotSupported.
  virtual HostFunction find_function(Method* extern_method) = 0;

  // The last resort for a name that code in `context` needs. Null if the host has no such assembly. Either mode.
  virtual Assembly* resolve_assembly(LoadContext& context, const AssemblyName& name) = 0;

  // Stands in for stderr. The thread is in native mode.
  virtual void log(const std::string& message, bool is_fatal) = 0;

  // What machine code calls, in managed mode. Each is guarded.
  struct Helpers {
    uintptr_t (*new_handle)(Object* object);
    void (*release)(uintptr_t handle);  // Ignores one that is stale.

    // Stores the object at `slot` if it is a `type`, or if it is null and that is allowed. Returns a status.
    int32_t (*resolve)(uintptr_t handle, Type* type, int32_t allows_null, Object** slot);

    // Throws the exception that a status stands for.
    void (*raise)(int32_t status);

    // No function, but code to jump to. It returns from the frame that the frame pointer names: see stopped_code.h.
    const void* return_from_frame;
  };
  Helpers helpers{};
};

// Whether `method` is extern, and there is a host to ask for its body.
bool is_host_function(Method* method);

// The types of what a method takes, `this` first.
std::vector<Type*> argument_types(Method* method);

}  // namespace hunch::vm
