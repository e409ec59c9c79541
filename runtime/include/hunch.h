// Hunch's C API: run C# inside your own program. This header is its manual; docs/embedding.md is a tour.
//
// Outcomes. A function that returns a HunchStatus writes to its `out` parameters only if that is HUNCH_OK. Otherwise
// hunch_last_error() says what went wrong. Besides the statuses that it lists, any function may return
// HUNCH_BAD_ARGUMENT, HUNCH_STALE_HANDLE and HUNCH_OUT_OF_MEMORY. Any that loads a type may return HUNCH_LOAD_FAILED,
// and may run a script's own resolvers. Any that runs C# may return HUNCH_THREW, HUNCH_INTERRUPTED,
// HUNCH_TIMED_OUT and HUNCH_STACK_OVERFLOW. The runtime remains usable after each of these.
//
// Ownership. Parameters are borrowed for the length of the call, and pointers are required unless a function says
// otherwise. Text is UTF-8 and ends with a NUL. A handle looks like a pointer but points nowhere, and is checked at
// each use.
//
//   - A HunchObject keeps its object alive and follows it when it moves. You own each one that you are given, until
//     you pass it to hunch_release(). NULL is C#'s null.
//   - A HunchWeak keeps nothing alive. You own it until you pass it to hunch_release_weak().
//   - Assemblies, types, methods, fields and properties are never released. Each has one handle, so == compares them.
//     They keep nothing alive, and go stale when their context unloads.
//   - Every handle goes stale when its runtime is destroyed.
//
// Threads. Any thread may call any function, at any time and from inside a host function too, unless that function
// says otherwise. A thread needs no setting up, and holds up no collection while it is in your code. No function may
// be called from a signal handler.
//
// Signatures. A method's signature is written as in C#, without namespaces or names: "void()", "int(int, string)",
// "List<Enemy>(float[], ref Vector2)". `out` and `in` are written `ref`, and spaces do not count.
//
// Hunch is no security sandbox. A script can do whatever your process can, and can end it.
//
// Versions. Later libraries with the same soname add functions, statuses and flags, and add fields at the ends of
// HunchOptions, HunchHeapFigures and the Info structs. They change nothing that is here.

#ifndef HUNCH_H
#define HUNCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C.

#define HUNCH_API __attribute__((visibility("default")))

typedef struct HunchRuntime HunchRuntime;
typedef struct HunchContext HunchContext;
typedef struct HunchAssembly HunchAssembly;
typedef struct HunchType HunchType;
typedef struct HunchMethod HunchMethod;
typedef struct HunchField HunchField;
typedef struct HunchProperty HunchProperty;
typedef struct HunchObject HunchObject;
typedef struct HunchPin HunchPin;
typedef struct HunchWeak HunchWeak;

// ---- Statuses ----

typedef enum HunchStatus {
  HUNCH_OK = 0,
  HUNCH_THREW = 1,            // C# threw an exception and did not catch it. See hunch_take_exception().
  HUNCH_BAD_ARGUMENT = 2,     // A NULL, or a wrong type, count, index or signature. Nothing ran.
  HUNCH_STALE_HANDLE = 3,     // A handle was released or unloaded, or its runtime is gone. Nothing ran.
  HUNCH_NOT_FOUND = 4,        // There is nothing of that name.
  HUNCH_LOAD_FAILED = 5,      // The class library, an assembly or something that it refers to is missing or invalid.
  HUNCH_UNSUPPORTED = 6,      // That kind of value cannot cross to C, as Span<T> cannot.
  HUNCH_BUSY = 7,             // Something else is still at it. Each function that returns this says what.
  HUNCH_HELD = 8,             // See hunch_unload_context().
  HUNCH_INTERRUPTED = 9,      // See hunch_interrupt().
  HUNCH_STACK_OVERFLOW = 10,  // The call used up its thread's stack, and was abandoned.
  HUNCH_OUT_OF_MEMORY = 11,   // The heap reached its limit, or the system had no more memory.
  HUNCH_INTERNAL_ERROR = 12,  // A bug in Hunch.
  HUNCH_TIMED_OUT = 13,       // See hunch_set_deadline().
  HUNCH_IO_FAILED = 14        // A file could not be written.
} HunchStatus;

// Why the calling thread's latest failed call failed; for an exception, its type and message. Never NULL. The text
// lasts until the next failure on this thread.
HUNCH_API const char* hunch_last_error(void);

// A constant such as "HUNCH_OK". Never NULL.
HUNCH_API const char* hunch_status_name(HunchStatus status);

// The library's version, a constant such as "0.1.0".
HUNCH_API const char* hunch_version(void);

// ---- The runtime ----

typedef enum HunchTiering {
  HUNCH_TIERED = 0,          // Compile quickly, and optimise what turns out to be hot in the background.
  HUNCH_NEVER_OPTIMIZE = 1,  // The quickest to start and the slowest to run.
  HUNCH_ALWAYS_OPTIMIZE = 2  // Optimise at the first call, with no profile to guess from.
} HunchTiering;

typedef enum HunchLogLevel { HUNCH_LOG_ERROR = 0, HUNCH_LOG_FATAL = 1 } HunchLogLevel;

// Hears of trouble that has no call to fail. An exception that ends a thread that a script started, a work item or a
// finalizer is an ERROR, and the process goes on. Environment.FailFast is FATAL: the process ends next.
// It runs on the thread in trouble, and must not call Hunch.
typedef void (*HunchLog)(void* log_data, HunchLogLevel level, const char* message);

// Start from `HunchOptions options = {.size = sizeof options};`. Zero is the default for every other field.
typedef struct HunchOptions {
  size_t size;

  // The folder of System.Private.CoreLib.dll. By default Hunch finds the installed .NET, as corerun does.
  const char* framework_folder;

  // A runtimeconfig.json, for its properties and for further frameworks such as ASP.NET Core.
  const char* config_path;

  // Folders whose assemblies and native libraries every context finds by name. The list ends with NULL.
  const char* const* library_folders;

  // What AppContext.GetData returns, each as "name=value". The list ends with NULL.
  const char* const* properties;

  // By default the machine's memory, or most of the container's.
  size_t heap_limit_in_bytes;

  HunchTiering tiering;

  // By default the messages are dropped.
  HunchLog log;
  void* log_data;

  // A folder in which to keep compiled code for later runs, as docs/cache.md describes. It is made if it is missing,
  // and is passed over if others can write to it. By default there is no cache, whatever the environment says.
  const char* cache_folder;

  // The most that the folder may hold. By default 1 GiB.
  size_t cache_limit_in_bytes;

  // A file from hunch_save_profile(), so that what was hot then is optimised sooner now. It need not exist yet. One
  // that cannot be used is logged as an ERROR and passed over. A profile never changes a result.
  const char* profile_path;
} HunchOptions;

// Starts a runtime. `options` may be NULL. A process has one runtime at a time, and may have many in turn. Returns:
//   HUNCH_BUSY         There is one already.
//   HUNCH_LOAD_FAILED  No usable class library was found.
//   HUNCH_UNSUPPORTED  `options` sets a field that this version of the library does not have.
HUNCH_API HunchStatus hunch_create_runtime(const HunchOptions* options, HunchRuntime** out);

// Ends the threads of the runtime and its scripts, closes their files and frees all that it owns. Its handles go stale,
// and its function pointers and pinned data must not be used again. Ordinary finalizers do not run.
//
// If such a thread stays in native code for a second, this logs an error and succeeds. The thread ends when that code
// returns, and a later call of this function frees the memory. Returns:
//   HUNCH_BUSY  A call into the runtime has not returned, on this thread or another. Nothing has changed.
HUNCH_API HunchStatus hunch_destroy_runtime(HunchRuntime* runtime);

// The calling thread's Environment.CurrentManagedThreadId, which is never 0.
HUNCH_API HunchStatus hunch_get_thread_id(HunchRuntime* runtime, uint32_t* out);

#define HUNCH_ALL_THREADS 0U

// Makes the call that the thread has made into C# return HUNCH_INTERRUPTED, and does not wait for that. With
// HUNCH_ALL_THREADS it applies to every thread that is in such a call. A thread that is in none is not affected, now
// or later.
//
// C# notices at a loop iteration or a call, or while it sleeps, waits or is blocked on I/O. It cannot catch this, and
// its finally blocks get a limited time. A thread that is inside a host function or other native code notices only
// when that returns. Nested calls fail too, as they do after a stack overflow. The script's data may be left half
// updated. docs/containment.md has the details.
HUNCH_API HunchStatus hunch_interrupt(HunchRuntime* runtime, uint32_t thread_id);

#define HUNCH_NO_DEADLINE INT64_MAX

// Gives the calling thread's calls into C# until so many microseconds from now. One that is running then is abandoned
// as after hunch_interrupt(), and returns HUNCH_TIMED_OUT. Later ones return that without running, until you set
// another deadline or HUNCH_NO_DEADLINE. A time of 0 or less has passed already.
//
// So one deadline may cover one call or a whole frame's, typed functions and hunch_run_continuations() included. It is
// by the clock: collections, compiling and host functions count. A call is never cut short early, and one that ends
// just after the deadline may still succeed. Each thread has one deadline, which a host function may move unless it
// has passed. Threads that a script starts do not inherit it.
HUNCH_API HunchStatus hunch_set_deadline(HunchRuntime* runtime, int64_t microseconds);

// Writes which methods have been hot so far, and what their call sites have seen, for a later run's
// `HunchOptions.profile_path`. It covers every context that is loaded now, and survives a rebuild of the scripts. If
// the file is a profile already, what that knows of methods that have not run is kept.
//
// Scripts go on running meanwhile, and the file is replaced atomically. Returns:
//   HUNCH_IO_FAILED  It could not be written, or is there and is not a profile. It is left as it was.
HUNCH_API HunchStatus hunch_save_profile(HunchRuntime* runtime, const char* path);

// ---- The main thread ----

// Makes the calling thread the main one, by giving it a SynchronizationContext. When C# awaits on this thread, the rest
// of that method then waits for hunch_run_continuations() in place of running in the thread pool, unless it says
// ConfigureAwait(false). So does whatever any thread gives to that context's Post or Send. A script that blocks this
// thread until such a method has finished waits for ever, or for the deadline.
//
// It lasts as long as the thread, and calling it again there is no error. Returns:
//   HUNCH_BUSY  Another thread is the main one, and has not exited.
HUNCH_API HunchStatus hunch_set_main_thread(HunchRuntime* runtime);

// Runs the continuations that are waiting for the main thread, oldest first. Only that thread may call it. Those that
// arrive meanwhile are left for the next call, so `await Task.Yield()` waits for one frame.
//
// After the first, it starts none once so many microseconds have passed. HUNCH_NO_DEADLINE runs them all. To cut one
// short, use hunch_set_deadline(). `waiting` gets how many are left, and may be NULL. Returns:
//   HUNCH_THREW  One threw, as when an `async void` method fails. After any failure, the rest keep their places.
HUNCH_API HunchStatus hunch_run_continuations(HunchRuntime* runtime, int64_t microseconds, size_t* waiting);

// ---- Debugging ----

// Lets an editor attach to this process and debug its scripts, through `corerun --debug-adapter`, or forbids that again
// and ends any session. It is forbidden at first. Only the process's owner can attach, and no network port opens.
// docs/debugging.md has the editor's settings.
//
// While a script is stopped, the host's call into it does not return. The host's other threads run on. Any thread.
HUNCH_API HunchStatus hunch_allow_debugger(HunchRuntime* runtime, bool is_allowed);

// ---- The collector ----
//
// A pause stops every thread that is running C#, and any that calls Hunch meanwhile. A minor collection takes one, and
// frees young objects. A major collection frees old ones too, and may work between several pauses.

// Collects all garbage now, as between a game's levels. Finalizers then run on a thread of their own.
HUNCH_API HunchStatus hunch_collect_garbage(HunchRuntime* runtime);

// Asks that no pause take longer. A shorter target means more pauses, and costs throughput. 0 restores the default.
// It is an aim and no guarantee, and does not bound a collection that you or a script asks for, or one that must make
// room under the heap's limit.
HUNCH_API HunchStatus hunch_set_pause_target(HunchRuntime* runtime, int64_t microseconds);

// Lends the calling thread to the collector for up to so long, as at the end of a frame, to do work that would
// otherwise interrupt a later one. It returns sooner if there is none, and starts no pause that it expects to overrun.
// A time of 0 or less is no error. `has_more` gets whether more time would be of use, and may be NULL.
//
// Call it once in each frame: it takes what was allocated since the last call as the measure of the next frame.
HUNCH_API HunchStatus hunch_collect_for(HunchRuntime* runtime, int64_t microseconds, bool* has_more);

// Start from `HunchHeapFigures figures = {.size = sizeof figures};`.
typedef struct HunchHeapFigures {
  size_t size;

  // What objects take now, with the dead ones that have not been found yet. The first is the sum of the others.
  uint64_t used_in_bytes;
  uint64_t young_in_bytes;
  uint64_t old_in_bytes;
  uint64_t large_in_bytes;

  uint64_t nursery_in_bytes;  // About how much can be allocated between minor collections.
  uint64_t limit_in_bytes;

  // Since the runtime was created.
  uint64_t allocated_in_bytes;  // With the few kilobytes that each thread has been given and has yet to use.
  uint64_t pause_count;
  uint64_t major_count;
  int64_t all_pauses_in_nanoseconds;
  int64_t longest_pause_in_nanoseconds;

  uint64_t pending_finalizer_count;
} HunchHeapFigures;

// It makes no pause. Fields that this version of the library does not have are left as they are.
HUNCH_API HunchStatus hunch_get_heap_figures(HunchRuntime* runtime, HunchHeapFigures* out);

typedef enum HunchPauseCause {
  HUNCH_PAUSE_REQUESTED = 0,   // hunch_collect_garbage(), hunch_unload_context(), GC.Collect and the like.
  HUNCH_PAUSE_ALLOCATION = 1,  // Enough had been allocated.
  HUNCH_PAUSE_SCHEDULED = 2,   // The collector chose the moment: in hunch_collect_for(), or to go on with its work.
  HUNCH_PAUSE_SHORTAGE = 3     // An allocation did not fit under the heap's limit.
} HunchPauseCause;

typedef struct HunchPauseInfo {
  uint64_t number;                // From 1. It is `pause_count` just after this pause.
  int64_t start_in_nanoseconds;   // By CLOCK_MONOTONIC.
  int64_t length_in_nanoseconds;  // With the time that the threads took to stop.
  HunchPauseCause cause;
  bool ended_major;
  uint64_t used_before_in_bytes;
  uint64_t used_after_in_bytes;
  uint64_t committed_in_bytes;  // The memory that the heap holds, with what is free in it.
} HunchPauseInfo;

// Hears of a pause once the other threads run again. `pause` is borrowed for the length of the call.
//
// It runs on the thread that collected, which may be any, and may be in the middle of an allocation. So it must not
// call Hunch or wait for a thread that does, and it holds up the next pause until it returns. Calls never overlap,
// but those of different threads may come out of order.
typedef void (*HunchPauseListener)(void* data, const HunchPauseInfo* pause);

// Replaces the runtime's one listener. Either it or `data` may be NULL. When this returns, the former listener is not
// running and will not be called again. The same holds when hunch_destroy_runtime() succeeds.
HUNCH_API HunchStatus hunch_set_pause_listener(HunchRuntime* runtime, HunchPauseListener listener, void* data);

// ---- Contexts and assemblies ----

// The context that holds the class library and `library_folders`. It never unloads.
HUNCH_API HunchStatus hunch_get_default_context(HunchRuntime* runtime, HunchContext** out);

// Makes a context that can unload: a collectible AssemblyLoadContext. `name` may be NULL. Code in it sees the
// assemblies that you have loaded into it, and then those of the default context.
HUNCH_API HunchStatus hunch_create_context(HunchRuntime* runtime, const char* name, HunchContext** out);

// Ends what a context's scripts have set going, so that it can unload:
//
//   - Threads that run its code, which stop as after hunch_interrupt() but only as far as that code reaches. Whatever
//     called it gets a ThreadAbortException, which fails a task and is not logged. The thread pool carries on.
//   - Its work in the thread pool's queue, and its continuations that wait for the main thread.
//   - Timers, and so Task.Delay, if the only code that waits for them is its own.
//
// Your own calls into it, finalizers and other contexts are left alone. It waits up to so many microseconds, or
// HUNCH_NO_DEADLINE, and threads that C# has started run slowly meanwhile. The context stays usable, but its data may
// be left half updated. Returns:
//   HUNCH_BUSY  Something has not ended in that time, as a thread in native code may not. hunch_last_error() says
//               what. That thread will stop when it can, and you may call this again.
//
// Not for the default context, nor for a host function that this context's code has called.
HUNCH_API HunchStatus hunch_stop_context(HunchContext* context, int64_t microseconds);

// Raises the context's Unloading event, collects garbage, waits for finalizers, and frees the context with its code
// and its statics. Its handle goes stale, with those of all that was in it. Returns:
//   HUNCH_HELD  Something still uses it: an object, a function pointer, a running call. hunch_last_error() gives the
//               chain of references. Let go of that and call this again. Nothing more can be loaded into the context,
//               and it may unload by itself meanwhile; calling this again then returns HUNCH_OK.
//
// If they may be in the way, exceptions that no thread has taken yet are dropped, and so is what JsonSerializer and
// TypeDescriptor have cached. An assembly of the default context can have its own caches cleared then, with a
// MetadataUpdateHandler. Threads and timers are stopped only if hunch_stop_context() has succeeded before, in case a
// finalizer has woken them since. Not for a finalizer to call.
HUNCH_API HunchStatus hunch_unload_context(HunchContext* context);

// Loads an assembly. A context other than the default one copies the file, so you may overwrite it with a new build
// at once. Loading the same build again returns the same assembly. Returns:
//   HUNCH_NOT_FOUND    There is no such file.
//   HUNCH_LOAD_FAILED  It is no assembly, or the context has another build of that name.
HUNCH_API HunchStatus hunch_load_file(HunchContext* context, const char* path, HunchAssembly** out);

// Likewise from memory, which is copied. `symbols` is a portable PDB for stack traces, or NULL.
HUNCH_API HunchStatus hunch_load_bytes(HunchContext* context, const void* image, size_t image_size, const void* symbols,
                                       size_t symbols_size, HunchAssembly** out);

// Finds or loads the assembly that code in `context` would get for a name such as "System.Collections". Returns
// HUNCH_NOT_FOUND if there is none.
HUNCH_API HunchStatus hunch_find_assembly(HunchContext* context, const char* name, HunchAssembly** out);

typedef struct HunchRequestInfo {
  const char* name;       // "Physics".
  const char* culture;    // Empty, unless it is for a satellite assembly.
  const char* full_name;  // "Physics, Version=1.2.0.0, Culture=neutral, PublicKeyToken=null".
} HunchRequestInfo;

// Supplies an assembly that nothing else has, as from an archive: `return hunch_load_bytes(context, ..., out);`.
// `context` is the one that it was set for. `request` is borrowed for the length of the call.
//
// Return HUNCH_NOT_FOUND if you have none, and you may be asked again. Any other failure, an assembly of another name,
// or for the default context one that can unload, becomes a FileLoadException or HUNCH_LOAD_FAILED.
//
// It runs on whichever thread needs the assembly, perhaps on several at once, and may block and call back in. It is not
// asked again for a name that it is working on. It must not leave by longjmp or by a C++ exception.
typedef HunchStatus (*HunchResolver)(void* data, HunchContext* context, const HunchRequestInfo* request,
                                     HunchAssembly** out);

// Replaces the context's one resolver. Either it or `data` may be NULL. It is asked after the loaded assemblies, the
// class library, `library_folders` and the scripts' own resolvers. The default context's is asked last, on behalf of
// any context. A call to the former resolver may still be under way when this returns.
HUNCH_API HunchStatus hunch_set_resolver(HunchContext* context, HunchResolver resolver, void* data);

// ---- Finding and listing ----
//
// Visibility is ignored throughout. Each `find` returns HUNCH_NOT_FOUND if there is no match, and searches base
// classes too. Each `list` covers only what is declared there, in the order of declaration. It sets `*count` to the
// whole number and writes the first `capacity` to `out`, which may be NULL if that is 0.

// `name` is as in "Game.Player", "Game.Outer+Inner" or "System.Collections.Generic.List`1". Like Type.GetType, this
// looks in `assembly` and then in System.Private.CoreLib.
HUNCH_API HunchStatus hunch_find_type(HunchAssembly* assembly, const char* name, HunchType** out);

// A constructor's name is ".ctor". `signature` may be NULL unless the name is overloaded.
HUNCH_API HunchStatus hunch_find_method(HunchType* type, const char* name, const char* signature, HunchMethod** out);
HUNCH_API HunchStatus hunch_find_field(HunchType* type, const char* name, HunchField** out);
HUNCH_API HunchStatus hunch_find_property(HunchType* type, const char* name, HunchProperty** out);

// Nested types are included.
HUNCH_API HunchStatus hunch_list_types(HunchAssembly* assembly, HunchType** out, size_t capacity, size_t* count);
HUNCH_API HunchStatus hunch_list_methods(HunchType* type, HunchMethod** out, size_t capacity, size_t* count);
HUNCH_API HunchStatus hunch_list_fields(HunchType* type, HunchField** out, size_t capacity, size_t* count);
HUNCH_API HunchStatus hunch_list_properties(HunchType* type, HunchProperty** out, size_t capacity, size_t* count);

// These give a generic definition its arguments. A broken constraint is HUNCH_BAD_ARGUMENT.
HUNCH_API HunchStatus hunch_instantiate_type(HunchType* definition, HunchType* const* arguments, size_t count,
                                             HunchType** out);
HUNCH_API HunchStatus hunch_instantiate_method(HunchMethod* definition, HunchType* const* arguments, size_t count,
                                               HunchMethod** out);

// T[] for T.
HUNCH_API HunchStatus hunch_get_array_type(HunchType* element, HunchType** out);

// Whether an object of type `from` is a `to`, through base classes, interfaces or variance.
HUNCH_API HunchStatus hunch_is_assignable(HunchType* from, HunchType* to, bool* out);

// ---- Describing ----
//
// The runtime owns each Info struct and all that it points to. They last as long as the handle is good.

enum {
  HUNCH_IS_PUBLIC = 1 << 0,
  HUNCH_IS_STATIC = 1 << 1,
  HUNCH_IS_ABSTRACT = 1 << 2,
  HUNCH_IS_VIRTUAL = 1 << 3,
  HUNCH_IS_READ_ONLY = 1 << 4,  // A readonly or const field, or a property with no setter.
  HUNCH_IS_OPEN = 1 << 5,       // A generic type or method that still needs arguments.
  HUNCH_IS_CONSTRUCTOR = 1 << 6,
  HUNCH_IS_VALUE_TYPE = 1 << 7,
  HUNCH_IS_ENUM = 1 << 8,
  HUNCH_IS_INTERFACE = 1 << 9,
  HUNCH_IS_ARRAY = 1 << 10,
  HUNCH_IS_DELEGATE = 1 << 11,
  HUNCH_IS_BY_REF = 1 << 12,  // The type of a ref, out or in parameter.
  HUNCH_IS_PLAIN = 1 << 13    // A number, an enum, a pointer or a struct of those: C can hold its bytes.
};

typedef struct HunchAssemblyInfo {
  const char* name;
  const char* path;          // Empty if it came from memory.
  HunchMethod* entry_point;  // NULL in a library.
} HunchAssemblyInfo;

typedef struct HunchTypeInfo {
  const char* name;       // As in a signature: "List<int>".
  const char* full_name;  // As Type.ToString() has it: "System.Collections.Generic.List`1[System.Int32]".
  uint32_t flags;
  HunchAssembly* assembly;
  HunchType* base;     // Or NULL.
  HunchType* element;  // Of an array, a pointer or a ref; an enum's integer type; or NULL.
  HunchType* const* generic_arguments;
  size_t generic_argument_count;
  size_t size_in_bytes;  // 0 unless HUNCH_IS_PLAIN.
} HunchTypeInfo;

typedef struct HunchMethodInfo {
  const char* name;
  const char* signature;
  uint32_t flags;
  HunchType* owner;
  HunchType* result_type;  // System.Void if there is no result.
  HunchType* const* parameter_types;
  const char* const* parameter_names;
  size_t parameter_count;  // Without `this`.
  size_t generic_argument_count;
} HunchMethodInfo;

typedef struct HunchFieldInfo {
  const char* name;
  uint32_t flags;
  HunchType* owner;
  HunchType* type;
} HunchFieldInfo;

typedef struct HunchPropertyInfo {
  const char* name;
  uint32_t flags;
  HunchType* owner;
  HunchType* type;
  HunchMethod* getter;  // Either may be NULL.
  HunchMethod* setter;
} HunchPropertyInfo;

HUNCH_API HunchStatus hunch_describe_assembly(HunchAssembly* assembly, const HunchAssemblyInfo** out);
HUNCH_API HunchStatus hunch_describe_type(HunchType* type, const HunchTypeInfo** out);
HUNCH_API HunchStatus hunch_describe_method(HunchMethod* method, const HunchMethodInfo** out);
HUNCH_API HunchStatus hunch_describe_field(HunchField* field, const HunchFieldInfo** out);
HUNCH_API HunchStatus hunch_describe_property(HunchProperty* property, const HunchPropertyInfo** out);

// In the next three, `member` is a HunchAssembly*, HunchType*, HunchMethod*, HunchField* or HunchProperty*.

// Whether `member` itself has an attribute of exactly that class, such as "System.ObsoleteAttribute". Runs no C#.
HUNCH_API HunchStatus hunch_has_attribute(const void* member, const char* class_name, bool* out);

// Constructs the attributes, inherited ones too, and returns them as an array. `type` selects those that are of that
// class or derive from it, or is NULL for all.
HUNCH_API HunchStatus hunch_get_attributes(const void* member, HunchType* type, HunchObject** out);

// The Assembly, Type, MethodBase, FieldInfo or PropertyInfo, which leads to the rest of System.Reflection.
HUNCH_API HunchStatus hunch_reflect(const void* member, HunchObject** out);

// The reverse, for a System.Type that C# got from `typeof`.
HUNCH_API HunchStatus hunch_unreflect_type(HunchObject* type_object, HunchType** out);

// ---- Values ----

// A value is checked against the C# type that it is for. A number that does not fit is HUNCH_BAD_ARGUMENT.
typedef enum HunchKind {
  //                Goes to C# as                                         Comes from C# for
  HUNCH_VOID = 0,     // nothing, but see HUNCH_REF                           void
  HUNCH_BOOL = 1,     // bool                                                 bool
  HUNCH_INT = 2,      // any integer, char or enum; float, double             integers, char and enums, except...
  HUNCH_UINT = 3,     // the same                                             ...ulong, nuint and enums of ulong
  HUNCH_FLOAT = 4,    // float, double                                        float, double
  HUNCH_POINTER = 5,  // pointers, nint, nuint                                pointers
  HUNCH_OBJECT = 6,   // whatever the object is; a box as its value           references, and other values in a new box
  HUNCH_TEXT = 7,     // a new string, or null
  HUNCH_STRUCT = 8,   // a plain struct of that size
  HUNCH_REF = 9       // ref, out, in
} HunchKind;

// A Nullable<T> crosses as a T does, or as a null object.
typedef struct HunchValue {
  HunchKind kind;
  union {
    bool boolean;
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    void* pointer;
    HunchObject* object;
    const char* text;
    struct {
      const void* data;
      size_t size;
    } bytes;

    // The variable's first value, with HUNCH_VOID for its type's default. If the call succeeds, this is overwritten
    // with the last one. An object in it is then a new handle, and the handle that was there is still yours.
    struct HunchValue* ref;
  } as;
} HunchValue;

// clang-format off
#define HUNCH_MAKE(tag, member, from) HunchValue value; value.kind = tag; value.as.member = from
static inline HunchValue hunch_void(void) { HUNCH_MAKE(HUNCH_VOID, integer, 0); return value; }
static inline HunchValue hunch_bool(bool boolean) { HUNCH_MAKE(HUNCH_BOOL, boolean, boolean); return value; }
static inline HunchValue hunch_int(int64_t integer) { HUNCH_MAKE(HUNCH_INT, integer, integer); return value; }
static inline HunchValue hunch_uint(uint64_t number) { HUNCH_MAKE(HUNCH_UINT, unsigned_integer, number); return value; }
static inline HunchValue hunch_float(double real) { HUNCH_MAKE(HUNCH_FLOAT, real, real); return value; }
static inline HunchValue hunch_pointer(void* pointer) { HUNCH_MAKE(HUNCH_POINTER, pointer, pointer); return value; }
static inline HunchValue hunch_object(HunchObject* object) { HUNCH_MAKE(HUNCH_OBJECT, object, object); return value; }
static inline HunchValue hunch_text(const char* text) { HUNCH_MAKE(HUNCH_TEXT, text, text); return value; }
static inline HunchValue hunch_ref(HunchValue* variable) { HUNCH_MAKE(HUNCH_REF, ref, variable); return value; }
static inline HunchValue hunch_struct(const void* data, size_t size) {
  HUNCH_MAKE(HUNCH_STRUCT, bytes.data, data); value.as.bytes.size = size; return value;
}
#undef HUNCH_MAKE
// clang-format on

// ---- Calls ----
//
// `args` holds `arg_count` values, and may be NULL if there are none. `out` may be NULL if you do not want the result.
// A call runs on the calling thread, and starts with the class's static constructor if that has not run.

// Calls `method` as C# would: virtually, if it is virtual or belongs to an interface. `self` is NULL for a static
// method. For a struct it is a box, which the method may change.
HUNCH_API HunchStatus hunch_call(HunchMethod* method, HunchObject* self, const HunchValue* args, size_t arg_count,
                                 HunchValue* out);

// Calls exactly `method` and not an override, as `base.Method()` does.
HUNCH_API HunchStatus hunch_call_exact(HunchMethod* method, HunchObject* self, const HunchValue* args, size_t arg_count,
                                       HunchValue* out);

HUNCH_API HunchStatus hunch_call_delegate(HunchObject* delegate, const HunchValue* args, size_t arg_count,
                                          HunchValue* out);

// ---- Objects ----

// Makes an object, or a boxed struct, with the one constructor of `type` that accepts `args`. If several do, the
// status is HUNCH_BAD_ARGUMENT: choose with hunch_find_method() and use hunch_construct().
HUNCH_API HunchStatus hunch_new_object(HunchType* type, const HunchValue* args, size_t arg_count, HunchObject** out);
HUNCH_API HunchStatus hunch_construct(HunchMethod* constructor, const HunchValue* args, size_t arg_count,
                                      HunchObject** out);

// Makes a delegate of `type` that calls `method` on `target`, which is NULL for a static method. To hand C# a C
// callback, choose an extern method: see hunch_register_function().
HUNCH_API HunchStatus hunch_new_delegate(HunchType* type, HunchMethod* method, HunchObject* target, HunchObject** out);

// Gives up a handle. NULL is allowed.
HUNCH_API HunchStatus hunch_release(HunchObject* object);

// Makes another handle to the same object, as to keep an argument of a host function.
HUNCH_API HunchStatus hunch_retain(HunchObject* object, HunchObject** out);

// Makes a handle that follows an object without keeping it alive, or its context loaded.
HUNCH_API HunchStatus hunch_new_weak(HunchObject* object, HunchWeak** out);

// Makes an ordinary handle to that object, which you own. `*out` is NULL once a collection has found the object dead,
// which is before its finalizer runs.
HUNCH_API HunchStatus hunch_retain_weak(HunchWeak* weak, HunchObject** out);

// Gives up a weak handle, which you must do even if its object has died. NULL is allowed.
HUNCH_API HunchStatus hunch_release_weak(HunchWeak* weak);

// Whether two handles lead to the same object. Either may be NULL.
HUNCH_API HunchStatus hunch_is_same_object(HunchObject* first, HunchObject* second, bool* out);

HUNCH_API HunchStatus hunch_get_type(HunchObject* object, HunchType** out);

// Converts `value` to a `type` and boxes it, as for a parameter of type `object`.
HUNCH_API HunchStatus hunch_box(HunchType* type, HunchValue value, HunchObject** out);

// Copies the bytes of a boxed plain value, such as a struct that a call returned. `size` must be its size.
HUNCH_API HunchStatus hunch_unbox(HunchObject* box, void* out, size_t size);

// `self` is NULL for a static field or property. A const field, and a static one that is readonly, cannot be set.
// Reach an indexer by calling its getter and setter.
HUNCH_API HunchStatus hunch_get_field(HunchField* field, HunchObject* self, HunchValue* out);
HUNCH_API HunchStatus hunch_set_field(HunchField* field, HunchObject* self, HunchValue value);
HUNCH_API HunchStatus hunch_get_property(HunchProperty* property, HunchObject* self, HunchValue* out);
HUNCH_API HunchStatus hunch_set_property(HunchProperty* property, HunchObject* self, HunchValue value);

// ---- Strings and arrays ----

// `text` is `size` bytes, which may include NULs and need not end with one. Invalid UTF-8 becomes U+FFFD.
HUNCH_API HunchStatus hunch_new_string(HunchRuntime* runtime, const char* text, size_t size, HunchObject** out);

// A string's text, which lasts as long as the handle is good. `size` gets its length in bytes, and may be NULL.
HUNCH_API HunchStatus hunch_get_text(HunchObject* string, const char** out, size_t* size);

// An array of zeros or nulls.
HUNCH_API HunchStatus hunch_new_array(HunchType* element, size_t length, HunchObject** out);

// An array of several dimensions counts as one row after another.
HUNCH_API HunchStatus hunch_get_length(HunchObject* array, size_t* out);
HUNCH_API HunchStatus hunch_get_element(HunchObject* array, size_t index, HunchValue* out);
HUNCH_API HunchStatus hunch_set_element(HunchObject* array, size_t index, HunchValue value);

// Keeps an array of plain values alive and in place until hunch_unpin(), so that you can read and write its `*length`
// elements at `*data` with no copy. `element_size` must be the size of one. A string counts as an array of UTF-16
// units that you must not change.
HUNCH_API HunchStatus hunch_pin(HunchObject* array, size_t element_size, void** data, size_t* length, HunchPin** out);
HUNCH_API HunchStatus hunch_unpin(HunchPin* pin);

// ---- Exceptions ----

// Hands over the exception behind the calling thread's latest failure. You need not take it: the next failure on the
// thread drops it. Returns HUNCH_NOT_FOUND if there is none, or if it has been taken.
HUNCH_API HunchStatus hunch_take_exception(HunchObject** out);

typedef struct HunchExceptionInfo {
  HunchType* type;
  const char* type_name;  // "System.InvalidOperationException".
  const char* message;
  const char* stack_trace;  // Empty if it was never thrown.
  const char* text;         // Its ToString(): all of the above, with the inner exceptions.
} HunchExceptionInfo;

// The result lasts as long as the handle is good.
HUNCH_API HunchStatus hunch_describe_exception(HunchObject* exception, const HunchExceptionInfo** out);

// ---- Typed functions ----
//
// These are for hot calls, in both directions: they cost about ten nanoseconds. The C function takes the C# method's
// `this`, if it has one, then its parameters, then a pointer to the result, if it has one. It returns a status:
//
//   static float Damage(Enemy enemy, int level)      HunchStatus damage(HunchObject* enemy, int32_t level, float* out)
//
//   C#                                    C
//   bool, char                            bool, uint16_t
//   Other numbers, enums, pointers        The type of the same size
//   A plain struct                        A struct with the same fields, by value
//   ref, out or in of any of those        A pointer to it; likewise a struct's `this`
//   Any class, string, array or delegate  HunchObject*
//
// Anything else is HUNCH_UNSUPPORTED. You state the signature that your C type stands for, and Hunch checks it against
// the method's. It cannot check the C type itself.

// Cast to and from the real type.
typedef void (*HunchFunction)(void);

// Makes a C function that calls `method` as hunch_call() does, with the same statuses and ownership. Any thread may
// call it. Its result pointer may be NULL.
//
// It keeps the method's context loaded until you release it, so a reload never leaves it dangling. Asking again for
// the same method gives the same pointer, to be released as many times.
HUNCH_API HunchStatus hunch_get_function(HunchMethod* method, const char* signature, HunchFunction* out);

// The function must not be called again. NULL is allowed.
HUNCH_API HunchStatus hunch_release_function(HunchFunction function);

// Makes `function` the body of the extern method `name`, in every context, for the rest of the runtime's life:
//
//   [MethodImpl(MethodImplOptions.InternalCall)] static extern int Spawn(string kind, float x);  // In Game.World.
//
//   HunchStatus spawn(void* data, HunchObject* kind, float x, int32_t* out);
//   hunch_register_function(runtime, "Game.World::Spawn", "int(string, float)", (HunchFunction)spawn, data);
//
// `data` comes first in each call, and may be NULL. Each overload is registered by itself, once. Until then, calling
// it throws a MissingMethodException.
//
// The function runs on whichever thread C# calls it from, and may block and call back in. Its object arguments are
// borrowed until it returns. An object that it stores as its result is handed over: the runtime releases that handle.
// It must not leave by longjmp or by a C++ exception.
//
// Any status but HUNCH_OK becomes an exception in C#. Returning the status of a call that failed passes that failure
// on: the exception if there was one, and otherwise an InvalidOperationException with the same message.
HUNCH_API HunchStatus hunch_register_function(HunchRuntime* runtime, const char* name, const char* signature,
                                              HunchFunction function, void* data);

// For a host function: `return hunch_throw("System.ArgumentException", "no such enemy");`. The class is one of
// System.Private.CoreLib's. Both return HUNCH_THREW, unless they fail themselves.
HUNCH_API HunchStatus hunch_throw(const char* class_name, const char* message);
HUNCH_API HunchStatus hunch_throw_object(HunchObject* exception);

// NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming)

#ifdef __cplusplus
}
#endif

#endif
