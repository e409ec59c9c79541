// A program whose every answer to a diagnostic tool is known. It says when it is ready, and waits for a line. Then it
// waits until it is being traced and counted, does its work, and ends.
using System;
using System.Collections.Generic;
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

[EventSource(Name = "Shop")]
sealed class Shop : EventSource
{
    public static readonly Shop Log = new();
    public volatile string Aisle;

    [Event(1, Level = EventLevel.Informational)] public void Sold(string item, int count) => WriteEvent(1, item, count);
    [Event(2, Level = EventLevel.Verbose)] public void Dusted(int shelf) => WriteEvent(2, shelf);
    [Event(3, Level = EventLevel.Informational)] public void Stocked(string text) => WriteEvent(3, text);

    protected override void OnEventCommand(EventCommandEventArgs command)
    {
        if (command.Arguments.TryGetValue("aisle", out string aisle)) Aisle = aisle;
    }
}

sealed class Parcel { public long Weight; }

abstract class Shape { public abstract long Corners(); }
sealed class Square : Shape { public override long Corners() => 4; }
sealed class Triangle : Shape { public override long Corners() => 3; }

static class Watched
{
    static readonly List<Parcel> Warehouse = [];
    static readonly object Door = new();
    static int readings, polls;

    static void Main(string[] arguments)
    {
        if (arguments is ["flood"]) { Flood(); return; }

        for (int i = 0; i < 54321; i++) Warehouse.Add(new Parcel { Weight = i });
        using var meter = new Meter("Shop.Stock");
        meter.CreateObservableGauge("shop.parcels", () => { Interlocked.Increment(ref readings); return Warehouse.Count; });
        using var till = new EventSource("Till");
        using var takings = new PollingCounter("takings", till, () => { Interlocked.Increment(ref polls); return 987; }) { DisplayName = "Takings" };
        Shop.Log.IsEnabled();
        var square = new Square();
        CountCorners(new Triangle(), 1);
        for (int i = 0; i < 100; i++) CountCorners(square, 100);

        var blocked = new Thread(WaitAtTheDoor);
        lock (Door)
        {
            blocked.Start();
            while (blocked.ThreadState != ThreadState.WaitSleepJoin) Thread.Sleep(1);
            Console.WriteLine("ready");
            Console.ReadLine();
        }
        blocked.Join();

        // A further reading shows that those before it have been published, the runtime's own too.
        while (Shop.Log.Aisle == null || Volatile.Read(ref readings) == 0) Thread.Sleep(10);
        for (int first = Volatile.Read(ref polls); Volatile.Read(ref polls) < first + 2 || readings < 2;) Thread.Sleep(10);
        Sell();
        Fail();
        Burn();
        for (int i = 0; i < 100; i++) CountCorners(new Triangle(), 10000);
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitAtTheDoor() { lock (Door) { } }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Sell()
    {
        Shop.Log.Sold($"tea from {Shop.Log.Aisle}", 12);
        Shop.Log.Dusted(3);
        Shop.Log.Write("Priced", new EventSourceOptions { Level = EventLevel.Warning }, new { Pence = 250, Open = true });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail()
    {
        try { throw new FormatException("no such price"); }
        catch (FormatException) { }
    }

    // Nearly all of its time is in a method that is inlined, and has no safepoint.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Burn()
    {
        ulong state = 1;
        for (int i = 0; i < 60_000_000; i++) state = Stir(state);
        return state;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Stir(ulong state)
    {
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
        state = (state ^ state >> 27) * 0x94D049BB133111EB;
        state = (state ^ state >> 31) * 0xD6E8FEB86659FD93;
        return (state ^ state >> 32) * 0x9E3779B97F4A7C15;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long CountCorners(Shape shape, int count)
    {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += CornersOf(shape);
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long CornersOf(Shape shape) => shape.Corners() + 1;

    // Far more than a buffer of one megabyte holds, once it has been given a line.
    static void Flood()
    {
        Shop.Log.IsEnabled();
        Console.WriteLine("ready");
        Console.ReadLine();
        string text = new('x', 4000);
        for (int i = 0; i < 2000; i++) Shop.Log.Stocked(text);
        Console.WriteLine("flooded");
        Console.ReadLine();
    }
}
