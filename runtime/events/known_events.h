#pragma once

#include <string_view>

#include "runtime/events/event.h"

// The events that the runtime writes itself. Those of .NET's providers have its numbers and fields, which readers know.
namespace hunch::runtime {

namespace provider {
inline constexpr std::string_view runtime = "Microsoft-Windows-DotNETRuntime";
inline constexpr std::string_view rundown = "Microsoft-Windows-DotNETRuntimeRundown";
inline constexpr std::string_view sampler = "Microsoft-DotNETCore-SampleProfiler";
inline constexpr std::string_view event_pipe = "Microsoft-DotNETCore-EventPipe";
inline constexpr std::string_view hunch = "Hunch";
}  // namespace provider

namespace keyword {
inline constexpr uint64_t collector = 0x1;
inline constexpr uint64_t loader = 0x8;
inline constexpr uint64_t compiler = 0x10;
inline constexpr uint64_t contention = 0x4000;
inline constexpr uint64_t exceptions = 0x8000;
inline constexpr uint64_t threading = 0x10000;
inline constexpr uint64_t types = 0x80000;
inline constexpr uint64_t heap_dump = 0x100000;
inline constexpr uint64_t heap_collect = 0x800000;
inline constexpr uint64_t thread_transfer = 0x80000000;
inline constexpr uint64_t monitoring = 0x200000000;
inline constexpr uint64_t waits = 0x40000000000;

// Of the provider Hunch.
inline constexpr uint64_t guesses = 0x1;
inline constexpr uint64_t misses = 0x2;
inline constexpr uint64_t revisions = 0x4;
inline constexpr uint64_t saved_code = 0x8;
}  // namespace keyword

// V(name, provider, id, version, level, keywords, has a stack, the fields if readers do not know them)
// A field is the letter of its type and then its name: s for a text, u for a uint, f for a float and b for a bool.
#define HUNCH_KNOWN_EVENTS(V)                                                                        \
  V(CollectionStart, runtime, 1, 2, Informational, collector, false, "")                             \
  V(CollectionEnd, runtime, 2, 1, Informational, collector, false, "")                               \
  V(ResumptionEnd, runtime, 3, 1, Informational, collector, false, "")                               \
  V(HeapStatistics, runtime, 4, 2, Informational, collector, false, "")                              \
  V(ResumptionStart, runtime, 7, 1, Informational, collector, false, "")                             \
  V(SuspensionEnd, runtime, 8, 1, Informational, collector, false, "")                               \
  V(SuspensionStart, runtime, 9, 1, Informational, collector, false, "")                             \
  V(AllocationTick, runtime, 10, 4, Verbose, collector, true, "")                                    \
  V(HeapTypes, runtime, 15, 0, Informational, types, false, "")                                      \
  V(HeapRoots, runtime, 16, 0, Informational, heap_dump, false, "")                                  \
  V(DependentRoots, runtime, 17, 0, Informational, heap_dump, false, "")                             \
  V(HeapObjects, runtime, 18, 0, Informational, heap_dump, false, "")                                \
  V(HeapReferences, runtime, 19, 0, Informational, heap_dump, false, "")                             \
  V(StaticRoots, runtime, 38, 0, Informational, heap_dump, false, "")                                \
  V(WorkerStart, runtime, 50, 0, Informational, threading, false, "")                                \
  V(WorkerStop, runtime, 51, 0, Informational, threading, false, "")                                 \
  V(AdjustmentSample, runtime, 54, 0, Informational, threading, false, "")                           \
  V(Adjustment, runtime, 55, 0, Informational, threading, false, "")                                 \
  V(AdjustmentStatistics, runtime, 56, 0, Verbose, threading, false, "")                             \
  V(WorkerWait, runtime, 57, 0, Informational, threading, false, "")                                 \
  V(PoolLimits, runtime, 59, 0, Informational, threading, false, "")                                 \
  V(WorkingCount, runtime, 60, 0, Verbose, threading, false, "")                                     \
  V(IoEnqueue, runtime, 63, 0, Verbose, threading | thread_transfer, true, "")                       \
  V(IoDequeue, runtime, 64, 0, Verbose, threading | thread_transfer, true, "")                       \
  V(IoPack, runtime, 65, 0, Verbose, threading, true, "")                                            \
  V(ExceptionThrown, runtime, 80, 1, Error, exceptions | monitoring, true, "")                       \
  V(ContentionStart, runtime, 81, 2, Informational, contention, true, "")                            \
  V(LockCreated, runtime, 90, 0, Informational, contention, true, "")                                \
  V(ContentionStop, runtime, 91, 1, Informational, contention, false, "")                            \
  V(MethodLoad, runtime, 143, 2, Informational, compiler, false, "")                                 \
  V(MethodCompiling, runtime, 145, 1, Verbose, compiler, false, "")                                  \
  V(ModuleLoad, runtime, 152, 3, Informational, loader, false, "")                                   \
  V(AssemblyLoad, runtime, 154, 1, Informational, loader, true, "")                                  \
  V(WaitStart, runtime, 301, 0, Verbose, waits, true, "")                                            \
  V(WaitStop, runtime, 302, 0, Verbose, waits, false, "")                                            \
                                                                                                     \
  V(RundownMethod, rundown, 144, 2, Informational, compiler, false, "")                              \
  V(RundownEnd, rundown, 146, 1, Informational, compiler | loader, false, "")                        \
  V(RundownStart, rundown, 148, 1, Informational, compiler | loader, false, "")                      \
  V(RundownModule, rundown, 154, 2, Informational, loader, false, "")                                \
  V(RundownAssembly, rundown, 156, 1, Informational, loader, false, "")                              \
                                                                                                     \
  V(ThreadSample, sampler, 0, 0, Informational, 0, true, "")                                         \
  V(ProcessInfo, event_pipe, 1, 1, Always, 0, false, "sCommandLine sOSInformation sArchInformation") \
                                                                                                     \
  V(GuessMade, hunch, 1, 0, Informational, guesses, false,                                           \
    "sMethod uILOffset sCompiledMethod sKind sTarget fLikelihood bInlined bGuarded sExplanation")    \
  V(GuessMissed, hunch, 2, 0, Informational, misses, true, "sMethod uILOffset sMet")                 \
  V(GuessWentStale, hunch, 3, 0, Informational, revisions, true, "sMethod uILOffset")                \
  V(SideExitTaken, hunch, 4, 0, Informational, revisions, true, "sCompiledMethod uILOffset")         \
  V(AssumptionFailed, hunch, 5, 0, Informational, revisions, false, "sCompiledMethod")               \
  V(SavedCodeUsed, hunch, 6, 0, Informational, saved_code, false, "sMethod bOptimized uSizeInBytes")

enum class KnownEvent : uint8_t {
#define HUNCH_ENUMERATOR(name, ...) name,
  HUNCH_KNOWN_EVENTS(HUNCH_ENUMERATOR)
#undef HUNCH_ENUMERATOR
      Count
};

struct EventDefinition {
  std::string_view provider;
  uint32_t id;
  uint64_t keywords;
  EventLevel level;
  bool has_stack;
  std::vector<uint8_t> description;  // See EventType.
};

EventDefinition definition_of(KnownEvent event);

// The description of an event whose fields its reader must know.
std::vector<uint8_t> describe_without_fields(uint32_t id, uint64_t keywords, uint32_t version, EventLevel level);

}  // namespace hunch::runtime
