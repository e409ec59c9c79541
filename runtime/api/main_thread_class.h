#pragma once

namespace hunch::vm {
class Type;
class World;
}  // namespace hunch::vm

namespace hunch::runtime::api {

// Makes this class, in a dynamic assembly of the default context. It is built here so that libhunch needs no file of
// its own, and no C# compiler. Managed mode.
//
//   sealed class Hunch.MainThreadContext : SynchronizationContext {
//     public override extern void Post(SendOrPostCallback callback, object state);
//     public override extern void Send(SendOrPostCallback callback, object state);
//     public override extern SynchronizationContext CreateCopy();
//   }
vm::Type* define_main_thread_class(vm::World& world);

}  // namespace hunch::runtime::api
