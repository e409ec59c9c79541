// dotnet: 11
// Where each continuation runs, for every pairing of a caller's and a callee's ConfigureAwait.
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

sealed class Scheduler(bool inlines) : TaskScheduler
{
    public int Queued;

    protected override IEnumerable<Task> GetScheduledTasks() => [];
    protected override bool TryExecuteTaskInline(Task task, bool wasQueued) => inlines && !wasQueued && TryExecuteTask(task);

    protected override void QueueTask(Task task)
    {
        Queued++;
        Loop.Post(() => TryExecuteTask(task));
    }
}

// The first await of each case is the only one that waits, so that no thread races another.
static class Program
{
    static readonly Pump Pump = new("pump"), Other = new("other");
    static readonly Scheduler Queues = new(false), Inlines = new(true);
    static readonly List<string> Places = [];
    static TaskCompletionSource<int> gate;

    static void Note() => Places.Add(SynchronizationContext.Current is Pump pump ? pump.ToString()
        : TaskScheduler.Current is Scheduler ? "scheduler" : Thread.CurrentThread.IsThreadPoolThread ? "pool" : "main");

    static async Task<int> Captures() { await gate.Task; Note(); return 1; }
    static async Task<int> Leaves() { await gate.Task.ConfigureAwait(false); Note(); return 1; }
    static async ValueTask<int> ValueCaptures() { await new ValueTask<int>(gate.Task); Note(); return 1; }
    static async ValueTask ValueLeaves() { await new ValueTask(gate.Task).ConfigureAwait(false); Note(); }
    static Task<int> Forwards() => Leaves();
    static Task<int> Returns() => gate.Task;
    static async Task Middle() { await Leaves(); Note(); }
    static async Task Switches() { SynchronizationContext.SetSynchronizationContext(Other); await gate.Task; Note(); }
    static async Task Clears() { SynchronizationContext.SetSynchronizationContext(null); await gate.Task; Note(); }
    static async Task Yields() { await Task.Yield(); Note(); }
    static bool no = false;

    static readonly (string, Func<Task>)[] Cases =
    [
        ("captures, captures", async () => { await Captures(); Note(); }),
        ("captures, leaves", async () => { await Leaves(); Note(); }),
        ("leaves, captures", async () => { await Captures().ConfigureAwait(false); Note(); }),
        ("leaves, leaves", async () => { await Leaves().ConfigureAwait(false); Note(); }),
        ("true, leaves", async () => { await Leaves().ConfigureAwait(true); Note(); }),
        ("variable, captures", async () => { await Captures().ConfigureAwait(no); Note(); }),
        ("value: leaves, captures", async () => { await ValueCaptures().ConfigureAwait(false); Note(); }),
        ("value: captures, leaves", async () => { await ValueLeaves(); Note(); }),
        ("value: leaves, leaves", async () => { await ValueLeaves().ConfigureAwait(false); Note(); }),
        ("captures, forwards", async () => { await Forwards(); Note(); }),
        ("captures, returns", async () => { await Returns(); Note(); }),
        ("leaves, returns", async () => { await Returns().ConfigureAwait(false); Note(); }),
        ("leaves, captures, leaves", async () => { await Middle().ConfigureAwait(false); Note(); }),
        ("captures, switches", async () => { await Switches(); Note(); }),
        ("captures, clears", async () => { await Clears(); Note(); }),
        ("options: none", async () => { await Captures().ConfigureAwait(ConfigureAwaitOptions.None); Note(); }),
        ("options: captures", async () => { await Leaves().ConfigureAwait(ConfigureAwaitOptions.ContinueOnCapturedContext); Note(); }),
        ("throws", async () => { try { await Throws(); } catch (Boom) { Note(); } }),
        ("options: suppresses", async () =>
        {
            await Throws().ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ContinueOnCapturedContext);
            Note();
        }),
    ];

    static readonly (string, Func<Task>)[] CasesWithoutGate =
    [
        ("yields", async () => { await Yields(); Note(); }),
        ("options: yields", async () => { await Task.CompletedTask.ConfigureAwait(ConfigureAwaitOptions.ForceYielding); Note(); }),
        ("options: yields and captures", async () =>
        {
            await Task.FromResult(1).ConfigureAwait(ConfigureAwaitOptions.ForceYielding | ConfigureAwaitOptions.ContinueOnCapturedContext);
            Note();
        }),
    ];

    static async Task Throws() { await gate.Task.ConfigureAwait(false); Note(); throw new Boom(0); }

    static Task StartOn(TaskScheduler scheduler, Func<Task> start)
    {
        var starter = new Task<Task>(start);
        starter.Start(scheduler);
        return Loop.Run(starter);
    }

    static readonly (string, Func<Func<Task>, Task>)[] Starts =
    [
        ("nowhere", start => start()), ("in a context", Pump.Start), ("on a scheduler", start => StartOn(Queues, start)),
        ("on one that inlines", start => StartOn(Inlines, start)),
    ];

    // `ending` is the context in which the wait ends, and is ignored if there is no wait.
    static string Trace(Func<Task> body, Func<Func<Task>, Task> start, bool waits, Pump ending)
    {
        Places.Clear();
        Pump.Posts = Other.Posts = Queues.Queued = Inlines.Queued = 0;
        gate = new();
        if (!waits)
            gate.SetResult(0);
        Task task = start(body);
        if (ending != null)
            ending.Enter(() => gate.TrySetResult(0));
        else
            gate.TrySetResult(0);
        Loop.Run(task);
        return $"{string.Join(" ", Places)} {Pump.Posts + Other.Posts}/{Queues.Queued + Inlines.Queued}";
    }

    static string Traces(Func<Task> body, Func<Func<Task>, Task> start) =>
        $"{Trace(body, start, false, null)} | {Trace(body, start, true, null)} | {Trace(body, start, true, Pump)}";

    static void Main()
    {
        foreach ((string name, Func<Task> body) in (ReadOnlySpan<(string, Func<Task>)>)[.. Cases, .. CasesWithoutGate])
        {
            foreach ((string place, Func<Func<Task>, Task> start) in Starts)
            {
                string cold = Traces(body, start);
                Console.WriteLine($"{name}, {place}: {cold}");
                for (int round = 0; round < (Array.Exists(Cases, each => each.Item1 == name) ? 150 : 10); round++)
                    Trace(body, start, false, null);
                if (Traces(body, start) is var hot && hot != cold)
                    Console.WriteLine("  but when hot: " + hot);
            }
        }
    }
}
