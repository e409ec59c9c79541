// GC.Collect with each mode, blocking or not and compacting or not.
// heap stress: 0
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    static object[] kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Garbage() => new(new int[4]);

    static void Blocking(int generation, GCCollectionMode mode, bool compacting)
    {
        WeakReference garbage = Garbage();
        int count = GC.CollectionCount(generation);
        GC.Collect(generation, mode, blocking: true, compacting);
        GCMemoryInfo info = GC.GetGCMemoryInfo();

        // One that is not asked to compact may do so anyway.
        Console.WriteLine($"{generation} {mode} compacting {compacting}: {GC.CollectionCount(generation) - count} of " +
            $"generation {info.Generation}, concurrent {info.Concurrent}, compacted if asked {info.Compacted || !compacting}, " +
            $"garbage alive {garbage.IsAlive}");
    }

    // It may block anyway, or end after the call.
    static void NotBlocking(int generation, bool compacting)
    {
        WeakReference garbage = Garbage();
        long index = GC.GetGCMemoryInfo().Index;
        GC.Collect(generation, GCCollectionMode.Forced, blocking: false, compacting);
        bool HasEnded() => generation < 2 ? GC.GetGCMemoryInfo(GCKind.Ephemeral).Index > index
            : Math.Max(GC.GetGCMemoryInfo(GCKind.Background).Index, GC.GetGCMemoryInfo(GCKind.FullBlocking).Index) > index;
        while (!HasEnded()) Thread.Sleep(1);
        Console.WriteLine($"{generation} not blocking, compacting {compacting}: garbage alive {garbage.IsAlive}");
    }

    // Just after a full collection, another cannot be productive.
    static void Optimized(bool blocking)
    {
        GC.Collect();
        int count = GC.CollectionCount(2);
        for (int i = 0; i < 10; i++) GC.Collect(2, GCCollectionMode.Optimized, blocking);
        Console.WriteLine($"Optimized, blocking {blocking}: {GC.CollectionCount(2) - count} of 10 collected");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fill(int megabytes)
    {
        kept = new object[megabytes * 128];
        for (int i = 0; i < kept.Length; i++) kept[i] = new byte[8000];
    }

    static void AggressiveGivesMemoryBack()
    {
        Fill(48);
        GC.Collect();
        long committed = GC.GetGCMemoryInfo().TotalCommittedBytes;
        kept = null;
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        Console.WriteLine($"Aggressive gives back most of it: {committed - GC.GetGCMemoryInfo().TotalCommittedBytes > 36 << 20}");
    }

    static void Refuse(Action action)
    {
        try { action(); Console.WriteLine("accepted"); }
        catch (ArgumentException e) { Console.WriteLine($"{e.GetType().Name} {e.ParamName}"); }
    }

    static void Main()
    {
        for (int generation = 0; generation <= 2; generation++)
        {
            Blocking(generation, GCCollectionMode.Default, compacting: false);
            Blocking(generation, GCCollectionMode.Forced, compacting: false);
            Blocking(generation, GCCollectionMode.Forced, compacting: true);
            NotBlocking(generation, compacting: false);
            NotBlocking(generation, compacting: true);
        }
        Blocking(2, GCCollectionMode.Aggressive, compacting: true);
        Optimized(blocking: true);
        Optimized(blocking: false);
        AggressiveGivesMemoryBack();

        Refuse(() => GC.Collect(1, GCCollectionMode.Aggressive, blocking: true, compacting: true));
        Refuse(() => GC.Collect(2, GCCollectionMode.Aggressive, blocking: false, compacting: true));
        Refuse(() => GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: false));
        Refuse(() => GC.Collect(2, (GCCollectionMode)4));
    }
}
