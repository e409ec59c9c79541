// What an EventListener hears from the runtime itself, as monitoring libraries use it.
using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

sealed class Listener : EventListener
{
    const long Collector = 0x1, Loader = 0x8, Compiler = 0x10, Contention = 0x4000, Exceptions = 0x8000, Threading = 0x10000;
    static readonly ConcurrentQueue<EventWrittenEventArgs> Heard = [];

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name != "Microsoft-Windows-DotNETRuntime") return;
        EnableEvents(source, EventLevel.Verbose, (EventKeywords)(Collector | Loader | Compiler | Contention | Exceptions | Threading));
    }

    protected override void OnEventWritten(EventWrittenEventArgs happening) => Heard.Enqueue(happening);

    // Waits for such an event, and gives a way to read its fields.
    public static Func<string, object> Await(string name, Func<Func<string, object>, bool> fits)
    {
        for (var clock = Stopwatch.StartNew(); clock.Elapsed.TotalSeconds < 120; Thread.Sleep(10))
        {
            foreach (EventWrittenEventArgs happening in Heard.Where(heard => heard.EventName.Split('_')[0] == name))
            {
                Func<string, object> fields = field => field switch
                {
                    "thread" => happening.OSThreadId,
                    "time" => happening.TimeStamp,
                    _ => happening.Payload[happening.PayloadNames.IndexOf(field)],
                };
                if (fits(fields)) return fields;
            }
        }
        throw new TimeoutException($"no {name}");
    }
}

struct Brick { public long Length, Width; }

static class Program
{
    [DllImport("libc")] static extern int gettid();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static object Lay(int count) => new Brick[count];

    static void Main()
    {
        using var listener = new Listener();
        DateTime start = DateTime.UtcNow;

        try { throw new FormatException("no such price", new Exception()); }
        catch (FormatException) { }
        var thrown = Listener.Await("ExceptionThrown", field => (string)field("ExceptionMessage") == "no such price");
        Console.WriteLine($"{thrown("ExceptionType")} {thrown("ExceptionHRESULT"):x}, flags {thrown("ExceptionFlags")}");
        var time = (DateTime)thrown("time");
        Console.WriteLine($"in this run: {time > start.AddMinutes(-1) && time < DateTime.UtcNow.AddMinutes(1)}");

        object wall = Lay(100_000);
        var tick = Listener.Await("GCAllocationTick", field => (string)field("TypeName") == "Brick[]");
        Console.WriteLine($"{(ulong)tick("ObjectSize") / 1000} thousand bytes of kind {tick("AllocationKind")}");
        var compiled = Listener.Await("MethodLoadVerbose", field => (string)field("MethodName") == nameof(Lay));
        MethodInfo lay = typeof(Program).GetMethod(nameof(Lay), BindingFlags.Static | BindingFlags.NonPublic);
        Console.WriteLine($"compiled in {compiled("MethodNamespace")}: {(uint)compiled("MethodToken") == lay.MetadataToken}");

        GC.Collect();
        uint index = (uint)GC.GetGCMemoryInfo(GCKind.FullBlocking).Index;
        var collection = Listener.Await("GCStart", field => (uint)field("Count") == index);
        var collected = Listener.Await("GCEnd", field => (uint)field("Count") == index);
        Console.WriteLine($"generation {collection("Depth")}, reason {collection("Reason")}, took time: {(DateTime)collected("time") > (DateTime)collection("time")}");
        Listener.Await("GCHeapStats", field => (ulong)field("GenerationSize3") >= 1_600_000);
        GC.KeepAlive(wall);

        Assembly.Load("System.Formats.Tar");
        Listener.Await("AssemblyLoad", field => ((string)field("FullyQualifiedAssemblyName")).StartsWith("System.Formats.Tar, Version="));
        Listener.Await("ModuleLoad", field => ((string)field("ModuleILPath")).EndsWith("/System.Formats.Tar.dll"));

        var door = new object();
        long waiterId = 0;
        var waiter = new Thread(() => { Volatile.Write(ref waiterId, gettid()); lock (door) { } });
        Func<string, object> contention;
        lock (door)
        {
            waiter.Start();
            contention = Listener.Await("ContentionStart", field => (long)field("thread") == Volatile.Read(ref waiterId));
        }
        // .NET 11 gives the managed id.
        Console.WriteLine($"the owner is named: {(ulong)contention("LockOwnerThreadID") == (ulong)Environment.ProcessId || contention("LockOwnerThreadID").Equals(1UL)}");
        var end = Listener.Await("ContentionStop", field => field("thread").Equals(contention("thread")));
        Console.WriteLine($"the waiter waited: {(double)end("DurationNs") > 0}");

        ThreadPool.QueueUserWorkItem(_ => { });
        Listener.Await("ThreadPoolWorkerThreadStart", field => (uint)field("ActiveWorkerThreadCount") >= 1);
        ThreadPool.SetMinThreads(7, 3);
        var limits = Listener.Await("ThreadPoolMinMaxThreads", field => (ushort)field("MinWorkerThreads") == 7);
        Console.WriteLine($"{limits("MinIOCompletionThreads")} threads for completions");
    }
}
