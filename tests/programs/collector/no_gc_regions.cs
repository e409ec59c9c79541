// How a no-GC region starts, and each way in which it ends.
using System;
using System.Runtime;

static class Program
{
    const int Megabyte = 1 << 20;

    static object sink;

    static void Allocate(int megabytes, int each = 1000)
    {
        for (long done = 0; done < megabytes * Megabyte; done += each + 24) sink = new byte[each];
    }

    static void Try(string title, Action action)
    {
        string outcome = "done";
        try { action(); }
        catch (ArgumentException e) { outcome = $"{e.GetType().Name} {e.ParamName}"; }
        catch (InvalidOperationException e) { outcome = e.Message; }
        Console.WriteLine($"{title}: {outcome}");
    }

    static void Region(string title, Func<bool> start, Action inside)
    {
        bool started = start();
        GCLatencyMode first = GCSettings.LatencyMode;
        int count = GC.CollectionCount(0);
        inside();
        Console.WriteLine($"{title}: started {started} in {first}, collected {GC.CollectionCount(0) > count}, now {GCSettings.LatencyMode}");
        Try("  ending it", GC.EndNoGCRegion);
        Console.WriteLine($"  then {GCSettings.LatencyMode}");
    }

    static void AllocateUntilCollected(int each)
    {
        for (int count = GC.CollectionCount(0); GC.CollectionCount(0) == count;) sink = new byte[each];
    }

    static void Main()
    {
        Try("ending none", GC.EndNoGCRegion);
        Region("small objects", () => GC.TryStartNoGCRegion(24 * Megabyte), () => Allocate(20));
        Region("large objects", () => GC.TryStartNoGCRegion(24 * Megabyte), () => Allocate(20, Megabyte));
        Region("a budget for each", () => GC.TryStartNoGCRegion(24 * Megabyte, 16 * Megabyte), () =>
        {
            Allocate(6);
            Allocate(12, Megabyte);
        });
        Region("no full collection first", () => GC.TryStartNoGCRegion(Megabyte, disallowFullBlockingGC: true), () => { });

        Region("induced, full", () => GC.TryStartNoGCRegion(Megabyte), GC.Collect);
        Region("induced, young", () => GC.TryStartNoGCRegion(Megabyte), () => GC.Collect(0));
        Region("over the small budget", () => GC.TryStartNoGCRegion(Megabyte), () => AllocateUntilCollected(1000));
        Region("over the large budget", () => GC.TryStartNoGCRegion(Megabyte), () => AllocateUntilCollected(Megabyte));

        // It is not documented whether the first region outlasts this, so a collection ends it.
        GC.TryStartNoGCRegion(Megabyte);
        Try("starting a second", () => GC.TryStartNoGCRegion(Megabyte));
        GC.Collect();

        GCSettings.LatencyMode = GCLatencyMode.Batch;
        Region("from Batch", () => GC.TryStartNoGCRegion(Megabyte), () => Try("changing the mode", () => GCSettings.LatencyMode = GCLatencyMode.Interactive));
        Try("ending it twice", GC.EndNoGCRegion);

        Try("no size", () => GC.TryStartNoGCRegion(0));
        Try("a negative large size", () => GC.TryStartNoGCRegion(Megabyte, -1));
        Try("more large than total", () => GC.TryStartNoGCRegion(Megabyte, 2 * Megabyte));
    }
}
