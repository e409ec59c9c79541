// The first argument picks what runs. Each case is trained without a second argument, which changes its behaviour.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

interface IAnimal { int Legs(); }
sealed class Dog : IAnimal { public int Legs() => 4; }
sealed class Hen : IAnimal { public int Legs() => 2; }
sealed class Pair(int first, int second) { public void Swap() => (first, second) = (second + 1, first); public int Sum() => first + second; }

static class Limits
{
    public static readonly int Most = Announce();

    static Limits() { }

    public static ReadOnlySpan<byte> Data => [1, 2, 3, 4, 5];

    static int Announce()
    {
        Console.Write("limits ");
        return Environment.GetCommandLineArgs().Length * 100;
    }
}

static class Program
{
    static Pair kept;
    static string label;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Count(IAnimal animal) => animal.Legs();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Escape(int i, bool keeps)
    {
        var pair = new Pair(i, 1);
        if (keeps) (kept, label) = (pair, "kept late");
        pair.Swap();
        return pair.Sum();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Limit(int i) => i < 1000 ? 0 : Limits.Most;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe Vector128<long> Addresses() =>
        Vector128.Create((long)(delegate*<int, int>)&Limit) + Vector128.Create((long)(delegate*<int, int>)&Limit, 0);

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static unsafe void Main(string[] args)
    {
        bool differs = args.Length > 1;
        long total = 0;
        switch (args[0])
        {
            case "guess":
                IAnimal animal = differs ? new Hen() : new Dog();
                for (int i = 0; i < (differs ? 100_000 : 2000); i++) total += Count(animal);
                break;
            case "exit":
                if (args is [_, "interned"]) string.Intern(string.Concat("kept ", "lat".AsSpan(), "e"));
                for (int i = 0; i < 2000; i++) total += Escape(i, differs && i == 1500);
                Console.Write($"{kept?.Sum()} {label} {label is null || ReferenceEquals(label, string.IsInterned(label))} ");
                break;
            case "vector":
                for (int i = 0; i < 2000; i++) total += Addresses().GetElement(0) / (long)(delegate*<int, int>)&Limit;
                total += Addresses().GetElement(0) - 2 * (long)(delegate*<int, int>)&Limit;
                break;
            case "static":
                for (int i = 0; i < 2000; i++)
                {
                    if (i == 1000) Console.Write("halfway ");
                    total += Limit(i);
                }
                break;
        }
        Console.WriteLine(total);
    }
}
