// Listeners in the process hear the program's own sources, the class library's, meters and activities, by default.
using System;
using System.Buffers;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;
using System.Linq;

[EventSource(Name = "Shop")]
sealed class Shop : EventSource
{
    [Event(1, Level = EventLevel.Informational)]
    public void Sold(string item, int count) => WriteEvent(1, item, count);

    [Event(2, Level = EventLevel.Verbose)]
    public void Browsed() => WriteEvent(2);
}

sealed class Listener : EventListener
{
    public readonly ConcurrentDictionary<string, EventSource> Sources = [];

    protected override void OnEventSourceCreated(EventSource source) => Sources[source.Name] = source;
}

sealed class Observer : IObserver<KeyValuePair<string, object>>
{
    public void OnNext(KeyValuePair<string, object> value) => Console.WriteLine($"observed {value}");
    public void OnCompleted() => Console.WriteLine("completed");
    public void OnError(Exception error) => throw error;
}

static class Program
{
    static void Events()
    {
        using var shop = new Shop();
        shop.Sold("unheard", 0);
        using var listener = new Listener();
        foreach (string name in new[] { "Shop", "System.Runtime", "Microsoft-Windows-DotNETRuntime", "System.Diagnostics.Metrics" })
            Console.WriteLine($"{name}: {listener.Sources[name].ConstructionException?.Message ?? "ready"}");

        // Formatting text would rent an array, and so raise another event.
        int thread = Environment.CurrentManagedThreadId;
        var heard = new List<EventWrittenEventArgs>();
        listener.EventWritten += (_, written) =>
        {
            if (Environment.CurrentManagedThreadId == thread) heard.Add(written);
        };
        listener.EnableEvents(shop, EventLevel.Informational);
        shop.Sold("tea", 3);
        shop.Browsed();
        shop.Write("Described", new EventSourceOptions { Level = EventLevel.Warning }, new { Price = 2.5, Open = true });
        listener.DisableEvents(shop);
        shop.Sold("unheard", 0);

        var pool = ArrayPool<long>.Create();
        pool.Return(pool.Rent(100));
        EventSource pools = listener.Sources["System.Buffers.ArrayPoolEventSource"];
        listener.EnableEvents(pools, EventLevel.Verbose);
        pool.Rent(100);
        listener.DisableEvents(pools);
        foreach (EventWrittenEventArgs written in heard)
            Console.WriteLine($"heard {written.EventName} {written.PayloadNames[1]} {written.Payload[1]}");

        using var second = new Listener();
        Console.WriteLine(EventSource.GetSources().Count(source => source.Name.EndsWith("Metrics")));
    }

    static void Meters()
    {
        using var meter = new Meter("Shop");
        using var listener = new MeterListener();
        var runtimeInstruments = new List<string>();
        listener.InstrumentPublished = (instrument, _) =>
        {
            if (instrument.Meter == meter) listener.EnableMeasurementEvents(instrument);
            else runtimeInstruments.Add(instrument.Name);
        };
        listener.SetMeasurementEventCallback<int>((instrument, value, _, _) => Console.WriteLine($"measured {instrument.Name} {value}"));
        listener.Start();
        meter.CreateCounter<int>("sales").Add(4);
        Console.WriteLine(runtimeInstruments.Contains("dotnet.gc.collections"));
    }

    static void Activities()
    {
        using var diagnostics = new DiagnosticListener("Shop");
        diagnostics.Subscribe(new Observer());
        diagnostics.Write("Opened", 9);

        using var source = new ActivitySource("Shop");
        ActivitySource.AddActivityListener(new ActivityListener
        {
            ShouldListenTo = candidate => candidate == source,
            Sample = (ref _) => ActivitySamplingResult.AllData,
            ActivityStopped = activity => Console.WriteLine($"stopped {activity.OperationName}"),
        });
        source.StartActivity("Checkout").Dispose();
    }

    static void Main()
    {
        Events();
        Meters();
        Activities();
    }
}
