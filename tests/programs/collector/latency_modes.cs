// Which collections each GCLatencyMode allows.
// heap stress: 0
using System;
using System.Runtime;

static class Program
{
    static readonly object[] kept = new object[4096];

    // About 20 MB live at a time, and 170 MB in all. The large objects are old from the start.
    static void Churn()
    {
        for (int i = 0; i < 8 * kept.Length; i++) kept[i % kept.Length] = new byte[i % 32 == 0 ? 100_000 : 2000];
    }

    static long Last(GCKind kind) => GC.GetGCMemoryInfo(kind).Index;

    static void Run(GCLatencyMode mode, string claim, Func<long> mustNotChange)
    {
        GCSettings.LatencyMode = mode;
        GC.Collect();
        long before = mustNotChange();
        Churn();
        Console.WriteLine($"{GCSettings.LatencyMode}: {claim} {mustNotChange() == before}");

        int count = GC.CollectionCount(2);
        GC.Collect();
        Console.WriteLine($"  GC.Collect() still collects: {GC.CollectionCount(2) > count}, and leaves {GCSettings.LatencyMode}");
    }

    static void Main()
    {
        Console.WriteLine($"at first: {GCSettings.LatencyMode}");
        Run(GCLatencyMode.Batch, "no background collection", () => Last(GCKind.Background));
        long blocking = Last(GCKind.FullBlocking);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        Console.WriteLine($"  even one that need not block does: {Last(GCKind.FullBlocking) > blocking}");

        Run(GCLatencyMode.LowLatency, "no collection of generation 2", () => GC.CollectionCount(2));

        // .NET's first background collection may turn into a blocking one.
        GCSettings.LatencyMode = GCLatencyMode.Interactive;
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        Run(GCLatencyMode.SustainedLowLatency, "no full blocking collection", () => Last(GCKind.FullBlocking));

        GCSettings.LatencyMode = GCLatencyMode.Interactive;
        int count = GC.CollectionCount(2);
        while (GC.CollectionCount(2) == count) Churn();
        Console.WriteLine($"{GCSettings.LatencyMode}: generation 2 is collected again");

        foreach (var mode in new[] { GCLatencyMode.NoGCRegion, (GCLatencyMode)(-1) })
        {
            try { GCSettings.LatencyMode = mode; }
            catch (ArgumentException e) { Console.WriteLine($"{mode}: {e.GetType().Name} {e.ParamName}"); }
        }
    }
}
