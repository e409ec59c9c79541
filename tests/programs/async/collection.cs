// dotnet: 11
// What a suspended method keeps alive, what it does not, and unloading the code of one.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

record struct Holder(long Before, string Text, double Between, int[] Numbers);

// These run in a second copy of this assembly.
public static class Plugin
{
    struct Own(int value)
    {
        public int Value = value;
    }

    static async ValueTask<T> Pass<T>(Task gate, T value) { await gate; return value; }
    public static async Task<int> Run(Task gate) => (await Pass(gate, new Own(41))).Value + await Pass(gate, 1);

    // Nothing that it saves is of the plug-in's types, so only its code keeps the plug-in loaded.
    public static async Task<int> Bare(Task gate) { await gate; return 42; }
}

static class Program
{
    static void Collect()
    {
        for (int i = 0; i < 2; i++)
        {
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            GC.WaitForPendingFinalizers();
        }
    }

    static async ValueTask<Holder> Holds(Task gate, int i, Holder argument)
    {
        var local = new Holder(i, "local " + i, 0.5, [i, 2]);
        object boxed = i;
        for (int turn = 0; turn < 3; turn++)
        {
            await (turn == 0 ? gate : Maybe.Later(0));
            local = local with { Text = local.Text + argument.Text, Numbers = [.. local.Numbers, (int)boxed] };
        }
        return local;
    }

    static async Task<long> Outer(Task gate, int i)
    {
        string mine = i.ToString();
        Holder result = await Holds(gate, i, new(0, "+" + i, 0, null));
        return result.Text.Length + result.Numbers.Sum() + long.Parse(mine);
    }

    static void Moves()
    {
        var gate = new TaskCompletionSource();
        List<Task<long>> tasks = [.. Enumerable.Range(0, 600).Select(i => Outer(gate.Task, i))];
        Collect();
        gate.SetResult(); // Old continuations now get young values.
        GC.Collect(0);
        Loop.Post(() => GC.Collect(0));
        Console.WriteLine("moved: " + tasks.Sum(Loop.Run));
    }

    static WeakReference watched;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static object Watched()
    {
        object made = new int[10];
        watched = new(made);
        return made;
    }

    // Optimised at once, because unoptimised code may keep any local alive.
    const MethodImplOptions Optimised = MethodImplOptions.AggressiveOptimization;

    [MethodImpl(Optimised)] static async Task Needs(Task gate) { object held = Watched(); await gate; GC.KeepAlive(held); }
    [MethodImpl(Optimised)] static async Task Done(Task gate) { object held = Watched(); GC.KeepAlive(held); GC.KeepAlive(held); await gate; }
    [MethodImpl(Optimised)] static async Task Argument(Task gate, object held) { GC.KeepAlive(held); await gate; }
    [MethodImpl(Optimised)] static async Task Ends(object held) { await Maybe.Later(0); GC.KeepAlive(held); }
    [MethodImpl(Optimised)] static async Task Callee(Task gate) { await Ends(Watched()); await gate; }

    static async Task Flows(Task gate)
    {
        new AsyncLocal<object>().Value = Watched();
        await gate;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Task Start(Func<Task, Task> start, Task gate)
    {
        Task task = start(gate);
        Loop.Drain();
        return task;
    }

    static void Lifetime(string name, Func<Task, Task> start)
    {
        var gate = new TaskCompletionSource();
        Task task = Start(start, gate.Task);
        Collect();
        bool whileSuspended = watched.IsAlive;
        gate.SetResult();
        Loop.Run(task);
        Collect();
        Console.WriteLine($"{name}: alive while suspended {whileSuspended}, and after {watched.IsAlive}");
        GC.KeepAlive(task);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Abandon() => Needs(new TaskCompletionSource().Task);

    static async Task<int> Awaits(Func<Task, Task<int>> run, Task gate) => await run(gate);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference StartPlugin(string name, Task gate, Action<Task<int>> started)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        var run = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location).GetType("Plugin").GetMethod(name)
            .CreateDelegate<Func<Task, Task<int>>>();
        for (int i = 0; i < 600; i++)
            Awaits(run, Task.CompletedTask);
        Awaits(run, gate).ContinueWith(started, TaskContinuationOptions.ExecuteSynchronously);
        context.Unload();
        return new(context, trackResurrection: true);
    }

    static bool Unloads(WeakReference context, int attempts)
    {
        for (int i = 0; i < attempts && context.IsAlive; i++)
            Collect();
        return !context.IsAlive;
    }

    static void Unload(string name)
    {
        var gate = new TaskCompletionSource();
        int result = 0;
        WeakReference context = StartPlugin(name, gate.Task, task => result = task.Result);
        Console.WriteLine($"{name}: unloaded while suspended {Unloads(context, 3)}");
        gate.SetResult();
        Console.WriteLine($"{name}: {result}, unloaded after {Unloads(context, 50)}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference AbandonPlugin() => StartPlugin("Run", new TaskCompletionSource().Task, _ => { });

    static void Main()
    {
        Moves();
        Lifetime("needed", Needs);
        Lifetime("done with", Done);
        Lifetime("an argument that is done with", gate => Argument(gate, Watched()));
        Lifetime("a finished callee's", Callee);
        Lifetime("in the context", Flows);
        Abandon();
        Collect();
        Console.WriteLine("abandoned: alive " + watched.IsAlive);
        Unload("Run");
        Unload("Bare");
        Console.WriteLine("abandoned plug-in: unloaded " + Unloads(AbandonPlugin(), 50));
    }
}
