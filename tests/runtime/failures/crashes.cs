// Ends the process in the way that its argument names.
using System;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Crashes
{
    [DllImport("libc")] static extern nuint strlen(nint text);
    [DllImport("libc")] static extern void abort();
    [DllImport("libc")] static extern int truncate(string path, long size);
    [DllImport("libc")] static extern nint mmap(nint address, nint size, int protection, int flags, int file, nint offset);
    [DllImport("libc")] static extern int mprotect(nint address, nint size, int protection);

    static class Ping<T>
    {
        public static int Serve(int depth) => Return<T[]>(depth + 1) % 7;
        static int Return<U>(int depth) => Serve(depth + 1) % 5;
    }

    class Finalizable { ~Finalizable() => Recurse(); }

    static void Recurse() => Ping<string>.Serve(0);

    static void OnThread(ThreadStart run)
    {
        var thread = new Thread(run, 64 << 10);
        thread.Start();
        thread.Join();
    }

    static void RecurseOnThread() => OnThread(Recurse);

    static void RecurseInFinalizer()
    {
        OnThread(() => new Finalizable());
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    static void Reflect() => typeof(Crashes).GetMethod(nameof(ReflectAgain)).Invoke(null, null);
    public static void ReflectAgain() => Reflect();
    static void RecurseThroughNatives() => OnThread(Reflect);

    // The compiler goes deeper than anything else here, so it is what meets the end.
    static int Compile()
    {
        byte* step = stackalloc byte[512];
        var method = new DynamicMethod("Fresh", null, null);
        method.GetILGenerator().Emit(OpCodes.Ret);
        method.CreateDelegate<Action>()();
        return Compile() % 7 + *step;
    }

    static void RecurseInCompiler() => OnThread(() => Compile());

    // The order of these frames has no period.
    static int Wander(int depth) => (int.PopCount(depth) % 2 == 0 ? Left(depth) : Right(depth)) % 7;
    static int Left(int depth) => Wander(depth + 1) % 3;
    static int Right(int depth) => Wander(depth + 1) % 5;
    static void RecurseWithoutPattern() => OnThread(() => Wander(0));

    static void FollowWildPointer() => Console.WriteLine(*(int*)0x7000_0000_0000);
    static void FollowImpossiblePointer() => Console.WriteLine(*(int*)0x7070_7070_7070_7070);
    static void FaultInNativeCode() => strlen(8);
    static void AbortInNativeCode() => abort();
    static void FaultInRuntime() => RuntimeHelpers.PrepareMethod(RuntimeMethodHandle.FromIntPtr(8));

    static void StandBy() => Thread.Sleep(Timeout.Infinite);

    static void FaultBesideAnotherThread()
    {
        var thread = new Thread(StandBy) { Name = "Bystander" };
        thread.Start();
        while (thread.ThreadState != ThreadState.WaitSleepJoin) Thread.Sleep(1);
        FaultInNativeCode();
    }

    static void ThrowWithTextOnHeap() => throw new Exception { Source = new string('\u2603', 1000) };

    static void ReadShrunkFile()
    {
        string path = Environment.GetCommandLineArgs()[2];
        byte* bytes = null;
        MemoryMappedFile.CreateFromFile(path).CreateViewAccessor().SafeMemoryMappedViewHandle.AcquirePointer(ref bytes);
        truncate(path, 0);
        Console.WriteLine(*bytes);
    }

    static void MapWritableCode() => mmap(0, 4096, 7, 0x22, -1, 0);
    static void MakeCodeWritable() => mprotect(mmap(0, 4096, 3, 0x22, -1, 0), 4096, 7);

    static void CallOut(delegate* unmanaged<void> function) => function();

    static void Main(string[] args) =>
        typeof(Crashes).GetMethod(args[0], BindingFlags.Static | BindingFlags.NonPublic).CreateDelegate<Action>()();
}
