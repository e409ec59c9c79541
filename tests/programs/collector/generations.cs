// An object ages by one generation in each collection that includes its own, and the counts include the older kinds.
// heap stress: 0
using System;
using System.Runtime.CompilerServices;

static class Program
{
    static object kept;

    // A negative generation stands for GC.Collect().
    static void Age(params int[] collections)
    {
        var ages = new int[collections.Length];
        GC.Collect();
        kept = new int[4];
        int first = GC.GetGeneration(kept);
        for (int i = 0; i < collections.Length; i++)
        {
            if (collections[i] < 0) GC.Collect(); else GC.Collect(collections[i]);
            ages[i] = GC.GetGeneration(kept);
        }
        Console.WriteLine($"collecting {string.Join(' ', collections)}: {first} then {string.Join(' ', ages)}");
    }

    static void Count(int generation)
    {
        int young = GC.CollectionCount(0), middle = GC.CollectionCount(1), old = GC.CollectionCount(2);
        GC.Collect(generation);
        (young, middle, old) = (GC.CollectionCount(0) - young, GC.CollectionCount(1) - middle, GC.CollectionCount(2) - old);
        Console.WriteLine($"Collect({generation}) counts {young} {middle} {old}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Abandon(int generation)
    {
        var weak = new WeakReference(kept = new int[4]);
        for (int i = 0; i < generation; i++) GC.Collect(i);
        Console.Write($"garbage of generation {GC.GetGeneration(weak)} outlives Collect(0), (1), (2):");
        kept = null;
        return weak;
    }

    static void Reclaim(int generation)
    {
        GC.Collect();
        WeakReference weak = Abandon(generation);
        for (int i = 0; i <= 2; i++)
        {
            GC.Collect(i);
            Console.Write($" {weak.IsAlive}");
        }
        Console.WriteLine();
    }

    static void Refuse(Action action)
    {
        try { action(); Console.WriteLine("accepted"); }
        catch (ArgumentException e) { Console.WriteLine($"{e.GetType().Name} {e.ParamName}"); }
    }

    static void Main()
    {
        Console.WriteLine($"the oldest is {GC.MaxGeneration}");
        Age(0, 1, 2);
        Age(0, 0, 0);
        Age(1, 1, 1);
        Age(-1, -1, -1);
        Age(0, -1, 0);
        for (int generation = 0; generation <= 3; generation++) Count(generation);
        for (int generation = 0; generation <= 2; generation++) Reclaim(generation);

        Console.WriteLine($"large: {GC.GetGeneration(new byte[85_000])}, nearly: {GC.GetGeneration(new byte[84_000])}");
        Console.WriteLine($"pinned heap: {GC.GetGeneration(GC.AllocateArray<byte>(16, pinned: true))}");
        Console.WriteLine($"past the oldest: {GC.CollectionCount(3)}");
        Refuse(() => GC.CollectionCount(-1));
        Refuse(() => GC.Collect(-1));
    }
}
