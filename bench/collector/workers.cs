// Repeats one kind of collection that stops the world, so that runs with more and fewer workers can be compared.
// usage: workers PHASE MEGABYTES [set-up]. Prints a checksum, and the milliseconds of the median collection.
// With `set-up` it only builds the heap, so that those pauses can be told from the rest.
using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;

sealed class Tree(int depth)
{
    public readonly Tree Left = depth == 0 ? null : new Tree(depth - 1);
    public readonly Tree Right = depth == 0 ? null : new Tree(depth - 1);
    public long A, B, C, D;

    public long Count() => 1 + (Left?.Count() ?? 0) + (Right?.Count() ?? 0);
}

static class Program
{
    const int Depth = 7;
    const int TreesInAMegabyte = 64;

    static void Main(string[] arguments)
    {
        string phase = arguments[0];
        var trees = new Tree[int.Parse(arguments[1], CultureInfo.InvariantCulture) * TreesInAMegabyte];

        void Replace(int first, int stride)
        {
            for (int i = first; i < trees.Length; i += stride) trees[i] = new Tree(Depth);
        }

        (int Count, Action<int> Prepare, Action Collect) rounds = phase switch
        {
            "full" => (11, _ => { }, () => GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: false)),
            // Gaps all through the heap, so that nearly everything has to move.
            "compacting" => (7, round => Replace(round, 8), () => GC.Collect(2, GCCollectionMode.Forced, true, true)),
            // All that was allocated since the last collection survives.
            "minor" => (41, _ => Replace(0, 1), () => GC.Collect(0)),
            _ => throw new ArgumentException($"no phase is called '{phase}'"),
        };

        Replace(0, 1);
        GC.Collect();
        GC.Collect();
        if (arguments.Length > 2) return;
        var milliseconds = new double[rounds.Count];
        for (int round = 0; round < rounds.Count; round++)
        {
            rounds.Prepare(round);
            long started = Stopwatch.GetTimestamp();
            rounds.Collect();
            milliseconds[round] = Stopwatch.GetElapsedTime(started).TotalMilliseconds;
        }

        Array.Sort(milliseconds);
        Console.WriteLine(trees.Sum(tree => tree.Count()));
        Console.WriteLine(milliseconds[rounds.Count / 2].ToString(CultureInfo.InvariantCulture));
    }
}
