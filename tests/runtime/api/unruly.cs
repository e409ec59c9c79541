// Scripts that do not end, or end badly. Each tells the host once it is under way.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Pipes;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

public static unsafe class Script
{
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void UnderWay();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void HostAct();

    static readonly object gate = new();
    static readonly List<object> kept = [];
    static volatile int spins;
    static int cleanups, catches;

    static void Main() { }

    public static int Add(int a, int b) => a + b;
    public static int Cleanups() => cleanups;
    public static int Catches() => catches;
    public static bool HoldsLock() => Monitor.IsEntered(gate);
    public static void Act() => HostAct();

    public static void Spin() { UnderWay(); while (true) { } }
    public static void SpinInLock() { lock (gate) { UnderWay(); while (true) { } } }
    public static void SpinInLibrary() { UnderWay(); System.Linq.Enumerable.All(System.Linq.Enumerable.InfiniteSequence(0L, 0L), long.IsEvenInteger); }
    public static double Count() { UnderWay(); double x = 1; for (int i = 0; i < int.MaxValue; i++) x = Math.Sin(x) + Math.Pow(1.0001, x); return x; }
    public static double Divide() { UnderWay(); double x = 1; for (int i = 0; i < int.MaxValue; i++) x = 3 / Math.Sqrt(x + 1); return x; }
    public static void AllocateOnStackInTry() { try { byte* all = stackalloc byte[1 << 30]; spins = all[spins]; } finally { cleanups++; } }
    public static void Branch() { UnderWay(); Fibonacci(100); }
    static long Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    public static void CatchAll()
    {
        while (true)
        {
            try { try { Spin(); } finally { cleanups++; } }
            catch when (++catches > 0) { }
        }
    }

    public static void SpinInFinally()
    {
        try { try { Spin(); } finally { while (true) spins++; } }
        finally { cleanups++; }
    }

    public static void ThrowFromFinally()
    {
        while (true)
        {
            try { try { Spin(); } finally { throw new Exception(); } }
            catch { catches++; }
        }
    }

    public static void SpinInFilter() { try { throw new Exception(); } catch when (Spins()) { } }
    static bool Spins() { Spin(); return true; }
    public static void SpinInReflection() { while (true) try { typeof(Script).GetMethod("Spin").Invoke(null, null); } catch { catches++; } }

    [UnmanagedCallersOnly] static int SpinForC() { Spin(); return 1; }
    public static void SpinInCallback() { while (true) ((delegate* unmanaged<int>)&SpinForC)(); }

    [UnmanagedCallersOnly] static void SpinLaterForC(int round) { if (round > 2) Spin(); }
    public static void SpinInLaterCallback() { for (int i = 0; ; i++) ((delegate* unmanaged<int, void>)&SpinLaterForC)(i); }

    static class Slow
    {
        public static readonly int Value = 42;
        static Slow() { if (spins++ == 0) Spin(); }
    }
    public static int Initialize() => Slow.Value;

    public static void Sleep() { UnderWay(); Thread.Sleep(Timeout.Infinite); }
    public static void WaitForPulse() { var signal = new object(); lock (signal) { UnderWay(); Monitor.Wait(signal); } }
    public static void WaitForEvent() { UnderWay(); new ManualResetEvent(false).WaitOne(); }
    public static void WaitForTask() { UnderWay(); new TaskCompletionSource().Task.Wait(); }
    public static void ReadPipe() { var pipe = new AnonymousPipeServerStream(PipeDirection.In); UnderWay(); pipe.ReadByte(); }
    public static void Accept() { Socket listener = Listen(); UnderWay(); listener.Accept(); }

    static Socket Listen()
    {
        var listener = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        return listener;
    }

    [DllImport("libc")] static extern int usleep(int microseconds);
    public static void DozeInC() { UnderWay(); for (int i = 0; i < int.MaxValue; i++) usleep(1000); }

    public static int Recurse() => Recurse() + 1;
    static Action again = RecurseByDelegate;
    public static void RecurseByDelegate() { again(); spins++; }
    struct Boxed : IDisposable { public IDisposable Next; public void Dispose() { (Next ?? boxed).Dispose(); spins++; } }
    static IDisposable boxed = new Boxed { Next = null };
    public static void RecurseThroughBox() => boxed.Dispose();
    public static void RecurseInLock() { lock (gate) try { RecurseInLock(); } catch { catches++; } }
    public static void RecurseByReflection() => typeof(Script).GetMethod("RecurseByReflection").Invoke(null, null);
    public static void RecurseAndThrow() { try { if (!RuntimeHelpers.TryEnsureSufficientExecutionStack()) ReadNull(); } catch (NullReferenceException) { } RecurseAndThrow(); spins++; }
    public static void RecurseAndCollect() { kept.Add(new byte[100]); if (++spins % 50 == 0) GC.Collect(0); RecurseAndCollect(); spins++; }
    public static int RecurseAndCompile() => Nest<int>();
    static int Nest<T>() { Span<byte> room = stackalloc byte[4000]; return Nest<List<T>>() + room[spins & 1]; }
    public static int AllocateOnStack() { Span<byte> room = stackalloc byte[100_000_000 + spins]; return room[spins]; }
    [InlineArray(100_000)] struct Large { byte first; }
    public static int RecurseWithLargeFrames() { Large large = default; Touch(ref large); return RecurseWithLargeFrames() + large[spins & 1]; }
    [MethodImpl(MethodImplOptions.NoInlining)] static void Touch(ref Large large) => large[1] = 1;
    public static void RecurseWithCare() { RuntimeHelpers.EnsureSufficientExecutionStack(); RecurseWithCare(); spins++; }
    public static string RecurseInTask() => Task.Run(Recurse).ContinueWith(task => task.Exception.InnerException.GetType().Name).Result;

    public static void FillHeap() { var all = new List<object>(); while (true) all.Add(new byte[1000]); }
    public static void FillHeapForGood() { while (true) kept.Add(new byte[1000]); }
    public static void EmptyHeap() => kept.Clear();

    static int[] missing;
    public static int ReadNull() => missing.Length;
    public static void Exit() => Environment.Exit(3);
    public static void FailFast() => Environment.FailFast("no way on");

    class Faulty { ~Faulty() => throw new Exception("from a finalizer"); }
    [MethodImpl(MethodImplOptions.NoInlining)] static void Abandon<T>() where T : new() => new T();

    public static void ThrowElsewhere()
    {
        foreach (ThreadStart body in (ThreadStart[])[() => throw new Exception("from a thread"), () => Recurse()])
        {
            var thread = new Thread(body, 1 << 16);
            thread.Start();
            thread.Join();
        }
        Abandon<Faulty>();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        ThreadPool.QueueUserWorkItem(_ => throw new Exception("from a work item"));
    }

    public static int UsePool()
    {
        kept.Add(new Timer(_ => spins++, null, 1, 1));
        return Task.Run(() => 42).Result;
    }

    class Endless { ~Endless() => Spin(); }

    public static void StartThread(string name) => new Thread(typeof(Script).GetMethod(name).CreateDelegate<ThreadStart>()).Start();
    public static void SpinInPool() => Task.Run(Spin);
    public static void SpinInFinalizer() { Abandon<Endless>(); GC.Collect(); }
    public static void Breed() { UnderWay(); while (true) { var child = new Thread(() => spins++); child.Start(); child.Join(); } }
    sealed class StartsThreadToClose : System.Runtime.ConstrainedExecution.CriticalFinalizerObject
    {
        readonly SafeHandle file = File.OpenHandle("/dev/null");
        public StartsThreadToClose() => GC.SuppressFinalize(file);
        ~StartsThreadToClose() { new Thread(() => { }).Start(); file.Dispose(); }
    }

    public static void OpenThings() { kept.Add(File.OpenHandle("/dev/null")); kept.Add(new StartsThreadToClose()); kept.Add(Listen().AcceptAsync()); }

    public static void HandleSignal() => kept.Add(PosixSignalRegistration.Create(PosixSignal.SIGWINCH, _ => UnderWay()));
    public static string SwapVariable() { string old = Environment.GetEnvironmentVariable("UNRULY") ?? ""; Environment.SetEnvironmentVariable("UNRULY", "set"); return old; }
}
