// dotnet: 11
// Awaits in loops, handlers and expressions, and the locals that must survive them.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

struct Pair
{
    public int X;
    public string Name;

    public void Bump() => X++;

    // It works on a copy, so the caller sees neither store.
    public async Task<int> Changed(int by)
    {
        X += by;
        await Maybe.Pause();
        X += by;
        return X + Name.Length;
    }

    public readonly async ValueTask<int> Read() => X + await Maybe.Of(Name.Length) + X;
}

sealed class Cell : IDisposable, IAsyncDisposable
{
    public int Value;
    public Pair Pair;

    public void Dispose() => Hot.Mix(Value + 1000);

    public async ValueTask DisposeAsync()
    {
        await Maybe.Pause();
        if (Hot.Mix(Value) % 17 == 16)
            throw new Boom(Value);
    }
}

static class Cases<Copy>
{
    static int shared;

    static async Task<int> Get(int i) { await Maybe.Pause(); return Hot.Mix(i); }
    static async ValueTask<int> Risky(int i) => await Get(i) % 7 == 6 ? throw new Boom(i) : i;
    static bool Filter(int i) => Hot.Mix(i) % 2 == 0;
    static long Sum(int a, long b, double c, string d, Pair e, int f) => a + b + (long)c + d.Length + e.X + f;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Add(ref int place, int by) => place += by;

    static async Task<long> Loops(int i)
    {
        long sum = 0;
        for (int a = await Get(0); a < await Get(3); a += await Get(1))
        {
            int b = 0;
            do
            {
                if ((a + b + i) % 4 == 0)
                    continue;
                sum = sum * 3 + await Get(a * b + i);
                if (sum % 11 == 0)
                    goto done;
            } while (++b < 2);
        }
    done:
        foreach (int item in new List<int> { i, 2 })
            sum += await Get(item);
        return sum;
    }

    // The loop has two entries.
    static async Task<long> Irreducible(int i)
    {
        long sum = i;
        int left = 3;
        if (i % 2 == 0)
            goto second;
    first:
        sum += await Get(left);
    second:
        sum *= await Get(3);
        if (--left > 0)
            goto first;
        return sum;
    }

    static async Task<long> Switch(int i) => (await Get(i) % 5) switch
    {
        0 => await Get(1),
        1 when await Get(i) > 300 => 2,
        2 or 3 => await Get(i) > 9 && await Get(i) % 2 == 0 || await Get(1) == i ? await Get(4) : -await Get(5),
        _ => (await Maybe.Of<string>(null) ?? await Maybe.Of("four")).Length,
    };

    static async Task<long> Operands(int i)
    {
        var cell = new Cell { Value = i };
        int[] array = [1, 2, 3];
        int local = i;
        shared = i;
        long sum = Sum(local++, await Get(local++), i * 0.5, "ab" + await Get(i), new Pair { X = local }, await Get(local));
        array[await Get(i % 4)] += await Get(5);
        cell.Value += await Get(cell.Value++);
        cell.Pair.X ^= await Get(9);
        shared += await Get(shared = 3);
        (local, array[0]) = (await Get(array[0]), await Get(local));
        return sum + $"{local}:{await Get(i),5}:{array[0]}".Length + array[1] + cell.Value + cell.Pair.X + shared;
    }

    static async Task<long> Handlers(int i)
    {
        long sum = i;
        try
        {
            try
            {
                sum += await Risky(i);
                sum *= 3;
                sum += await Risky(i + 3);
                if (i % 5 == 0)
                    return sum + await Get(1);
            }
            catch (Boom boom) when (Filter(boom.Code + (int)sum))
            {
                sum -= await Get(boom.Code);
                if (i % 3 == 0)
                    throw;
                sum += await Risky(i / 7);
            }
            finally
            {
                Hot.Mix(sum += await Get(100));
            }
        }
        catch (Boom boom) when (boom.Code % 4 != 0)
        {
            sum += boom.Code;
        }
        return sum + await Get(2);
    }

    // A finally without an await stays a finally, and must not run when the method suspends.
    static async Task<long> PlainFinally(int i)
    {
        int stage = 0;
        for (int turn = 0; turn < 3; turn++)
        {
            try
            {
                try
                {
                    stage++;
                    if (await Risky(i + turn) % 5 == 0)
                        continue;
                    stage += 10;
                    if (await Get(i) % 9 == 0)
                        break;
                }
                finally { Hot.Mix(stage += 100); }
                stage += await Get(turn);
            }
            catch (Boom) when (Filter(stage++)) { stage = -stage; }
            finally { Hot.Mix(stage); }
        }
        return stage;
    }

    static async Task<int> Inner(int i)
    {
        try { return await Risky(i); }
        finally { Hot.Mix(-1); }
    }

    // Until the callee has suspended, the caller's filter runs before the callee's finally. A state machine's never does.
    static async Task<long> FilterOrder(int i)
    {
        try { return await Inner(i); }
        catch (Boom) when (Filter(2)) { return -2; }
    }

    static async Task<long> Usings(int i)
    {
        using var outer = new Cell { Value = i };
        await using (var inner = new Cell { Value = await Get(i) })
        {
            outer.Value += await Risky(i);
            lock (inner)
                outer.Value += Monitor.IsEntered(inner) ? 1 : 0;
            await Maybe.Done();
            Hot.Mix(Monitor.IsEntered(inner) ? 1 : 0);
        }
        return outer.Value;
    }

    static async Task<long> Addresses(int i)
    {
        int local = i;
        var pair = new Pair { Name = i.ToString() };
        for (int turn = 0; turn < 3; turn++)
        {
            Add(ref local, turn);
            Add(ref i, 2);
            pair.Bump();
            await Maybe.Pause();
            Add(ref pair.X, local);
            int.TryParse(pair.Name, out int parsed);
            local += await Get(parsed) + parsed;
        }
        return local + pair.X + i;
    }

    static async Task<long> RefLocals(int i)
    {
        int[] array = [i, 2, 3];
        int local = 1;
        long sum = 0;
        for (int turn = 0; turn < 2; turn++)
        {
            ref int alias = ref turn == 0 ? ref local : ref array[1];
            alias += i;
            scoped Span<int> span = array.AsSpan(turn);
            span[1]++;
            ReadOnlySpan<int> listed = [local, turn, i];
            sum += listed[0] + listed[2];
            unsafe { fixed (int* pinned = array) sum += pinned[2]; }
            await Get(turn);
            span = new Span<int>(ref local);
            span[0] *= 3;
        }
        return sum + local + array[1];
    }

    static async Task<long> Structs(int i)
    {
        var pair = new Pair { X = i, Name = "abc" };
        var cell = new Cell { Pair = pair };
        Pair[] array = [pair];
        Task<int> started = pair.Changed(1);
        pair.X += 100;
        return await started + await pair.Changed(2) + await cell.Pair.Changed(3) + await array[0].Read() + pair.X + cell.Pair.X;
    }

    static async Task<long> Closures(int i)
    {
        int captured = i;
        async Task<int> Local(int by) => captured += await Get(by);
        Func<Task> lambda = async () => captured *= await Get(2);
        await Local(1);
        await lambda();
        return await Local(captured) + captured;
    }

    static async Task<int> Fibonacci(int n) => n < 2 ? await Get(n) : await Fibonacci(n - 1) + await Fibonacci(n - 2);

    static async Task<long> Interleaved(int i)
    {
        Task<int> first = Inner(i * 7), second = Fibonacci(3), third = Get(i);
        Task<int> soonest = await Task.WhenAny(second, third);
        int[] all = await Task.WhenAll(first, second, third);
        return all[0] + all[1] + await soonest + await first + await first;
    }

    static async Task<long> ImplicitExceptions(int i)
    {
        Cell cell = i % 11 == 10 ? null : new Cell();
        Task<int> task = i % 13 == 12 ? null : Get(i);
        try { return await task / await Get(i % 7) + cell.Value + checked(int.MaxValue - 550 + await Get(i)); }
        catch (DivideByZeroException) { return await Get(-1); }
    }

    public static void All()
    {
        Hot.Check("loops", Loops);
        Hot.Check("irreducible", Irreducible);
        Hot.Check("switch", Switch);
        Hot.Check("operands", Operands);
        Hot.Check("handlers", Handlers);
        Hot.Check("plain finally", PlainFinally);
        Hot.Check("filter order", FilterOrder);
        Hot.Check("usings", Usings);
        Hot.Check("addresses", Addresses);
        Hot.Check("ref locals", RefLocals);
        Hot.Check("structs", Structs);
        Hot.Check("closures", Closures);
        Hot.Check("recursion", async i => await Fibonacci(i % 6));
        Hot.Check("interleaved", Interleaved);
        Hot.Check("implicit exceptions", ImplicitExceptions);
    }
}

static class Program
{
    static async Task<int> Main()
    {
        Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
        await Task.Yield();
        Console.WriteLine("Main resumed on the pool: " + Thread.CurrentThread.IsThreadPoolThread);
        return 0;
    }
}
