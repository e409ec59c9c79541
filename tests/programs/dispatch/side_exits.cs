// Each method runs one way until it is hot, and then another way, with work half done.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;

class Tally
{
    public int Count;
    public string Note = "none";
    public Tally Inner;
}

interface IStep
{
    void Apply(Tally tally);
    void Shift(ref Pair pair);
}

struct Pair
{
    public long Number;
    public string Text;
}

class Usual : IStep
{
    public void Apply(Tally tally) => tally.Count += 2;
    public void Shift(ref Pair pair) => pair.Number++;
}

class Keeper : IStep
{
    public Tally Kept;

    public void Apply(Tally tally)
    {
        Kept = tally;
        tally.Note = "kept " + tally.Count;
        GC.Collect();
    }

    public void Shift(ref Pair pair)
    {
        GC.Collect();
        pair.Text += pair.Number;
    }
}

class Thrower : IStep
{
    public void Apply(Tally tally) => throw new InvalidOperationException("at " + tally.Count);
    public void Shift(ref Pair pair) => throw new InvalidOperationException("at " + pair.Number);
}

class Tracer : IStep
{
    public void Apply(Tally tally) =>
        tally.Note = "frames " + Array.FindAll(new StackTrace().GetFrames(), f => f.GetMethod().Name == "Nested").Length;

    public void Shift(ref Pair pair) { }
}

record struct Wide(long A, long B, long C, double D, string E, string F);

static class Program
{
    static int finallys;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static (int, string) Nested(IStep step, int seed)
    {
        var outer = new Tally { Count = seed, Inner = new Tally { Count = seed + 1 } };
        step.Apply(outer.Inner);
        step.Apply(outer);
        return (outer.Count * 1000 + outer.Inner.Count, outer.Inner.Note);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Wide InLoops(IStep usual, IStep other, int when, double scale)
    {
        var pair = new Pair { Text = "p" };
        double sum = 0;
        int total = 0;
        for (int i = 0; i < 3; i++)
        {
            for (int j = 0; j < 4; j++)
            {
                var tally = new Tally { Count = i * j };
                IStep step = i * 4 + j == when ? other : usual;
                step.Shift(ref pair);
                step.Apply(tally);
                total += tally.Count;
                sum += scale * total;
            }
        }
        return new Wide(pair.Number, total, when, sum, pair.Text, "end");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Protected(IStep step, int seed)
    {
        var tally = new Tally { Count = seed };
        int stage = 1;
        try
        {
            try
            {
                stage = 2;
                step.Apply(tally);
                stage = 3;
            }
            finally
            {
                finallys++;
            }
        }
        catch (InvalidOperationException)
        {
            stage += 10;
        }
        return stage * 1000 + tally.Count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe int Pinned(IStep step, int[] numbers)
    {
        int* scratch = stackalloc int[2];
        var tally = new Tally();
        fixed (int* first = numbers)
        {
            scratch[1] = first[0];
            step.Apply(tally);
            first[1] = scratch[1] + tally.Count;
        }
        return numbers[1];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Branch(List<Func<int>> saved, int x)
    {
        int calls = 0;
        Func<int> next = () => x + calls++;
        if (x < 0)
            saved.Add(next);
        return next() + next();
    }

    static void Main()
    {
        IStep usual = new Usual();
        var saved = new List<Func<int>>();
        long checksum = 0;
        for (int i = 0; i < 300; i++)
        {
            checksum += Nested(usual, i).Item1 + InLoops(usual, usual, i % 12, 0.5).B + Protected(usual, i);
            checksum += Pinned(usual, [i, 0]) + Branch(saved, i);
        }
        Console.WriteLine(checksum);

        // The first rounds take exits, and the later ones run the code that replaces them.
        for (int round = 0; round < 12; round++)
        {
            var keeper = new Keeper();
            Console.WriteLine($"{Nested(keeper, round)} {keeper.Kept.Inner.Note} {Nested(new Tracer(), round)}");
            Console.WriteLine($"{InLoops(usual, keeper, round, 0.25)} {keeper.Kept.Count}");
            Console.WriteLine($"{Protected(new Thrower(), round)} {Protected(usual, round)} {finallys}");
            Console.WriteLine($"{Pinned(keeper, [round, 0])} {Branch(saved, -1 - round)} {saved[round]()}");
        }
    }
}
