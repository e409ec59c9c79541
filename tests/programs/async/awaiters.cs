// dotnet: 11
// What an await asks of custom awaiters and of IValueTaskSource, and in which order.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using System.Threading.Tasks.Sources;

static class Log
{
    public static readonly AsyncLocal<string> Flowing = new();
    public static List<string> Lines;

    public static void Add(string text)
    {
        Hot.Mix(text);
        Hot.Mix(Flowing.Value);
        Lines?.Add(text + (Flowing.Value is { } value ? $"({value})" : ""));
    }
}

struct PlainStruct(int value) : INotifyCompletion
{
    int asked;

    public readonly PlainStruct GetAwaiter() => this;
    public bool IsCompleted { get { asked++; return !Maybe.Waits(); } }
    public void OnCompleted(Action next) { Log.Add("OnCompleted " + asked); asked += 10; Loop.Post(next); }
    public readonly int GetResult() { Log.Add("GetResult " + asked); return value; }
}

struct LargeStruct(string first, long middle, string last) : ICriticalNotifyCompletion
{
    public readonly LargeStruct GetAwaiter() => this;
    public readonly bool IsCompleted => !Maybe.Waits();
    public readonly void OnCompleted(Action next) => Log.Add("the wrong one");
    public readonly void UnsafeOnCompleted(Action next) { Log.Add("Unsafe " + first + middle + last); Loop.Post(next); }
    public readonly (string, long, string) GetResult() => (first, middle, last);
}

class PlainClass(Action<Action> schedule) : INotifyCompletion
{
    public PlainClass GetAwaiter() => this;
    public bool IsCompleted => !Maybe.Waits();
    public void OnCompleted(Action next) { Log.Add("OnCompleted"); Schedule(next); }
    public void GetResult() => Log.Add("GetResult");
    protected void Schedule(Action next) => schedule(next);
}

sealed class CriticalClass(Action<Action> schedule) : PlainClass(schedule), ICriticalNotifyCompletion
{
    public new CriticalClass GetAwaiter() => this;
    void ICriticalNotifyCompletion.UnsafeOnCompleted(Action next) { Log.Add("Unsafe"); Schedule(next); }
}

interface IAwaiter<T> : INotifyCompletion
{
    bool IsCompleted { get; }
    T GetResult();
}

struct Failing(int code) : IAwaiter<int>
{
    public readonly bool IsCompleted => code % 5 == 1 ? throw new Boom(1) : !Maybe.Waits();
    public readonly void OnCompleted(Action next) => Loop.Post(next);
    public readonly int GetResult() => code % 5 == 2 ? throw new Boom(2) : code;
}

readonly struct Awaitable<TAwaiter>(TAwaiter awaiter) where TAwaiter : IAwaiter<int>
{
    public TAwaiter GetAwaiter() => awaiter;
}

sealed class Watched(int value) : IValueTaskSource<int>, IValueTaskSource
{
    bool isDone = !Maybe.Waits();

    public ValueTaskSourceStatus GetStatus(short token) => isDone ? ValueTaskSourceStatus.Succeeded : ValueTaskSourceStatus.Pending;
    void IValueTaskSource.GetResult(short token) => Log.Add("untyped GetResult " + token);

    public int GetResult(short token)
    {
        Log.Add("GetResult " + token);
        return value % 9 == 8 ? throw new Boom(value) : value;
    }

    public void OnCompleted(Action<object> next, object state, short token, ValueTaskSourceOnCompletedFlags flags)
    {
        Log.Add($"OnCompleted {token} {flags}");
        Loop.Post(() => { isDone = true; next(state); });
    }
}

static class Extensions
{
    public static TaskAwaiter<int> GetAwaiter(this int value) => Maybe.Of(value).GetAwaiter();
    public static ValueTaskAwaiter<string> GetAwaiter(this string value) => Maybe.Sourced(value).GetAwaiter();
}

static class Cases<Copy>
{
    static async Task<long> Structs(int i)
    {
        Log.Flowing.Value = "mine";
        int first = await new PlainStruct(i);
        (string a, long b, string c) = await new LargeStruct(i.ToString(), i, "z" + i);
        return first + a.Length + b + c.Length;
    }

    static async Task<long> Classes(int i)
    {
        Log.Flowing.Value = "mine";
        await new PlainClass(Loop.Post);
        await new CriticalClass(Loop.Post);
        await (PlainClass)new CriticalClass(Loop.Post);
        return i;
    }

    static async Task<long> ResumedAtOnce(int i)
    {
        for (int turn = 0; turn < 3; turn++)
            await new CriticalClass(next => { next(); Log.Add("back"); });
        return i;
    }

    static async Task<long> Generic<T>(T awaiter) where T : IAwaiter<int> => await new Awaitable<T>(awaiter);
    static async Task<long> Throwing(int i) => await Generic(new Failing(i)) + await Generic<IAwaiter<int>>(new Failing(i / 5));
    static async Task<long> Extended(int i) => await i + (await "text").Length + await await Task.FromResult(Maybe.Of(i));

    static ValueTask<int> Typed(int i) => new(new Watched(i), 7);
    static ValueTask Untyped(int i) => new(new Watched(i), -8);
    static async ValueTask<int> Passed(int i) => await Typed(i);
    static ValueTask<int> Forwarded(int i) => Typed(i);

    static async Task<long> Sources(int i)
    {
        Log.Flowing.Value = "mine";
        await Untyped(i);
        await Untyped(i).ConfigureAwait(false);
        ValueTask<int> stored = Typed(i);
        return await stored + await Typed(i).ConfigureAwait(true) + await Passed(i) + await Forwarded(i) +
            await Forwarded(i).ConfigureAwait(false);
    }

    static async Task<long> SourceFlags(int i, bool continues)
    {
        await Untyped(i).ConfigureAwait(continues);
        return await Forwarded(i).ConfigureAwait(continues);
    }

    static readonly Source<int> Reused = new();

    static ValueTask<int> Next(int i)
    {
        Reused.Core.Reset();
        if (Maybe.Waits())
            Loop.Post(() => Reused.Core.SetResult(i));
        else
            Reused.Core.SetResult(i);
        return new(Reused, Reused.Core.Version);
    }

    static async Task<long> Stale(int i)
    {
        ValueTask<int> first = Next(i);
        long sum = await first + await Next(i + 1);
        return i % 10 == 9 ? await first : sum;
    }

    static readonly Pump Pump = new("pump");

    static async Task<long> Yields(int i)
    {
        if (Maybe.Waits())
            await Task.Yield();
        YieldAwaitable stored = Task.Yield();
        if (Maybe.Waits())
            await stored;
        return SynchronizationContext.Current == Pump ? Pump.Posts : -1;
    }

    public static readonly (string, Func<int, Task<long>>)[] List =
    [
        ("structs", Structs), ("classes", Classes), ("resumed at once", ResumedAtOnce), ("throwing", Throwing), ("sources", Sources),
        ("sources in a context", i => Pump.Start(() => SourceFlags(i, true))), ("stale token", Stale),
        ("sources that leave a context", i => Pump.Start(() => SourceFlags(i, false))), ("yield", i => Pump.Start(() => Yields(i))),
    ];

    public static void All()
    {
        foreach ((string name, Func<int, Task<long>> round) in List)
            Hot.Check(name, round);
        Hot.Check("extensions", Extended, rounds: 70);
    }
}

static class Program
{
    static void Main()
    {
        foreach ((string name, Func<int, Task<long>> round) in Cases<object>.List)
        {
            Log.Lines = [];
            Log.Lines.Add("= " + Loop.Run(round(3)));
            Console.WriteLine($"{name}: {string.Join(", ", Log.Lines)}");
        }
        Log.Lines = null;
        Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
    }
}
