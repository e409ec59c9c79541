// dotnet: 11
// Async methods that no compiler writes: values on the stack at an await, fault handlers, and indirect calls.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 11:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 11:0:0:0 }
.assembly unusual_il {}

#define TASK "class [System.Runtime]System.Threading.Tasks.Task`1<int32>"
#define SOURCE "class [System.Runtime]System.Threading.Tasks.TaskCompletionSource`1<int32>"
#define AWAIT "call !!0 [System.Runtime]System.Runtime.CompilerServices.AsyncHelpers::Await<int32>(class [System.Runtime]System.Threading.Tasks.Task`1<!!0>)"

.class sealed sequential Pair extends [System.Runtime]System.ValueType {
  .field public int64 number
  .field public string text
}

.class public abstract sealed Program extends [System.Runtime]System.Object {
  .field static int32 faults
  .field static SOURCE pending
  .field static bool waits

  // Its result is 7, either at once or when Finish gives it.
  .method static TASK Seven() noinlining {
    ldsfld bool Program::waits brtrue later
    ldc.i4.7 call class [System.Runtime]System.Threading.Tasks.Task`1<!!0> [System.Runtime]System.Threading.Tasks.Task::FromResult<int32>(!!0) ret
  later:
    newobj instance void SOURCE::.ctor() dup stsfld SOURCE Program::pending
    call instance class [System.Runtime]System.Threading.Tasks.Task`1<!0> SOURCE::get_Task() ret
  }
  .method static int32 Finish(TASK task) noinlining {
  again:
    ldarg.0 call instance bool [System.Runtime]System.Threading.Tasks.Task::get_IsCompleted() brtrue done
    ldsfld SOURCE Program::pending ldc.i4.7 call instance void SOURCE::SetResult(!0) br again
  done:
    ldarg.0 call instance !0 TASK::get_Result() ret
  }
  .method static TASK Leaf() async { call TASK Program::Seven() AWAIT ldc.i4.1 add ret }

  .method static int32 Weigh(int32 a, int64 b, float64 c, float32 d, string e, valuetype Pair f, native int g, object h, int32 i) {
    ldarg.0 ldarg.1 conv.i4 add ldarg.2 conv.i4 add ldarg.3 conv.i4 add
    ldarg e call instance int32 [System.Runtime]System.String::get_Length() add
    ldarg f ldfld int64 Pair::number conv.i4 add
    ldarg f ldfld string Pair::text call instance int32 [System.Runtime]System.String::get_Length() add
    ldarg g conv.i4 add ldarg h unbox.any int32 add ldarg i mul ret
  }
  .method static TASK Stacked() async {
    .maxstack 12
    .locals init (valuetype Pair pair, int32 changed)
    ldloca pair ldc.i8 30 stfld int64 Pair::number
    ldloca pair ldc.i4.s 120 ldc.i4.3 newobj instance void [System.Runtime]System.String::.ctor(char, int32) stfld string Pair::text
    call TASK Program::Leaf() AWAIT stloc changed
    ldloc changed ldc.i8 200 ldc.r8 3000.5 ldc.r4 40000.5 ldstr "five" ldloc pair ldc.i4.6 conv.i ldloc changed box int32
    // What is on the stack is a copy.
    ldloca pair initobj Pair ldc.i4.0 stloc changed
    call TASK Program::Leaf() AWAIT call TASK Program::Seven() AWAIT add
    call int32 Program::Weigh(int32, int64, float64, float32, string, valuetype Pair, native int, object, int32) ret
  }
  .method static TASK StackedInLoop() async {
    .locals init (int32 turn)
    ldc.i4.1
  again:
    call TASK Program::Leaf() AWAIT mul
    ldloc turn ldc.i4.1 add dup stloc turn ldc.i4.4 blt again
    ret
  }
  // The await is a branch target, and so belongs to neither call.
  .method static TASK Joined() async {
    ldsfld bool Program::waits brtrue other
    call TASK Program::Seven() br await
  other:
    call TASK Program::Leaf()
  await:
    AWAIT ret
  }
  .method static TASK Twice() async {
    .locals init (int32 first)
    call TASK Program::Leaf() dup AWAIT stloc first AWAIT ldloc first add ret
  }
  .method static TASK Indirect() async { ldftn TASK Program::Leaf() calli TASK() nop AWAIT ret }
  .method static TASK Uninitialised() async {
    .locals (object unset, int32 'set')
    call TASK Program::Leaf() AWAIT stloc 'set' call TASK Program::Seven() AWAIT ldloc 'set' add ret
  }
  .method static TASK Faults() async {
    ldc.i4.0 stsfld int32 Program::faults
    .try {
      .try { call TASK Program::Leaf() AWAIT pop leave next }
      fault { ldc.i4 100 stsfld int32 Program::faults endfinally }
    next:
      .try { call TASK Program::Leaf() AWAIT ldc.i4.0 div pop leave next }
      fault { ldsfld int32 Program::faults ldc.i4.1 add stsfld int32 Program::faults endfinally }
    }
    catch [System.Runtime]System.DivideByZeroException { pop leave done }
  done:
    ldsfld int32 Program::faults ret
  }
  .method static TASK TailCalls() { tail. call TASK Program::Leaf() ret }
  .method static TASK Jumps() { jmp TASK Program::Leaf() }
  .method static TASK AwaitsThose() async { call TASK Program::TailCalls() AWAIT call TASK Program::Jumps() AWAIT add ret }

  // The last 100 of 600 calls wait.
  .method static void Show(string label, native int f) noinlining {
    .locals init (int32 round, int32 sum)
  again:
    ldloc round ldc.i4 499 cgt stsfld bool Program::waits
    ldloc sum ldarg f calli TASK() call int32 Program::Finish(TASK) add stloc sum
    ldloc round ldc.i4.1 add dup stloc round ldc.i4 600 blt again
    ldstr "{0}: {1}" ldarg label ldloc sum box int32 call void [System.Console]System.Console::WriteLine(string, object, object)
    ret
  }
  .method static void Main() {
    .entrypoint
    ldstr "on the stack" ldftn TASK Program::Stacked() call void Program::Show(string, native int)
    ldstr "on the stack in a loop" ldftn TASK Program::StackedInLoop() call void Program::Show(string, native int)
    ldstr "joined" ldftn TASK Program::Joined() call void Program::Show(string, native int)
    ldstr "twice" ldftn TASK Program::Twice() call void Program::Show(string, native int)
    ldstr "indirect" ldftn TASK Program::Indirect() call void Program::Show(string, native int)
    ldstr "uninitialised" ldftn TASK Program::Uninitialised() call void Program::Show(string, native int)
    ldstr "faults" ldftn TASK Program::Faults() call void Program::Show(string, native int)
    ldstr "tail calls" ldftn TASK Program::AwaitsThose() call void Program::Show(string, native int)
    ret
  }
}
