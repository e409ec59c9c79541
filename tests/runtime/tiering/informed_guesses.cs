// Guesses that need more than one call site's own histogram.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

interface IStage { int Process(int x); }
class Loading : IStage { public int Process(int x) => x + 1; }
class Serving : IStage { public int Process(int x) => x + 2; }

static class Sites
{
    static int Apply(Func<int, int> f) => f(1);
    static int Double(int n) => 2 * n;
    static int Triple(int n) => 3 * n;

    [MethodImpl(NoInlining)] static int FirstCaller(Func<int, int> f) => Apply(f);
    [MethodImpl(NoInlining)] static int SecondCaller(Func<int, int> f) => Apply(f);
    [MethodImpl(NoInlining)] static int PassingCast(object o) => o is IStage ? 1 : 0;
    [MethodImpl(NoInlining)] static int FailingCast(object o) => o is IStage ? 1 : 0;
    [MethodImpl(NoInlining)] static int ChangesPhase(IStage stage) => stage.Process(0);
    [MethodImpl(NoInlining)] static int Steady(IStage stage) => stage.Process(0);

    [MethodImpl(NoInlining)]
    static int Repeat(Func<int, int> f, int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += f(i);
        return sum;
    }

    [MethodImpl(NoOptimization)]
    static void Main()
    {
        IStage loading = new Loading(), serving = new Serving();
        int sum = 0;
        Action<int> both = n => sum += n;
        both += n => sum += 2 * n;
        for (int i = 0; i < 10_000; i++)
        {
            sum += FirstCaller(Double) + SecondCaller(Triple) + Steady(loading) + ChangesPhase(i < 100 ? loading : serving);
            sum += PassingCast(i < 100 ? loading : i % 2 == 0 ? null : "text") + FailingCast(i < 100 ? "text" : serving);
            both(1);
            Repeat(Double, 50);
        }
        Console.WriteLine(sum);
    }
}
