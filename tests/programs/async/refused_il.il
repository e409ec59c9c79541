// dotnet: 11
// Async methods that break the rules, and what .NET does about each.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 11:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 11:0:0:0 }
.assembly refused_il {}

#define TASK "class [System.Runtime]System.Threading.Tasks.Task`1<int32>"
#define SOURCE "class [System.Runtime]System.Threading.Tasks.TaskCompletionSource`1<int32>"
#define AWAIT "call !!0 [System.Runtime]System.Runtime.CompilerServices.AsyncHelpers::Await<int32>(class [System.Runtime]System.Threading.Tasks.Task`1<!!0>)"

.class ReturnsInt extends [System.Runtime]System.Object { .method public static int32 Run() async { ldc.i4.1 ret } }
.class ReturnsVoid extends [System.Runtime]System.Object { .method public static void Run() async { ret } }
.class ReturnsT`1<T> extends [System.Runtime]System.Object { .method public static !T Run() async { ldnull ret } }
.class Locks extends [System.Runtime]System.Object { .method public static TASK Run() async synchronized { ldc.i4.1 ret } }

.class public abstract sealed Program extends [System.Runtime]System.Object {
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
  .method static int32 One() noinlining { ldc.i4.1 ret }

  .method static TASK Int() noinlining { call int32 ReturnsInt::Run() pop call TASK Program::Seven() ret }
  .method static TASK Void() noinlining { call void ReturnsVoid::Run() call TASK Program::Seven() ret }
  .method static TASK Generic() noinlining { call !0 class ReturnsT`1<TASK>::Run() ret }
  .method static TASK Locked() noinlining { call TASK Locks::Run() ret }
  .method static TASK NotAsync() noinlining { call TASK Program::Seven() AWAIT pop call TASK Program::Seven() ret }
  // Which exception that gives is an accident.
  .method static TASK CallsNotAsync() noinlining {
    .locals init (int32 threw)
    .try { call TASK Program::NotAsync() pop leave done }
    catch [System.Runtime]System.Exception { pop ldc.i4.1 stloc threw leave done }
  done:
    ldloc threw call class [System.Runtime]System.Threading.Tasks.Task`1<!!0> [System.Runtime]System.Threading.Tasks.Task::FromResult<int32>(!!0) ret
  }
  .method static TASK Allocates() async noinlining { ldc.i4.8 localloc pop call TASK Program::Seven() AWAIT ret }
  .method static TASK TailCalls() async noinlining { tail. call int32 Program::One() ret }
  .method static TASK TailAwaits() async noinlining { call TASK Program::Seven() tail. AWAIT ret }
  .method static TASK ReturnsNothing() async noinlining { ret }

  .method static void Show(string label, native int f) noinlining {
    .locals init (TASK task, object result)
    ldc.i4.1 stsfld bool Program::waits
    .try { ldarg f calli TASK() stloc task leave started }
    catch [System.Runtime]System.Exception { callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType() stloc result leave done }
  started:
    .try { ldloc task call int32 Program::Finish(TASK) box int32 stloc result leave done }
    catch [System.Runtime]System.AggregateException {
      callvirt instance class [System.Runtime]System.Exception [System.Runtime]System.Exception::get_InnerException()
      callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType()
      ldstr " in the task" call string [System.Runtime]System.String::Concat(object, object) stloc result leave done
    }
  done:
    ldstr "{0}: {1}" ldarg label ldloc result call void [System.Console]System.Console::WriteLine(string, object, object)
    ret
  }
  .method static void Main() {
    .entrypoint
    ldstr "returns int" ldftn TASK Program::Int() call void Program::Show(string, native int)
    ldstr "returns void" ldftn TASK Program::Void() call void Program::Show(string, native int)
    ldstr "returns T" ldftn TASK Program::Generic() call void Program::Show(string, native int)
    ldstr "synchronized" ldftn TASK Program::Locked() call void Program::Show(string, native int)
    ldstr "throws on awaiting without being async" ldftn TASK Program::CallsNotAsync() call void Program::Show(string, native int)
    ldstr "localloc" ldftn TASK Program::Allocates() call void Program::Show(string, native int)
    ldstr "tail call" ldftn TASK Program::TailCalls() call void Program::Show(string, native int)
    ldstr "tail await" ldftn TASK Program::TailAwaits() call void Program::Show(string, native int)
    ldstr "returns nothing" ldftn TASK Program::ReturnsNothing() call void Program::Show(string, native int)
    ret
  }
}
