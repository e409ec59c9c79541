// What runtime async takes for granted about the CoreLib of .NET 11. common.inc explains the rows.

TYPE_IF_USED("System.RuntimeMethodHandle")
  NATIVE("static IsAsyncMethod(method: RuntimeMethodHandleInternal): bool")
