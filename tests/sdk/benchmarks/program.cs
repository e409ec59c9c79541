using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromAssembly(typeof(Calls).Assembly).Run(args);

public class Calls
{
    readonly Func<int, int> identity = value => value;

    [Benchmark]
    public int Sum()
    {
        int sum = 0;
        for (int i = 0; i < 1000; i++) sum += identity(i);
        return sum;
    }
}
