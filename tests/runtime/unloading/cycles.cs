// Loads, runs and unloads a plug-in, or compiles and runs an expression, as many times as it is told. Prints how many
// megabytes more the process needed at most in the second half than in the first.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq.Expressions;
using System.Runtime.Loader;

public class Plugin : IComparable<int>
{
    static readonly List<Plugin> all = new();
    [ThreadStatic] static int calls;

    public Plugin() => all.Add(this);

    public int CompareTo(int other) => other + all.Count + ++calls;
}

static class Program
{
    static readonly byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);

    static void RunPlugin(int round)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var plugin = (IComparable<int>)context.LoadFromStream(new MemoryStream(image)).CreateInstance("Plugin");
        for (int i = 1; i < 500; i++) Require(plugin.CompareTo(round) == round + 1 + i);
        context.Unload();
    }

    static void RunExpression(int round)
    {
        ParameterExpression x = Expression.Parameter(typeof(int));
        Expression length = Expression.Property(Expression.Constant(new string('.', 1000) + round), "Length");
        Func<int, int> add = Expression.Lambda<Func<int, int>>(Expression.Add(x, length), x).Compile();
        Require(add(round) == round + 1000 + round.ToString().Length);
    }

    static void Require(bool holds)
    {
        if (!holds) throw new InvalidOperationException("wrong result");
    }

    static long PeakOf(Action<int> run, int first, int count)
    {
        long peak = 0;
        for (int round = first; round < first + count; round++)
        {
            run(round);
            if (round % 50 == 0) peak = Math.Max(peak, Environment.WorkingSet);
        }
        return peak;
    }

    static void Main(string[] args)
    {
        Action<int> run = args[0] == "plugins" ? RunPlugin : RunExpression;
        int half = int.Parse(args[1]) / 2;
        long early = PeakOf(run, 0, half);
        Console.WriteLine((PeakOf(run, half, half) - early) >> 20);
    }
}
