// dotnet: 11
// How exceptions and cancellation end a task, and the traces that they gather across suspensions.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Threading;
using System.Threading.Tasks;

static class Cases<Copy>
{
    static readonly CancellationToken Cancelled = new(true);

    static async Task<int> Leaf(int i)
    {
        if (i % 8 == 1)
            throw new Boom(i);
        await Maybe.Pause();
        return (i % 8) switch
        {
            2 => throw new Boom(i),
            3 => await Maybe.Fails(i),
            4 => throw new OperationCanceledException(Cancelled),
            5 => await Task.FromCanceled<int>(Cancelled),
            6 => (await Task.WhenAll(Maybe.Fails(i), Maybe.Fails(-i)))[0],
            _ => i,
        };
    }

    static async ValueTask<int> Passes(int i) => await Leaf(i) + 1;
    static async Task<long> Uncaught(int i) => await Passes(i);

    static async Task<long> Caught(int i)
    {
        try { return await Passes(i); }
        catch (Boom boom) { return boom.Code; }
        catch (OperationCanceledException error) { return (error is TaskCanceledException ? 2 : 4) + (error.CancellationToken == Cancelled ? 1 : 0); }
    }

    static async Task<long> CaughtLate(int i) => await Caught(i < 500 ? 0 : i);

    static async Task<long> Status(int i)
    {
        ValueTask<int> started = Passes(i);
        Hot.Mix((started.IsCompleted ? 1 : 0) + (started.IsFaulted ? 2 : 0) + (started.IsCanceled ? 4 : 0));
        Task task = started.AsTask();
        await task.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        return (int)task.Status * 10 + (task.Exception?.InnerExceptions.Count ?? 0);
    }

    static async Task<long> Retries(int i)
    {
        for (int attempt = 0; ; attempt++)
        {
            try { return attempt * 1000 + await Passes(i + attempt); }
            catch (Exception) when (attempt < 2) { }
        }
    }

    static async Task<long> Replaced(int i)
    {
        try { return await Passes(i); }
        finally
        {
            if (i % 3 == 0)
                throw new Boom(-1);
        }
    }

    public static void All()
    {
        Hot.Check("uncaught", Uncaught, rounds: 200);
        Hot.Check("caught", Caught, rounds: 200);
        Hot.Check("caught late", CaughtLate);
        Hot.Check("status", Status, rounds: 200);
        Hot.Check("retries", Retries, rounds: 100);
        Hot.Check("replaced", Replaced, rounds: 200);
    }
}

// Nothing here is inlined, because an inlined method has no frame in a trace.
static class Traced
{
    const MethodImplOptions Framed = MethodImplOptions.NoInlining;

    [MethodImpl(Framed)] static int Throw() => throw new Boom(1);
    [MethodImpl(Framed)] static async Task<int> Inner() { await Maybe.Pause(); return Throw() + 1; }
    [MethodImpl(Framed)] static async ValueTask<T> Generic<T>(T value) { await Inner(); return value; }
    [MethodImpl(Framed)] public static async Task Direct() => await Generic("text");
    [MethodImpl(Framed)] public static async Task Stored() { Task task = Direct(); await task; }
    [MethodImpl(Framed)] public static async Task Faulted() => await Maybe.Fails(2);
    [MethodImpl(Framed)] public static async Task Rethrown() { try { await Inner(); } catch (Boom) { throw; } }
    [MethodImpl(Framed)] public static async Task RethrownLater() { try { await Inner(); } catch (Boom) { await Maybe.Pause(); throw; } }
    [MethodImpl(Framed)] public static async Task ThrownAgain() { try { await Inner(); } catch (Boom boom) { throw boom; } }
    [MethodImpl(Framed)] public static async Task ThroughFinally() { try { await Inner(); } finally { await Maybe.Pause(); } }
    [MethodImpl(Framed)] public static async Task Delegated() => await ((Func<Task>)Direct)();
    [MethodImpl(Framed)] public static async Task Recursive(int depth) => await (depth == 0 ? Inner() : Recursive(depth - 1));

    [MethodImpl(Framed)]
    public static async Task<Exception> CatchFaulted()
    {
        try { await Faulted(); }
        catch (Boom boom) { return boom; }
        return null;
    }

    public static async Task<Exception> Catch(Func<Task> body)
    {
        try { await body(); }
        catch (Boom boom) { return boom; }
        return null;
    }
}

static class Program
{
    static string Frames(Exception error) => string.Join(" < ",
        new StackTrace(error).GetFrames().Select(frame => frame.GetMethod()).Where(method => method?.DeclaringType == typeof(Traced))
            .Select(method => method.Name));

    static async void Forgotten(int code) { await Maybe.Pause(); throw new Boom(code); }

    static void Main()
    {
        Func<Task>[] bodies =
        [
            Traced.Direct, Traced.Stored, Traced.Faulted, Traced.Rethrown, Traced.RethrownLater, Traced.ThrownAgain,
            Traced.ThroughFinally, Traced.Delegated, () => Traced.Recursive(2),
        ];
        foreach (Pace pace in new[] { Pace.Never, Pace.Always })
        {
            Maybe.Pace = pace;
            foreach (Func<Task> body in bodies)
            {
                string cold = Frames(Loop.Run(Traced.Catch(body)));
                Console.WriteLine($"{pace}: {cold}");
                for (int round = 0; round < 10; round++)
                {
                    if (Frames(Loop.Run(Traced.Catch(body))) is var hot && hot != cold)
                        Console.WriteLine("  but later: " + hot);
                }
            }
            Console.WriteLine(Loop.Run(Traced.Catch(Traced.Stored)).StackTrace);

            int thrown = 0;
            EventHandler<FirstChanceExceptionEventArgs> count = (_, _) => thrown++;
            AppDomain.CurrentDomain.FirstChanceException += count;
            Loop.Run(Traced.CatchFaulted());
            AppDomain.CurrentDomain.FirstChanceException -= count;
            Console.WriteLine("first chances: " + thrown);

            new Pump("pump").Enter(() => Forgotten(7));
            try { Loop.Drain(); }
            catch (Boom boom) { Console.WriteLine("async void posted " + boom.Message); }
        }
        Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
    }
}
