// Compiled into every C# program of async/: things to await that wait or not on a schedule, and one thread that ends
// the waits in order.
using System;
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using System.Threading.Tasks.Sources;

enum Pace { Late, Rare, Always, Never }

// Type arguments that give each pace its own copy of the code, and so its own profile.
struct Late;
struct Rare;
struct Always;

sealed class Boom(int code) : Exception("boom " + code)
{
    public int Code => code;
}

static class Loop
{
    static readonly ConcurrentQueue<Action> Work = new();

    public static void Post(Action action) => Work.Enqueue(action);

    public static void Drain()
    {
        while (Work.TryDequeue(out Action action))
            action();
    }

    public static void Finish(Task task)
    {
        for (Drain(); !task.IsCompleted; Drain())
            Thread.Yield();
    }

    public static void Run(Task task)
    {
        Finish(task);
        task.GetAwaiter().GetResult();
    }

    public static T Run<T>(Task<T> task)
    {
        Finish(task);
        return task.GetAwaiter().GetResult();
    }

    public static T Run<T>(ValueTask<T> task) => Run(task.AsTask());
}

// A context whose work runs in the loop.
sealed class Pump(string name) : SynchronizationContext
{
    public int Posts;

    public override void Post(SendOrPostCallback callback, object state)
    {
        Posts++;
        Loop.Post(() => Enter(() => callback(state)));
    }

    public void Enter(Action action)
    {
        SynchronizationContext outer = Current;
        SetSynchronizationContext(this);
        try { action(); }
        finally { SetSynchronizationContext(outer); }
    }

    public T Start<T>(Func<T> start)
    {
        T started = default;
        Enter(() => started = start());
        return started;
    }

    public override string ToString() => name;
}

readonly struct Pause(bool waits) : ICriticalNotifyCompletion
{
    public Pause GetAwaiter() => this;
    public bool IsCompleted => !waits;
    public void GetResult() { }
    public void OnCompleted(Action next) => throw new NotSupportedException("UnsafeOnCompleted is preferred");
    public void UnsafeOnCompleted(Action next) => Loop.Post(next);
}

sealed class Source<T> : IValueTaskSource<T>, IValueTaskSource
{
    public ManualResetValueTaskSourceCore<T> Core;

    public T GetResult(short token) => Core.GetResult(token);
    void IValueTaskSource.GetResult(short token) => Core.GetResult(token);
    public ValueTaskSourceStatus GetStatus(short token) => Core.GetStatus(token);

    public void OnCompleted(Action<object> next, object state, short token, ValueTaskSourceOnCompletedFlags flags) =>
        Core.OnCompleted(next, state, token, flags);
}

static class Maybe
{
    public static Pace Pace = Pace.Always;
    public static bool IsLate;
    public static int Asked;

    public static bool Waits() => Pace switch
    {
        Pace.Late => IsLate && ++Asked % 3 != 0,
        Pace.Rare => ++Asked % 61 == 0,
        _ => Pace == Pace.Always,
    };

    public static Pause Pause() => new(Waits());
    public static Task Done() => Waits() ? Later(0) : Task.CompletedTask;
    public static Task<T> Of<T>(T value) => Waits() ? Later(value) : Task.FromResult(value);
    public static ValueTask<T> Value<T>(T value) => Waits() ? new(Later(value)) : new(value);

    public static ValueTask<T> Sourced<T>(T value)
    {
        var source = new Source<T>();
        if (Waits())
            Loop.Post(() => source.Core.SetResult(value));
        else
            source.Core.SetResult(value);
        return new(source, source.Core.Version);
    }

    public static Task<int> Fails(int code)
    {
        var source = new TaskCompletionSource<int>();
        if (Waits())
            Loop.Post(() => source.SetException(new Boom(code)));
        else
            source.SetException(new Boom(code));
        return source.Task;
    }

    public static Task<T> Later<T>(T value)
    {
        var source = new TaskCompletionSource<T>();
        Loop.Post(() => source.SetResult(value));
        return source.Task;
    }
}

static class Hot
{
    static long hash;

    public static int Mix(long value)
    {
        hash = (hash ^ value) * 1099511628211 + (hash >>> 29);
        return (int)value;
    }

    public static void Mix(string text)
    {
        foreach (char letter in text ?? "null")
            Mix(letter);
    }

    public static void AtEachPace(Action late, Action rare, Action always)
    {
        foreach ((Pace pace, Action cases) in new[] { (Pace.Late, late), (Pace.Rare, rare), (Pace.Always, always) })
        {
            Maybe.Pace = pace;
            cases();
        }
    }

    // Prints a hash of all that the rounds return, throw and mix in, and of which were complete on returning.
    public static void Check(string name, Func<int, Task<long>> round, int rounds = 600)
    {
        hash = Maybe.Asked = 0;
        int suspended = 0, failed = 0;
        for (int i = 0; i < rounds; i++)
        {
            Maybe.IsLate = i >= rounds - 60;
            Task<long> task = round(i);
            suspended += task.IsCompleted ? 0 : 1;
            Loop.Finish(task);
            failed += task.IsCompletedSuccessfully ? 0 : 1;
            Mix(task.IsCompletedSuccessfully ? task.Result : (int)task.Status);
            if (task.IsFaulted)
                Mix(task.Exception.InnerException is Boom boom ? boom.Message : task.Exception.InnerException.GetType().Name);
        }
        Console.WriteLine($"{name} [{Maybe.Pace}]: {hash:x16}, {suspended} suspended, {failed} failed");
    }
}
