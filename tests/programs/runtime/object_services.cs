// The small services under CoreLib: arrays with bounds, cloning, interning, the environment and the GC's counters.
using System;
using System.Runtime.CompilerServices;

struct Seeded { public int Value; public Seeded() => Value = 7; }

static class Program
{
    static void Attempt(string name, Func<object> action)
    {
        try { Console.WriteLine($"{name}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{name}: {e.GetType().Name}"); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string LateLiteral() => "zzzzz";

    static void Main()
    {
        Array grid = Array.CreateInstance(typeof(string), [2, 3], [-1, 10]);
        grid.SetValue("corner", 0, 12);
        var copy = (Array)grid.Clone();
        Console.WriteLine($"{copy.GetLowerBound(0)} {copy.GetUpperBound(1)} {copy.GetValue(0, 12)}");
        Attempt("from one", () => Array.CreateInstance(typeof(int), [2], [1]).GetType());
        Attempt("from zero", () => Array.CreateInstance(typeof(int), [2], [0]).GetType());
        Attempt("past the last index", () => Array.CreateInstance(typeof(int), [2], [int.MaxValue]));
        Attempt("void", () => Array.CreateInstance(typeof(void), 1));
        Attempt("span", () => Array.CreateInstance(typeof(Span<int>), 1));
        Attempt("rank 33", () => Array.CreateInstance(typeof(int), new int[33]));
        var seeds = new Seeded[2];
        seeds.Initialize();
        Console.WriteLine(seeds[1].Value);

        object[] shifted = ["a", "b", "c", "d", "e", "f"];
        Array.Copy(shifted, 0, shifted, 1, 5);
        Array.Copy(shifted, 3, shifted, 2, 3);
        Console.WriteLine(string.Concat(shifted));

        string made = new('y', 9);
        Console.WriteLine($"{string.IsInterned(made) == null} {ReferenceEquals(string.Intern(made), made)}");
        string early = string.Intern(new string('z', 5));
        GC.Collect();
        Console.WriteLine($"{ReferenceEquals(string.Intern(new string('y', 9)), made)} {ReferenceEquals(early, LateLiteral())}");

        Environment.SetEnvironmentVariable("HUNCH_TEST", new string('é', 300));
        Console.WriteLine($"{Environment.GetEnvironmentVariable("HUNCH_TEST").Length} {Environment.GetEnvironmentVariables().Contains("HUNCH_TEST")}");
        Environment.SetEnvironmentVariable("HUNCH_TEST", "");
        Console.WriteLine($"[{Environment.GetEnvironmentVariable("HUNCH_TEST") ?? "unset"}] [{Environment.GetEnvironmentVariable("HUNCH_TES") ?? "unset"}]");
        Environment.SetEnvironmentVariable("HUNCH_TEST", null);
        Console.WriteLine(Environment.GetEnvironmentVariable("HUNCH_TEST") ?? "unset");

        long before = GC.GetAllocatedBytesForCurrentThread();
        GC.KeepAlive(new byte[1000]);
        Console.WriteLine(GC.GetAllocatedBytesForCurrentThread() - before);
        int collections = GC.CollectionCount(2);
        var large = new byte[10_000_000];
        Console.WriteLine($"{GC.GetGeneration(large)} {GC.GetTotalMemory(true) > large.Length} {GC.CollectionCount(2) > collections}");
        Console.WriteLine($"{GC.GetGCMemoryInfo().TotalAvailableMemoryBytes > large.Length} {GC.GetTotalAllocatedBytes(true) > large.Length}");
        GC.KeepAlive(large);
    }
}
