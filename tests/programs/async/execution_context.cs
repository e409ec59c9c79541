// dotnet: 11
// An async method's changes to the thread's contexts flow to its continuations, and never back to its caller.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

interface IChanger
{
    ValueTask Change(int i);
}

static class Cases<Copy>
{
    static readonly AsyncLocal<int> Number = new();
    static readonly AsyncLocal<int> Watched = new(change =>
        Hot.Mix(change.PreviousValue * 1000 + change.CurrentValue * 2 + (change.ThreadContextChanged ? 1 : 0)));
    static readonly Pump Pump = new("pump");

    static int See() => Hot.Mix(Number.Value * 2 + (SynchronizationContext.Current == null ? 0 : 1));

    static async Task Before(int i) { Number.Value = i; await Maybe.Pause(); See(); }
    static async Task After(int i) { await Maybe.Done(); See(); Number.Value = i; }
    static async ValueTask Never(int i) => Number.Value = i;
    static async ValueTask<int> Reads() { await Maybe.Value(0); return See(); }
    static async Task Rarely(int i) { if (i > 500 && i % 3 == 0) Number.Value = -i; await Maybe.Sourced(0); See(); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Store(int i) => Number.Value = i;
    static async Task Hidden(int i) { Store(i); await Reads(); Store(i + 1); await Reads(); }

    static async Task Throws(int i)
    {
        Number.Value = i;
        if (i % 4 == 0)
            throw new Boom(i);
        await Maybe.Pause();
        Number.Value = i + 1;
        if (i % 4 == 1)
            throw new Boom(i);
        if (i % 4 == 2)
            await Maybe.Fails(i);
    }

    static async Task<long> Callees(int i)
    {
        if (i % 2 == 0)
            Number.Value = 1;
        await Before(i); See();
        await After(i); See();
        await Never(i); See();
        await Rarely(i); See();
        await Hidden(i); See();
        Task started = Before(i + 1);
        See();
        Number.Value = 2;
        await started;
        return await Reads();
    }

    static async Task Middle(int i) => await Before(i);
    static async Task Outer(int i) { Number.Value = 5; await Middle(i); See(); await Middle(i + 1); }
    static async Task<long> Nested(int i) { await Outer(i); return See(); }

    static async Task<long> Exceptions(int i)
    {
        Number.Value = 3;
        try { await Throws(i); }
        catch (Boom) when (See() > 0) { See(); }
        finally { See(); }
        return See();
    }

    // The arguments are evaluated in the caller, so what they store stays.
    static async Task<long> Arguments(int i)
    {
        await Before(Number.Value = i + 1);
        return See();
    }

    static async Task Notifies(int i) { Watched.Value = 2; await Maybe.Pause(); Watched.Value = 3 + i % 2; await Maybe.Done(); }
    static async Task Silent() { await Maybe.Pause(); Hot.Mix(Watched.Value); }

    static async Task<long> Notifications(int i)
    {
        await Notifies(i);
        Watched.Value = 1;
        await Silent();
        await Notifies(i);
        return Watched.Value;
    }

    static async Task Suppresses()
    {
        ExecutionContext.SuppressFlow();
        await Maybe.Pause();
        Hot.Mix(ExecutionContext.IsFlowSuppressed() ? 1 : 0);
        See();
    }

    static async Task<long> Suppressed(int i)
    {
        Number.Value = i;
        ValueTask<int> started;
        using (ExecutionContext.SuppressFlow())
            started = Reads();
        int seen = await started;
        await Suppresses();
        return seen + See() + (ExecutionContext.IsFlowSuppressed() ? 1000 : 0);
    }

    static async Task Restores(ExecutionContext context) { ExecutionContext.Restore(context); await Reads(); }

    static async Task<long> Captured(int i)
    {
        Number.Value = i;
        ExecutionContext context = ExecutionContext.Capture();
        Number.Value = -1;
        await Restores(context);
        return See();
    }

    static async Task Installs(int i)
    {
        SynchronizationContext.SetSynchronizationContext(Pump);
        if (i % 3 == 0)
            throw new Boom(i);
    }

    static async Task<long> SynchronizationContexts(int i)
    {
        try { await Installs(i); }
        catch (Boom) { See(); }
        See();
        await Maybe.Pause();
        return See();
    }

    // The thread that ends the wait has a context of its own, which it keeps.
    static Task<long> Completer(int i)
    {
        var source = new TaskCompletionSource();
        async Task<long> Waiter() { await source.Task; See(); Number.Value = 9; await Maybe.Pause(); return See(); }
        async Task Complete() { Number.Value = i; source.SetResult(); See(); }
        Task<long> waiter = Waiter();
        Complete();
        See();
        return waiter;
    }

    sealed class Quiet : IChanger { public async ValueTask Change(int i) => await Maybe.Pause(); }
    sealed class Contained : IChanger { public async ValueTask Change(int i) => await Before(Number.Value = i); }
    sealed class Leaks : IChanger { public ValueTask Change(int i) => Never(-(Number.Value = i)); }
    static readonly IChanger[] Changers = [new Quiet(), new Contained(), new Leaks()];

    static async Task<long> Guessed(int i)
    {
        await Changers[i < 480 ? 0 : i % 3].Change(i);
        See();
        await Changers[i < 480 ? 2 : i % 3].Change(i + 1);
        return See();
    }

    // These two call nothing, so tier 1 saves no contexts for them. The caller's filter runs before they are left.
    static readonly int[] Few = new int[5];
    static async ValueTask<int> Element(int i) => Few[i % 7];
    static async Task<int> Sliced(int i) => await Element(i) + Few.AsSpan(i % 9).Length;

    static async Task<long> Filtered(int i)
    {
        try { await Element(i); }
        catch (IndexOutOfRangeException) when ((Number.Value = i) >= 0) { See(); }
        try { await Sliced(i); }
        catch (Exception) when ((Number.Value = -i) <= 0) { See(); }
        try { _ = Few[i % 6]; }
        catch (IndexOutOfRangeException) when ((Number.Value = 2 * i) >= 0) { See(); }
        return See();
    }

    static void Check(string name, Func<int, Task<long>> round) => Hot.Check(name, i =>
    {
        See();
        Task<long> task = round(i);
        See();
        return task;
    });

    public static void All()
    {
        Check("callees", Callees);
        Check("nested", Nested);
        Check("exceptions", Exceptions);
        Check("arguments", Arguments);
        Check("notifications", Notifications);
        Check("suppressed", Suppressed);
        Check("captured", Captured);
        Check("synchronization contexts", SynchronizationContexts);
        Check("completer", Completer);
        Check("guessed", Guessed);
        Check("filtered", Filtered);
        Console.WriteLine($"left behind: {Number.Value} {Watched.Value} {SynchronizationContext.Current}");
    }
}

static class Program
{
    static void Main() => Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
}
