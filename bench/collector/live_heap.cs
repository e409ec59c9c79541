// Keeps so many megabytes alive while it replaces them, and times that as a user would: from inside the program.
// usage: live_heap SHAPE MEGABYTES. Prints a checksum, the seconds taken, and each stall in milliseconds.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Runtime.CompilerServices;

sealed class Record(int key, int size)
{
    public readonly int Key = key;
    public readonly string Name = new('n', 12);
    public readonly byte[] Load = new byte[size];
}

sealed class Tree(int depth)
{
    public readonly Tree Left = depth == 0 ? null : new Tree(depth - 1);
    public readonly Tree Right = depth == 0 ? null : new Tree(depth - 1);
}

sealed class Peer(int key)
{
    public readonly Record Record = new(key, 32);
    public Peer Friend;
}

static class Program
{
    const int Megabyte = 1 << 20;

    // A stall is a gap this long between two readings of the clock, which are some microseconds of work apart.
    static readonly long LeastStall = Stopwatch.Frequency / 2000;

    static ulong state = 1;

    static int Below(int limit)
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return (int)((state >> 32) * (ulong)limit >> 32);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Use(Record temporary) => temporary.Load.Length;

    // Each of these builds the live heap, and returns how many parts it has and a step that replaces one.

    // Entries of mixed sizes are replaced at random.
    static (int, Func<int>) Cache(long bytes)
    {
        int count = (int)(bytes / 280);
        var entries = new Dictionary<int, Record>(count);
        for (int key = 0; key < count; key++) entries[key] = new Record(key, Below(256));
        return (count, () =>
        {
            int key = Below(count);
            entries[key] = new Record(key, Below(256));
            return Use(new Record(key, 64)) + entries[key].Load.Length;
        });
    }

    // Everything survives, and dies in the order that it was made.
    static (int, Func<int>) Queue(long bytes)
    {
        int count = (int)(bytes / 184);
        var queue = new Queue<Record>(count);
        for (int key = 0; key < count; key++) queue.Enqueue(new Record(key, 64));
        return (count, () =>
        {
            int key = queue.Dequeue().Key;
            queue.Enqueue(new Record(key, 64));
            return key;
        });
    }

    // The smallest objects, which are nearly all references.
    static (int, Func<int>) Trees(long bytes)
    {
        const int depth = 5;
        var trees = new Tree[bytes / (63 * 32 + 8)];
        for (int i = 0; i < trees.Length; i++) trees[i] = new Tree(depth);
        return (trees.Length, () =>
        {
            int index = Below(trees.Length);
            trees[index] = new Tree(depth);
            return index;
        });
    }

    // Old objects are linked to each other at random while the heap turns over, so a concurrent marker has to go back.
    static (int, Func<int>) Graph(long bytes)
    {
        var peers = new Peer[bytes / 184];
        for (int key = 0; key < peers.Length; key++) peers[key] = new Peer(key);
        return (peers.Length, () =>
        {
            int key = Below(peers.Length);
            peers[key].Friend = null;
            peers[key] = new Peer(key);
            peers[Below(peers.Length)].Friend = peers[Below(peers.Length)];
            return key;
        });
    }

    // The live heap stays as it is, and all that is allocated dies young.
    static (int, Func<int>) Steady(long bytes)
    {
        var records = new Record[bytes / 184];
        for (int key = 0; key < records.Length; key++) records[key] = new Record(key, 64);
        return (records.Length, () => Use(new Record(records[Below(records.Length)].Key, 64)) + Use(new Record(0, 200)));
    }

    static void Main(string[] arguments)
    {
        long bytes = long.Parse(arguments[1], CultureInfo.InvariantCulture) * Megabyte;
        var (parts, step) = arguments[0] switch
        {
            "cache" => Cache(bytes),
            "queue" => Queue(bytes),
            "trees" => Trees(bytes),
            "graph" => Graph(bytes),
            "steady" => Steady(bytes),
            _ => throw new ArgumentException($"no shape is called '{arguments[0]}'"),
        };

        // Enough for several major collections: the whole heap twice over, and at least a gigabyte.
        long steps = parts * Math.Max(2, 1024L * Megabyte / bytes);
        var stalls = new List<long>(100_000);
        long checksum = 0;
        long started = Stopwatch.GetTimestamp();
        long last = started;
        for (long done = 0; done < steps; done += 64)
        {
            for (int i = 0; i < 64; i++) checksum += step();
            long now = Stopwatch.GetTimestamp();
            if (now - last >= LeastStall) stalls.Add(now - last);
            last = now;
        }

        Console.WriteLine(checksum);
        Console.WriteLine(Stopwatch.GetElapsedTime(started, last).TotalSeconds.ToString(CultureInfo.InvariantCulture));
        foreach (long stall in stalls)
            Console.WriteLine((stall * 1000.0 / Stopwatch.Frequency).ToString(CultureInfo.InvariantCulture));
    }
}
