#pragma once

#include <cstdint>
#include <string_view>

#include "vm/failure.h"

// V(name): the slow paths of machine code. Each takes up to three words and may return one.
#define HUNCH_HELPERS(V)                                                                      \
  V(Throw)               /* (exception) */                                                    \
  V(Rethrow)             /* (exception) */                                                    \
  V(ResumeUnwinding)     /* (exception, unwind target) at the end of a finally */             \
  V(ThrowPending)        /* () after a native left an exception */                            \
  V(ThrowKind)           /* (FailureKind) */                                                  \
  V(ThrowFailure)        /* (StoredFailure*) where a token did not resolve */                 \
  V(ThrowInvalidCast)    /* (Type* from, Type* to) */                                         \
  V(Poll)                /* () */                                                             \
  V(StackOverflow)       /* () in place of a method whose frame or stackalloc does not fit */ \
  V(RequireStack)        /* (size) before a stackalloc in a protected region */               \
  V(CheckNativeObject)   /* (object, declared Type*, Method*) see declared_types.h */         \
  V(NewObject)           /* (Type*) */                                                        \
  V(NewVector)           /* (Type*, length) */                                                \
  V(NewArray)            /* (constructor Method*, int32 arguments[]) */                       \
  V(TryCast)             /* (object, Type*) the object or null */                             \
  V(CheckCast)           /* (object, Type*) */                                                \
  V(CheckUnbox)          /* (object, Type*) */                                                \
  V(CheckStore)          /* (array, value) */                                                 \
  V(FindTarget)          /* (Type*, Method*) */                                               \
  V(FindDynamicTarget)   /* (object, Method*) see dynamic_interfaces.h */                     \
  V(FindAwaitedTarget)   /* (a delegate's Method*, the awaited form of its Invoke) */         \
  V(InitializeClass)     /* (Type*) */                                                        \
  V(ThreadStatic)        /* (Field*) */                                                       \
  V(MethodHandle)        /* (Method*) */                                                      \
  V(FieldHandle)         /* (Field*) */                                                       \
  V(ConstructDelegate)   /* (delegate, target, Method*) */                                    \
  V(WrapInvocationError) /* (exception) throws a TargetInvocationException around it */       \
  V(PrepareTailCall)     /* (TailCallRelay*) returns the parcel */                            \
  V(CompileCallee)       /* (Method*) from the compile stub; returns the code to jump to */   \
  V(FillSlot)            /* (Method*) likewise, from the resolve stub */                      \
  V(GuessMissed)         /* (MissCounter*, Type* or Method*) Whether to leave. */             \
  V(TakeSideExit)        /* (SideExit*) compiles its continuation if need be */               \
  V(MethodIsHot)         /* (MethodState*) */                                                 \
  V(ReachStepPoint)      /* () */                                                             \
  V(ReachAwait)          /* (continuation, whether it is being resumed) for a debugger */     \
  V(LeaveLoop)           /* (OsrEntry*, IL offset) returns an entry cell to call */           \
  V(LoopIsHot)           /* (MethodState*, IL offset) returns an entry cell to call, or null */

namespace hunch::vm {

class Method;

enum class Helper : uint8_t {
#define HUNCH_DECLARE(name) name,
  HUNCH_HELPERS(HUNCH_DECLARE)
#undef HUNCH_DECLARE
};

// A Failure kept for as long as the code that throws it.
struct StoredFailure {
  FailureKind kind;
  std::string_view message;
  std::string_view subject;
  Method* retried;  // The method to compile again, if its token may load later.
};

// Whether a token of `user` that has failed in this way may yet resolve, once the program has supplied an assembly or
// finished a type.
bool may_load_later(FailureKind kind, const Method* user);

// The helpers' functions, by number.
const void* const* helper_table();

}  // namespace hunch::vm
