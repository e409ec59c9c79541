// Takes a step each millisecond, as a game or a trading loop would, and records how long each one was held up.
// A step replaces some of a large live heap and makes as much short-lived garbage.
//
// usage: paced SHAPE MEGABYTES KILOBYTES_A_STEP SECONDS [low-latency] [unpaced]
// Prints the count of major collections, the seconds taken, and each step's gap in milliseconds.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Dice
{
    static ulong state = 1;

    public static int Below(int limit)
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return (int)((state >> 32) * (ulong)limit >> 32);
    }
}

sealed class Record(int key)
{
    public const int MeanBytes = 32 + 24 + 260;

    public readonly int Key = key;
    public readonly byte[] Load = new byte[Dice.Below(512)];
}

sealed class Node
{
    public const int Bytes = 64;

    public Node Left, Right;
    public readonly long Count;
    public double X, Y, Z;

    public Node(long count)
    {
        Count = count;
        if (count > 1) Left = new Node(count / 2);
        if (count > 2) Right = new Node((count - 1) / 2);
    }
}

abstract class Shape
{
    // Replaces an old part with a new one, and returns about how many bytes that was.
    public abstract int ReplaceOne();

    public virtual void EndStep() { }

    protected static void Require(bool intact)
    {
        if (!intact) throw new InvalidOperationException("the live heap is damaged");
    }
}

sealed class RecordArray : Shape
{
    readonly Record[] records;

    public RecordArray(long bytes)
    {
        records = new Record[bytes / (Record.MeanBytes + 8)];
        for (int key = 0; key < records.Length; key++) records[key] = new Record(key);
    }

    public override int ReplaceOne()
    {
        int key = Dice.Below(records.Length);
        Require(records[key].Key == key);
        records[key] = new Record(key);
        return Record.MeanBytes;
    }
}

// Keys come and go, so the dictionary's own arrays are written all over too.
sealed class RecordDictionary : Shape
{
    readonly Dictionary<int, Record> records;

    public RecordDictionary(long bytes)
    {
        int count = (int)(bytes / (Record.MeanBytes + 28));
        records = new(count);
        for (int key = 0; key < count; key++) records.Add(key, new Record(key));
    }

    public override int ReplaceOne()
    {
        int key = Dice.Below(records.Count);
        if (!records.Remove(key, out Record old)) Require(records.Remove(key = ~key, out old));
        Require(old.Key == key);
        records.Add(~key, new Record(~key));
        return Record.MeanBytes;
    }
}

// One balanced tree with one root, whose twigs are replaced.
class Tree(long bytes) : Shape
{
    readonly Node root = new(bytes / Node.Bytes);

    public override int ReplaceOne()
    {
        Node parent = root;
        while (parent.Count > 128) parent = Dice.Below(2) == 0 ? parent.Left : parent.Right;
        Require(parent.Count == parent.Left.Count + parent.Right.Count + 1);
        ref Node twig = ref Dice.Below(2) == 0 ? ref parent.Left : ref parent.Right;
        twig = new Node(twig.Count);
        return (int)twig.Count * Node.Bytes;
    }
}

// One handle in fifty pins, and the others are strong or weak. The targets of half the weak ones stay alive.
sealed class TreeWithHandles : Tree
{
    readonly GCHandle[] handles = new GCHandle[100_000];

    public TreeWithHandles(long bytes) : base(bytes)
    {
        for (int i = 0; i < handles.Length; i++) handles[i] = Open(i);
    }

    GCHandle Open(int index) => index % 50 == 0 ? GCHandle.Alloc(new byte[256], GCHandleType.Pinned)
        : index % 2 == 0 ? GCHandle.Alloc(new Record(index))
        : GCHandle.Alloc(index % 4 == 1 ? handles[index - 1].Target : new Record(index), GCHandleType.Weak);

    public override void EndStep()
    {
        for (int i = 0; i < 20; i++)
        {
            int index = Dice.Below(handles.Length);
            handles[index].Free();
            handles[index] = Open(index);
        }
    }
}

static class Program
{
    const int Kilobyte = 1 << 10;
    static readonly long Period = Stopwatch.Frequency / 1000;

    static long sink;

    // Thread.Sleep cannot wait for less than a millisecond, and spinning would take a processor from the collector.
    [DllImport("libc")]
    static extern int usleep(uint microseconds);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Use(byte[] temporary) => temporary.Length;

    static void StartThread(ThreadStart body) => new Thread(body, 256 * Kilobyte) { IsBackground = true }.Start();

    // No call and no allocation: only the loop's own polls can stop it.
    static void CountForever()
    {
        for (ulong hash = 1; ; sink = (long)hash)
            for (int i = 0; i < 1_000_000_000; i++) hash = (hash ^ (hash >> 7)) * 6364136223846793005 + 1;
    }

    // A service's thread: each frame holds an object, and the innermost wakes now and then to allocate.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Serve(int depth)
    {
        var held = new byte[32];
        if (depth > 0) return Serve(depth - 1) + Use(held);
        for (; ; Thread.Sleep(100)) Use(new byte[200]);
    }

    static Shape Build(string shape, long bytes)
    {
        Shape built = shape switch
        {
            "idle" => null,
            "array" or "counted" => new RecordArray(bytes),
            "dictionary" => new RecordDictionary(bytes),
            "tree" or "threads" => new Tree(bytes),
            "handles" => new TreeWithHandles(bytes),
            _ => throw new ArgumentException($"no shape is called '{shape}'"),
        };
        if (shape == "counted") StartThread(CountForever);
        if (shape == "threads")
            for (int i = 0; i < 200; i++) StartThread(() => Serve(20));
        return built;
    }

    static void Step(Shape shape, int bytes)
    {
        if (shape == null) return;
        for (int replaced = 0; replaced < bytes;) replaced += shape.ReplaceOne();
        for (int wasted = 0; wasted < bytes;) wasted += 24 + Use(new byte[104]);
        shape.EndStep();
    }

    // CollectionCount may count a concurrent collection as it starts, but these describe only those that have ended.
    static long LastMajorEnded() =>
        Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index);

    static void Main(string[] arguments)
    {
        long liveBytes = long.Parse(arguments[1], CultureInfo.InvariantCulture) * Kilobyte * Kilobyte;
        int stepBytes = int.Parse(arguments[2], CultureInfo.InvariantCulture) * Kilobyte;
        int leastSteps = int.Parse(arguments[3], CultureInfo.InvariantCulture) * 1000;
        bool paced = !arguments.Contains("unpaced");
        if (arguments.Contains("low-latency")) GCSettings.LatencyMode = GCLatencyMode.SustainedLowLatency;

        // A paced run goes on until a major collection has ended, or it has replaced the heap twice over.
        long mostSteps = paced && stepBytes > 0 ? Math.Max(leastSteps, 2 * liveBytes / stepBytes) : leastSteps;
        var gaps = new List<long>((int)mostSteps);
        Shape shape = Build(arguments[0], liveBytes);
        for (int i = 0; i < 200; i++) Step(shape, stepBytes);
        GC.Collect();

        int majorsBefore = GC.CollectionCount(2);
        long endedBefore = LastMajorEnded();
        long started = Stopwatch.GetTimestamp();
        for (long due = started; gaps.Count < mostSteps;)
        {
            Step(shape, stepBytes);
            bool enough = gaps.Count >= leastSteps && gaps.Count % 256 == 0
                && GC.CollectionCount(2) > majorsBefore && LastMajorEnded() > endedBefore;

            // The gap runs from when the step was due, so a pause that prolongs the sleep counts too.
            // Steps that were missed are not made up for.
            long now = Stopwatch.GetTimestamp();
            gaps.Add(now - due);
            if (enough) break;
            due = paced ? Math.Max(due + Period, now) : now;
            for (; now < due; now = Stopwatch.GetTimestamp()) usleep((uint)((due - now) * 1000 / Period));
        }

        double seconds = Stopwatch.GetElapsedTime(started).TotalSeconds;
        int majors = GC.CollectionCount(2) - majorsBefore;
        IEnumerable<double> figures = [majors, seconds, .. gaps.Select(gap => (double)gap / Period)];
        Console.WriteLine(string.Join('\n', figures.Select(figure => figure.ToString(CultureInfo.InvariantCulture))));
    }
}
