// GC.GetGCMemoryInfo describes the last collection of each kind, as it was then.
// heap stress: 0
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Mortal
{
    public static readonly ManualResetEventSlim MayEnd = new();
    ~Mortal() => MayEnd.Wait();
}

static class Program
{
    const int Kilobyte = 1 << 10, Megabyte = 1 << 20;
    const int Large = 3, Pinned = 4;

    static object[] kept;
    static object sink;

    static void Say(string claim, object value) => Console.WriteLine($"  {claim}: {value}");

    // The runtime has objects of its own.
    static bool IsAbout(long actual, long expected) => Math.Abs(actual - expected) <= expected / 8 + 64 * Kilobyte;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep(int count, int bytes, bool pinned = false)
    {
        kept = new object[count];
        for (int i = 0; i < count; i++) kept[i] = GC.AllocateArray<byte>(bytes, pinned);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void DropEverySecond()
    {
        for (int i = 0; i < kept.Length; i += 2) kept[i] = null;
    }

    static GCMemoryInfo Compact()
    {
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        return GC.GetGCMemoryInfo(GCKind.FullBlocking);
    }

    static GCMemoryInfo Begin(string title)
    {
        Console.WriteLine(title);
        kept = null;
        Compact();
        return Compact();
    }

    static long Last(GCKind kind) => GC.GetGCMemoryInfo(kind).Index;

    static long InUse(GCGenerationInfo generation) => generation.SizeAfterBytes - generation.FragmentationAfterBytes;

    static void Describe(GCMemoryInfo info)
    {
        GCGenerationInfo[] generations = info.GenerationInfo.ToArray();
        Say("generation and concurrent", $"{info.Generation} {info.Concurrent}");
        Say("pauses that took time", string.Join(' ', info.PauseDurations.ToArray().Select(pause => pause > TimeSpan.Zero)));
        Say("they are part of the total", info.PauseDurations[0] + info.PauseDurations[1] <= GC.GetTotalPauseDuration());
        Say("the share of time is a percentage", info.PauseTimePercentage is >= 0 and <= 100);
        Say("generations", generations.Length);
        Say("their sizes add up", generations.Sum(each => each.SizeAfterBytes) == info.HeapSizeBytes);
        Say("their gaps add up", generations.Sum(each => each.FragmentationAfterBytes) == info.FragmentedBytes);
        Say("gaps are part of a size", generations.All(each => InUse(each) >= 0 && each.FragmentationBeforeBytes <= each.SizeBeforeBytes));
        Say("the heap is committed", info.HeapSizeBytes > 0 && info.HeapSizeBytes <= info.TotalCommittedBytes);
        Say("there is room", info.TotalCommittedBytes < info.TotalAvailableMemoryBytes && info.MemoryLoadBytes >= 0);
    }

    static void BeforeAny()
    {
        GCMemoryInfo info = GC.GetGCMemoryInfo();
        Console.WriteLine("before any collection");
        Say("index, size and promoted", $"{info.Index} {info.HeapSizeBytes} {info.PromotedBytes}");
        Say("the limit is known", info.TotalAvailableMemoryBytes > 0 && info.HighMemoryLoadThresholdBytes > 0);
    }

    static void Kinds()
    {
        long full = Begin("each kind keeps its last").Index;
        void SayIndexes(string after) => Say($"after {after}, the ages of Any, Ephemeral and FullBlocking", string.Join(' ',
            new[] { GCKind.Any, GCKind.Ephemeral, GCKind.FullBlocking }.Select(kind => GC.CollectionCount(0) - GC.GetGCMemoryInfo(kind).Index)));

        Say("the index counts collections", full == GC.CollectionCount(0));
        Say("kinds that have not happened", $"{GC.GetGCMemoryInfo(GCKind.Ephemeral).Index} {GC.GetGCMemoryInfo(GCKind.Background).Index}");
        foreach (int generation in new[] { 0, 1, 2 })
        {
            GC.Collect(generation);
            SayIndexes($"Collect({generation})");
        }

        GCMemoryInfo before = GC.GetGCMemoryInfo();
        sink = new byte[200 * Kilobyte];
        GCMemoryInfo after = GC.GetGCMemoryInfo();
        Say("allocating changes nothing", (before.Index, before.HeapSizeBytes) == (after.Index, after.HeapSizeBytes));
    }

    static void Ephemeral()
    {
        Begin("ephemeral");
        Keep(200, 2 * Kilobyte);
        DropEverySecond();
        GC.Collect(0, GCCollectionMode.Forced, blocking: true, compacting: true);
        GCMemoryInfo info = GC.GetGCMemoryInfo(GCKind.Ephemeral);
        Describe(info);
        Say("all was in generation 0", info.GenerationInfo[0].SizeBeforeBytes >= 400 * Kilobyte);
        Say("half was promoted", IsAbout(info.PromotedBytes, 200 * Kilobyte));
        Say("it is in generation 1", IsAbout(InUse(info.GenerationInfo[1]), 200 * Kilobyte));
        Say("generation 0 is empty", IsAbout(InUse(info.GenerationInfo[0]), 0));

        long old = InUse(info.GenerationInfo[2]);
        GC.Collect(1, GCCollectionMode.Forced, blocking: true, compacting: true);
        info = GC.GetGCMemoryInfo(GCKind.Ephemeral);
        Say("the next is of generation", info.Generation);
        Say("which promotes it again", IsAbout(info.PromotedBytes, 200 * Kilobyte));
        Say("to generation 2", IsAbout(InUse(info.GenerationInfo[2]) - old, 200 * Kilobyte));
    }

    static void FullBlocking()
    {
        GCMemoryInfo empty = Begin("full and blocking");
        Keep(4096, 2 * Kilobyte);
        Compact();
        GCMemoryInfo full = Compact();
        Describe(full);
        Say("compacted", full.Compacted);
        Say("all that lives counts as promoted", IsAbout(full.PromotedBytes - empty.PromotedBytes, 8 * Megabyte));
        DropEverySecond();
        GCMemoryInfo half = Compact();
        long basis = empty.GenerationInfo[2].SizeAfterBytes;
        Say("generation 2 before", IsAbout(half.GenerationInfo[2].SizeBeforeBytes - basis, 8 * Megabyte));
        Say("and after", IsAbout(half.GenerationInfo[2].SizeAfterBytes - basis, 4 * Megabyte));
        Say("it has few gaps", half.GenerationInfo[2].FragmentationAfterBytes < 256 * Kilobyte);
    }

    static void Background()
    {
        Begin("background");
        Keep(4096, 2 * Kilobyte);

        // The runtime may choose to block, as .NET does the first time.
        long full = 0;
        for (int tries = 0; tries < 5 && Last(GCKind.FullBlocking) != full; tries++)
        {
            full = Compact().Index;
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
            while (Math.Max(Last(GCKind.Background), Last(GCKind.FullBlocking)) <= full) Thread.Sleep(1);
        }
        GCMemoryInfo info = GC.GetGCMemoryInfo(GCKind.Background);
        Describe(info);
        Say("compacted", info.Compacted);
        Say("it found what lives", info.PromotedBytes >= 8 * Megabyte);
        Say("it is not the last blocking one", Last(GCKind.FullBlocking) == full);
    }

    static void OtherHeap(string title, int heap, int other, int bytes)
    {
        GCMemoryInfo empty = Begin(title);
        int count = 4 * Megabyte / bytes;
        Keep(count, bytes, pinned: heap == Pinned);
        GC.Collect();
        GCMemoryInfo full = GC.GetGCMemoryInfo();
        Say("it holds them", IsAbout(InUse(full.GenerationInfo[heap]) - InUse(empty.GenerationInfo[heap]), 4 * Megabyte));
        Say("the other does not", IsAbout(InUse(full.GenerationInfo[other]) - InUse(empty.GenerationInfo[other]), 0));
        DropEverySecond();
        GC.Collect();
        GCGenerationInfo half = GC.GetGCMemoryInfo().GenerationInfo[heap];
        Say("its size before is its last size after", IsAbout(half.SizeBeforeBytes, full.GenerationInfo[heap].SizeAfterBytes));
        Say("half is in use", IsAbout(InUse(half) - InUse(empty.GenerationInfo[heap]), 2 * Megabyte));
        Say("the dead leave gaps", half.FragmentationAfterBytes >= Megabyte);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon(int count)
    {
        for (int i = 0; i < count; i++) sink = new Mortal();
        sink = null;
    }

    static void Counts()
    {
        long pinned = Begin("counts").PinnedObjectsCount;
        GCHandle[] pins = [.. Enumerable.Range(0, 25).Select(_ => GCHandle.Alloc(new byte[16], GCHandleType.Pinned))];
        Say("more pinned objects", Compact().PinnedObjectsCount - pinned);
        foreach (GCHandle pin in pins) pin.Free();
        Say("and once they are freed", Compact().PinnedObjectsCount - pinned);

        // The finalizer thread may have taken the first.
        Abandon(30);
        Say("objects await their finalizers", Compact().FinalizationPendingCount >= 29);
        Mortal.MayEnd.Set();
        GC.WaitForPendingFinalizers();
        Say("and then no longer", Compact().FinalizationPendingCount < 10);
    }

    static void Main()
    {
        BeforeAny();
        Kinds();
        Ephemeral();
        FullBlocking();
        OtherHeap("large objects", Large, Pinned, 128 * Kilobyte);
        OtherHeap("the pinned heap", Pinned, Large, 16 * Kilobyte);
        Counts();
        Background();
        try { GC.GetGCMemoryInfo((GCKind)4); }
        catch (ArgumentException e) { Console.WriteLine($"{e.GetType().Name} {e.ParamName}"); }
    }
}
