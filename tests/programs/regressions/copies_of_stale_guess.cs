// The inner loop is flattened, so its guess has copies, which go stale together. Each must leave by an exit of its own.
using System;
using System.Runtime.CompilerServices;

abstract class Step { public abstract int From(int x); }
sealed class Up : Step { public override int From(int x) => x + 1; }
sealed class Twice : Step { public override int From(int x) => 2 * x; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Walk(Step[] steps, int rounds)
    {
        int x = 0;
        for (int round = 0; round < rounds; round++)
        {
            for (int i = 0; i < 3; i++) x = steps[i].From(x) + round;
        }
        return x;
    }

    static void Main()
    {
        Step up = new Up(), twice = new Twice();
        int sum = 0;
        for (int call = 0; call < 600; call++) sum += Walk([up, up, up], 40);
        Console.WriteLine(sum);
        Console.WriteLine(Walk([twice, up, up], 100_000));
        Console.WriteLine(Walk([up, twice, up], 100_000));
        Console.WriteLine(Walk([up, up, twice], 100_000));
    }
}
