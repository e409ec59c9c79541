#pragma once

#include <cstdint>

// The CoreLib types that the runtime names: enumerator, namespace, name.
#define HUNCH_CORE_TYPES(X)                                                                    \
  X(Object, "System", "Object")                                                                \
  X(ValueType, "System", "ValueType")                                                          \
  X(Enum, "System", "Enum")                                                                    \
  X(Array, "System", "Array")                                                                  \
  X(String, "System", "String")                                                                \
  X(Void, "System", "Void")                                                                    \
  X(Boolean, "System", "Boolean")                                                              \
  X(Char, "System", "Char")                                                                    \
  X(SByte, "System", "SByte")                                                                  \
  X(Byte, "System", "Byte")                                                                    \
  X(Int16, "System", "Int16")                                                                  \
  X(UInt16, "System", "UInt16")                                                                \
  X(Int32, "System", "Int32")                                                                  \
  X(UInt32, "System", "UInt32")                                                                \
  X(Int64, "System", "Int64")                                                                  \
  X(UInt64, "System", "UInt64")                                                                \
  X(Single, "System", "Single")                                                                \
  X(Double, "System", "Double")                                                                \
  X(IntPtr, "System", "IntPtr")                                                                \
  X(UIntPtr, "System", "UIntPtr")                                                              \
  X(TypedReference, "System", "TypedReference")                                                \
  X(Delegate, "System", "Delegate")                                                            \
  X(MulticastDelegate, "System", "MulticastDelegate")                                          \
  X(Exception, "System", "Exception")                                                          \
  X(Type, "System", "Type")                                                                    \
  X(RuntimeType, "System", "RuntimeType")                                                      \
  X(RuntimeTypeHandle, "System", "RuntimeTypeHandle")                                          \
  X(RuntimeMethodHandle, "System", "RuntimeMethodHandle")                                      \
  X(RuntimeFieldHandle, "System", "RuntimeFieldHandle")                                        \
  X(RuntimeMethodInfoStub, "System", "RuntimeMethodInfoStub")                                  \
  X(RuntimeFieldInfoStub, "System", "RuntimeFieldInfoStub")                                    \
  X(SZArrayHelper, "System", "SZArrayHelper")                                                  \
  X(Nullable, "System", "Nullable`1")                                                          \
  X(Span, "System", "Span`1")                                                                  \
  X(ReadOnlySpan, "System", "ReadOnlySpan`1")                                                  \
  X(IList, "System.Collections.Generic", "IList`1")                                            \
  X(IReadOnlyList, "System.Collections.Generic", "IReadOnlyList`1")                            \
  X(RuntimeAssembly, "System.Reflection", "RuntimeAssembly")                                   \
  X(RuntimeModule, "System.Reflection", "RuntimeModule")                                       \
  X(RuntimeHelpers, "System.Runtime.CompilerServices", "RuntimeHelpers")                       \
  X(WeakReference, "System", "WeakReference")                                                  \
  X(GenericWeakReference, "System", "WeakReference`1")                                         \
  X(CriticalFinalizerObject, "System.Runtime.ConstrainedExecution", "CriticalFinalizerObject") \
  X(Thread, "System.Threading", "Thread")                                                      \
  X(Monitor, "System.Threading", "Monitor")

namespace hunch::vm {

enum class CoreType : uint8_t {
#define HUNCH_ENUMERATOR(id, namespace_name, name) id,
  HUNCH_CORE_TYPES(HUNCH_ENUMERATOR)
#undef HUNCH_ENUMERATOR
      Count,
};

}  // namespace hunch::vm
