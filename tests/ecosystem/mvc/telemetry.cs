// What OpenTelemetry's runtime instrumentation reports, held against what the program knows that it has done.
using OpenTelemetry;
using OpenTelemetry.Metrics;

sealed class Telemetry : BaseExporter<Metric>
{
    const int Large = 30_000_000;
    readonly SortedDictionary<string, double> values = new(StringComparer.Ordinal);

    public override ExportResult Export(in Batch<Metric> batch)
    {
        foreach (Metric metric in batch)
        {
            foreach (MetricPoint point in metric.GetMetricPoints())
            {
                string name = metric.Name;
                foreach (KeyValuePair<string, object> tag in point.Tags) name += $" {tag.Value}";
                values[name] = metric.MetricType.IsLong() ? point.GetSumLong() : point.GetSumDouble();
            }
        }
        return ExportResult.Success;
    }

    public static async Task Report(Func<Task> request)
    {
        var exporter = new Telemetry();
        using MeterProvider provider = Sdk.CreateMeterProviderBuilder()
            .AddRuntimeInstrumentation().AddReader(new BaseExportingMetricReader(exporter)).Build();
        await request();
        for (int i = 0; i < 7; i++)
        {
            try { throw new RankException(); }
            catch (RankException) { }
        }
        var large = new byte[Large];
        long contentions = Monitor.LockContentionCount;
        var waiter = new Thread(() => { lock (large) { } });
        lock (large)
        {
            waiter.Start();
            while (waiter.ThreadState != ThreadState.WaitSleepJoin) Thread.Sleep(1);
        }
        waiter.Join();
        GC.Collect();
        int assemblies = AppDomain.CurrentDomain.GetAssemblies().Length;
        provider.ForceFlush();
        GC.KeepAlive(large);

        foreach ((string name, double value) in exporter.values)
        {
            // Which other exceptions the libraries throw and catch is their affair.
            if (name.StartsWith("dotnet.exceptions") && !name.EndsWith(nameof(RankException))) continue;
            bool isTrue = name.Split("dotnet.")[1] switch
            {
                "exceptions RankException" => value == 7,
                "assembly.count" => value >= assemblies && value <= AppDomain.CurrentDomain.GetAssemblies().Length,
                "gc.collections gen2" => value >= 1 && value <= GC.CollectionCount(2),
                "gc.last_collection.heap.size loh" => value is >= Large and < 2 * Large,
                "gc.heap.total_allocated" or "gc.last_collection.memory.committed_size" => value >= Large,
                "monitor.lock_contentions" => value > contentions,
                "process.cpu.count" => value == Environment.ProcessorCount,
                "gc.pause.time" or "jit.compilation.time" or "jit.compiled_il.size" or "jit.compiled_methods" => value > 0,
                "thread_pool.thread.count" or "thread_pool.work_item.count" or "process.memory.working_set" => value > 0,
                _ => value >= 0,
            };
            Console.WriteLine($"{name}: {(isTrue ? "as it should be" : value)}");
        }
    }
}
