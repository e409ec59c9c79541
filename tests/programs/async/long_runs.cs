// dotnet: 11
// Methods that change tier while they run or are suspended, guesses that fail in inlined async methods, and deep chains.
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

record struct Totals(long Sum, string Text, double Mean);

interface ILayer
{
    ValueTask<long> Handle(int i);
}

sealed class Last : ILayer
{
    public static int WaitsFrom, ThrowsAt;

    public async ValueTask<long> Handle(int i)
    {
        await new Pause(i >= WaitsFrom && i % 5 == 0);
        return i == ThrowsAt ? throw new Boom(i) : i;
    }
}

sealed class Wraps<T>(ILayer next) : ILayer
{
    public ILayer Next = next;

    public async ValueTask<long> Handle(int i)
    {
        var totals = new Totals(i, typeof(T).Name, i * 0.5);
        try { return totals.Sum + await Next.Handle(i) * 3 + totals.Text.Length + (long)totals.Mean; }
        finally { Program.Finished++; }
    }
}

sealed class Stores : ILayer
{
    public async ValueTask<long> Handle(int i) => await Maybe.Later(Program.Flowing.Value = i);
}

static class Program
{
    const int Long = 30_000;
    public static readonly AsyncLocal<int> Flowing = new();
    public static int Finished;

    static async ValueTask<int> Get(int i, bool waits) { await new Pause(waits); return i; }
    static void Add(ref Totals totals, int i) => totals = totals with { Sum = totals.Sum * 3 + i, Mean = totals.Mean + 0.25 };

    // Each instantiation is called once, so its loop is replaced on the stack.
    static async Task<Totals> Spin<Copy>(int waitsFrom, int period)
    {
        var totals = new Totals(1, waitsFrom.ToString(), 0);
        Flowing.Value = period;
        await new Pause(period == 1);
        try
        {
            for (int i = 0; i < Long; i++)
            {
                Add(ref totals, await Get(i, i >= waitsFrom && i % period == 0));
                if (i == Long - 7)
                    Flowing.Value++;
            }
        }
        finally { totals.Sum += Flowing.Value; }
        await Maybe.Pause();
        return totals;
    }

    static async ValueTask<long> Nested<Copy>(bool throws)
    {
        long sum = 0;
        Flowing.Value = 4;
        for (int outer = 0; outer < 4; outer++)
        {
            for (int inner = 0; inner < Long / 3; inner++)
                sum = sum * 5 + inner;
            sum += await Get(outer, outer != 0);
        }
        return throws ? throw new Boom((int)sum) : sum;
    }

    static async Task<long> Guesses(Action<Wraps<string>> change)
    {
        var inner = new Wraps<string>(new Last());
        ILayer layers = new Wraps<int>(inner);
        long sum = 0;
        for (int i = 0; i < Long; i++)
        {
            if (i == Long - 300)
                change(inner);
            try { sum = sum * 7 + await layers.Handle(i) + Flowing.Value; }
            catch (Boom boom) { sum -= boom.Code; }
        }
        return sum + Finished;
    }

    static async Task<long> Sleeper(Task gate, int i)
    {
        var totals = new Totals(i, i.ToString(), i);
        await gate;
        Add(ref totals, await Get(i, false));
        return totals.Sum + totals.Text.Length;
    }

    // Some calls are suspended in every tier that the method goes through, and all resume at the end.
    static long Sleepers()
    {
        var gate = new TaskCompletionSource();
        List<Task<long>> tasks = [];
        for (int i = 0; i < Long; i++)
            tasks.Add(Sleeper(i % 100 == 0 ? gate.Task : Task.CompletedTask, i));
        gate.SetResult();
        long sum = 0;
        foreach (Task<long> task in tasks)
            sum = sum * 3 + Loop.Run(task);
        return sum;
    }

    // With `restarts`, the chain grows far beyond what a stack could hold.
    static async Task<int> Deep(int depth, bool restarts, bool throws)
    {
        await new Pause(depth == 0 || restarts && depth % 500 == 0);
        return depth > 0 ? await Deep(depth - 1, restarts, throws) + 1 : throws ? throw new Boom(0) : 0;
    }

    static async Task<int> Link(Task<int> before) => await before + 1;

    static void Show<T>(string name, Func<Task<T>> start)
    {
        Task<T> task = start();
        Loop.Finish(task);
        Console.WriteLine($"{name}: {(task.IsFaulted ? task.Exception.InnerException.Message : task.Result)} {Flowing.Value}");
    }

    static void Main()
    {
        Show("never waits", () => Spin<byte>(Long, 2));
        Show("always waits", () => Spin<short>(0, 1));
        Show("rarely waits", () => Spin<int>(0, 997));
        Show("waits once hot", async () => await Spin<long>(Long - 1000, 3));
        Show("two at once", async () => { Task<Totals> other = Spin<string>(0, 3); return (await Spin<string>(0, 2), await other); });
        Show("nested", () => Nested<byte>(false).AsTask());
        Show("nested throws", async () => await Nested<int>(true));

        (Last.WaitsFrom, Last.ThrowsAt) = (Long, -1);
        Show("steady", () => Guesses(_ => { }));
        Show("starts to wait", () => Guesses(_ => Last.WaitsFrom = 0));
        (Last.WaitsFrom, Last.ThrowsAt) = (Long, Long - 5);
        Show("throws", () => Guesses(_ => { }));
        Show("changes class", () => Guesses(inner => inner.Next = new Wraps<double>(new Stores())));
        Console.WriteLine("sleepers: " + Sleepers());

        Show("deep", () => Deep(2000, false, false));
        Show("deep throws", () => Deep(200, false, true));
        Show("deeper than a stack", () => Deep(200_000, true, false));
        Show("linked tasks", () =>
        {
            Task<int> task = Maybe.Later(0);
            for (int i = 0; i < 50_000; i++)
                task = Link(task);
            return task;
        });
    }
}
