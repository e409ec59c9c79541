// Runs BenchmarkDotNet with the given arguments. Its log goes to stderr, and what does not depend on speed to stdout.
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

TextWriter results = Console.Out;
Console.SetOut(Console.Error);
Environment.SetEnvironmentVariable(Calls.HostVariable, Path.GetFileName(Environment.ProcessPath));
var summary = BenchmarkRunner.Run<Calls>(args: args);
foreach (var report in summary.Reports)
{
    results.WriteLine($"{report.BenchmarkCase.Descriptor.WorkloadMethod.Name} {report.BenchmarkCase.Parameters.DisplayInfo}: " +
                      $"{report.ResultStatistics?.N} measurements, " +
                      $"{report.GcStats.GetBytesAllocatedPerOperation(report.BenchmarkCase) / 1000} kB allocated");
}
return summary.Reports.Length > 0 && summary.Reports.All(report => report.Success) ? 0 : 1;

[MemoryDiagnoser]
public class Calls
{
    public const string HostVariable = "BENCHMARK_HOST";

    readonly Func<int, int> identity = Identity;

    [Params(1100)]
    public int Count { get; set; }

    static T Identity<T>(T value) => value;

    [GlobalSetup]
    public void CheckThatTheHostsRuntimeIsMeasured()
    {
        if (Path.GetFileName(Environment.ProcessPath) != Environment.GetEnvironmentVariable(HostVariable))
            throw new InvalidOperationException($"the benchmark runs on {Environment.ProcessPath}");
    }

    [Benchmark(Baseline = true)]
    public int Sum()
    {
        int sum = 0;
        for (int i = 0; i < Count; i++) sum += identity(i);
        return sum;
    }

    [Benchmark]
    public int[] Allocate() => new int[Count];
}
