// dotnet: 11
// Awaited calls of every kind, whose targets are async, state machines, or plain methods that return a task.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace System.Runtime.CompilerServices
{
    // The compiler knows this by name, and gives such a method a state machine.
    sealed class RuntimeAsyncMethodGenerationAttribute(bool runtimeAsync) : Attribute
    {
        public bool RuntimeAsync => runtimeAsync;
    }
}

interface IStep
{
    Task<int> Run(int i);
    async ValueTask<int> Twice(int i) => await Run(i) + await Run(i + 1);
    ValueTask<T> Pick<T>(T first, T second);
}

interface IStatic
{
    static abstract Task<int> Make(int i);
    static virtual async ValueTask<int> Other(int i) => await Maybe.Of(i) + 1;
}

interface IMaker<out T>
{
    T Make(int i);
}

interface IAsks<in T>
{
    Task<int> Ask(T value);
}

abstract class Step : IStep
{
    public virtual async Task<int> Run(int i) => await Maybe.Of(i) + 1;
    public virtual async ValueTask<T> Pick<T>(T first, T second) { await Maybe.Pause(); return first; }
    public virtual async Task Covariant(int i) => Hot.Mix(await Maybe.Of(i));
    public virtual Task<int> Plain(int i) => Maybe.Of(i + 2);
    public abstract ValueTask Abstract(int i);
}

class Async : Step, IStatic
{
    public override async Task<int> Run(int i) => await base.Run(i) * 3;
    public override async ValueTask<T> Pick<T>(T first, T second) => await base.Pick(second, first);
    public override async Task<int> Covariant(int i) => Hot.Mix(await Maybe.Of(i + 5));
    public override async Task<int> Plain(int i) => await base.Plain(i) + 7;
    public override async ValueTask Abstract(int i) => Hot.Mix(await Maybe.Value(i));
    public static async Task<int> Make(int i) => await Maybe.Of(i * 2);
}

class NotAsync : Async
{
    public override Task<int> Run(int i) => i % 50 == 49 ? throw new Boom(i) : i % 2 == 0 ? base.Run(i) : Maybe.Of(-i);
    public override ValueTask<T> Pick<T>(T first, T second) => Maybe.Sourced(first);
    public override Task<int> Covariant(int i) => Maybe.Of(Hot.Mix(i + 6));
    public override Task<int> Plain(int i) => i % 50 == 48 ? null : Run(i);
    public override ValueTask Abstract(int i) => new(Maybe.Done());
}

sealed class AsyncAgain : NotAsync, IStep
{
    public override async Task<int> Run(int i) => await base.Run(i) - 1;
    public override async Task<int> Covariant(int i) => await base.Covariant(i + 1);
    async ValueTask<int> IStep.Twice(int i) => await Run(i) * 2;
}

sealed class Machine : Step
{
    [RuntimeAsyncMethodGeneration(false)]
    public override async Task<int> Run(int i) => await base.Run(i) + 11;
    [RuntimeAsyncMethodGeneration(false)]
    public override async ValueTask<T> Pick<T>(T first, T second) => await base.Pick(first, second);
    [RuntimeAsyncMethodGeneration(false)]
    public override async ValueTask Abstract(int i) => await Covariant(i);
}

sealed class Generic<U> : Step
{
    public override async Task<int> Run(int i) => await Maybe.Of(i) + typeof(U).Name.Length;
    public override async ValueTask<T> Pick<T>(T first, T second) { await Maybe.Pause(); return typeof(T) == typeof(U) ? first : second; }
    public override async ValueTask Abstract(int i) { await Maybe.Pause(); Hot.Mix(new U[1].GetType().Name); }
}

sealed class TaskOfOurOwn(int value) : Task<int>(() => value);

// It is not a covariant override, which .NET 11.0.0 passes over when the call is awaited.
sealed class Subclassed : Async
{
    public override Task<int> Run(int i) => Own(i);

    public static TaskOfOurOwn Own(int i)
    {
        var task = new TaskOfOurOwn(i);
        task.RunSynchronously();
        return task;
    }
}

struct Value(int state) : IStep, IStatic
{
    public int State = state;

    public async Task<int> Run(int i) => State += await Maybe.Of(i);
    public async ValueTask<T> Pick<T>(T first, T second) => await Maybe.Of(State) % 2 == 0 ? first : second;
    public static Task<int> Make(int i) => Async.Make(i + 1);
    public static async ValueTask<int> Other(int i) => await Make(i);
}

// Not async, so the store is to the caller's own struct.
struct Counter : IStep
{
    public int Count;

    public Task<int> Run(int i) => Maybe.Of(++Count + i);
    public ValueTask<T> Pick<T>(T first, T second) => new(Count++ % 2 == 0 ? first : second);
}

// A slot that returns T, filled by methods that return a task.
abstract class Maker<T> : IMaker<T>
{
    public abstract T Make(int i);
}

sealed class TaskMaker : Maker<Task<int>>
{
    public override async Task<int> Make(int i) => await Maybe.Of(i) + 4;
}

sealed class ValueTaskMaker : IMaker<ValueTask<int>>, IAsks<object>
{
    public async ValueTask<int> Make(int i) => await Maybe.Of(i) + 5;
    public async Task<int> Ask(object value) => (await Maybe.Of(value)).ToString().Length;
}

class Holder<T>(Func<int, T> make)
{
    public virtual T Make(int i) => make(i);
}

sealed class TaskHolder() : Holder<Task<int>>(Async.Make);

static class Extensions
{
    public static async Task<int> Extended(this string text, int i) => text.Length + await Maybe.Of(i);
}

static unsafe class Pointers
{
    public static Task<int> Call(int i) => ((delegate*<int, Task<int>>)&Async.Make)(i);
}

static class Cases<Copy>
{
    static readonly Step[] Steps =
        [new Async(), new NotAsync(), new AsyncAgain(), new Machine(), new Generic<int>(), new Generic<string>(), new Subclassed()];
    static readonly AsyncLocal<int> Flowing = new();

    // One class while the code gets hot, then all of them, and now and then none.
    static Step Choose(int i) => i < 480 ? Steps[0] : i % 29 == 0 ? null : Steps[i % Steps.Length];

    static async Task<long> Constrained<T>(T step, int i) where T : IStep =>
        await step.Run(i) + await step.Run(i) * 3 + await step.Twice(i) + await step.Pick(1, 2);
    static async Task<long> Static<T>(int i) where T : IStatic => await T.Make(i) + await T.Other(i);

    static T Identity<T>(T value) => value;
    static T Call<T>(Func<int, T> make, int i) => make(i);

    static Task<int> Forwards(int i) => Steps[0].Run(i);
    static ValueTask<int> Wraps(int i) => new(Forwards(i));
    static Task<int> Unwraps(int i) => ((IStep)Steps[0]).Twice(i).AsTask();
    static Task Forgets(int i) => Forwards(i);

    // These are not async, so their handlers end, and their stores to the context stay, when they return the task.
    static Task<int> ForwardsInTry(int i)
    {
        try { return Steps[1].Run(i); }
        catch (Boom) { return Maybe.Fails(-i); }
        finally { Hot.Mix(77); }
    }

    static Task<int> ForwardsAfterStore(int i)
    {
        Flowing.Value = i;
        return Forwards(i);
    }

    static Task<int> ForwardsWithSpan(ReadOnlySpan<int> span, out int length)
    {
        length = span.Length;
        return Forwards(span[0]);
    }

    static Task<int> ForwardsWithStackalloc(int i)
    {
        Span<int> span = stackalloc int[i % 3 + 1];
        span[0] = i;
        return ForwardsWithSpan(span, out _);
    }

    [MethodImpl(MethodImplOptions.Synchronized)]
    static Task<int> ForwardsLocked(int i) => Forwards(i + (Monitor.IsEntered(typeof(Cases<Copy>)) ? 1 : 0));

    static async Task<long> Forwarders(int i)
    {
        await Forgets(i);
        long sum = await Forwards(i) + await Wraps(i) + await Unwraps(i) + await ForwardsInTry(i) + await ForwardsAfterStore(i);
        sum += Flowing.Value + await ForwardsWithSpan([i, 2], out int length) + length + await ForwardsWithStackalloc(i);
        return sum + await ForwardsLocked(i) + (Monitor.IsEntered(typeof(Cases<Copy>)) ? 1 : 0);
    }

    static async Task<int> Named<T>(int i) => await Maybe.Of(i) + typeof(T).Name.Length;

    static readonly Func<int, Task<int>>[] Functions =
    [
        Steps[0].Run, Async.Make, Named<int>, Named<string>, "text".Extended, new Value(3).Run, Steps[3].Run, Forwards, Maybe.Of,
        ((IStep)Steps[4]).Run, async i => await Maybe.Value(i), new Func<int, Task<int>>(Async.Make).Invoke,
        (Func<int, Task<int>>)(async i => Hot.Mix(await Maybe.Of(i))) + Named<Step>, new TaskHolder().Make, new TaskMaker().Make,
    ];
    static readonly Func<Step, int, Task<int>> Open = typeof(Step).GetMethod("Run").CreateDelegate<Func<Step, int, Task<int>>>();
    static readonly Func<int, Task> Widened = Functions[0];
    static readonly Func<int, Task<int>> OfSubclass = Subclassed.Own;
    static readonly Func<int, ValueTask<int>> OfValueTask = ((IStep)Steps[0]).Twice;

    public static void All()
    {
        Hot.Check("virtual", async i => await Choose(i).Run(i));
        Hot.Check("virtual, not awaited", async i => { Task<int> task = Choose(i).Run(i); await Maybe.Pause(); return await task; });
        Hot.Check("every class", async i => await Steps[i % Steps.Length].Run(i));
        Hot.Check("two classes", async i => await ((IStep)Steps[4 + i % 2]).Run(i));
        Hot.Check("interface", async i => await ((IStep)Choose(i)).Run(i));
        Hot.Check("default interface", async i => await ((IStep)Choose(i)).Twice(i));
        Hot.Check("generic virtual", async i => await Choose(i).Pick(i, -i) + (await ((IStep)Choose(i)).Pick("a", "bc")).Length);
        Hot.Check("covariant", async i => { await Choose(i).Covariant(i); return await ((Async)Steps[i % 3]).Covariant(i); });
        Hot.Check("plain slot", async i => await Choose(i).Plain(i));
        Hot.Check("abstract", async i => { await Choose(i).Abstract(i); return 0; });
        Hot.Check("boxed", async i => await ((IStep)new Value(i)).Twice(i) + await ((IStep)new Counter()).Twice(i));
        Hot.Check("constrained", async i =>
            await Constrained(new Value(i), i) + await Constrained(new Counter(), i) + await Constrained(Choose(i), i));
        Hot.Check("static abstract", async i => await Static<Async>(i) + await Static<Value>(i) + await Static<NotAsync>(i));
        Hot.Check("T is a task", async i =>
        {
            Maker<Task<int>> maker = new TaskMaker();
            await ((IMaker<Task>)maker).Make(i);
            return await Identity(Async.Make(i)) + await Call(Async.Make, i) + await Call(OfValueTask, i) + await maker.Make(i) +
                await new TaskMaker().Make(i) + await ((IMaker<ValueTask<int>>)new ValueTaskMaker()).Make(i) +
                await new TaskHolder().Make(i) + await ((IAsks<string>)new ValueTaskMaker()).Ask("abc");
        });
        Hot.Check("forwarders", Forwarders);
        Hot.Check("one delegate", async i => await Functions[i < 480 ? 2 : i % Functions.Length](i));
        Hot.Check("every delegate", async i => await Functions[i % Functions.Length](i));
        Hot.Check("other delegates", async i => { await Widened(i); return await Open(Choose(i), i) + await OfValueTask(i); });
        Hot.Check("a subclass of Task", async i => await OfSubclass(i));
        Hot.Check("function pointer", async i => await Pointers.Call(i));
    }
}

static class Program
{
    static void Main()
    {
        Console.WriteLine(typeof(Async).GetMethod("Run").MethodImplementationFlags);
        Console.WriteLine(typeof(Machine).GetMethod("Run").MethodImplementationFlags);
        Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
    }
}
