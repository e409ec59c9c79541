// dotnet: 11
// Async iterators, and the class library's own async methods over them and over streams, channels and locks.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

sealed class Trickle(byte[] bytes) : MemoryStream(bytes)
{
    public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken token)
    {
        await Maybe.Pause();
        return Read(buffer.Span[..Math.Min(buffer.Length, 5)]);
    }
}

static class Cases<Copy>
{
    static async IAsyncEnumerable<int> Count(int end, [EnumeratorCancellation] CancellationToken token = default)
    {
        try
        {
            for (int i = 0; i < end; i++)
            {
                token.ThrowIfCancellationRequested();
                yield return await Maybe.Of(i) == 5 ? throw new Boom(end) : i;
            }
        }
        finally
        {
            await Maybe.Pause();
            Hot.Mix(end);
        }
    }

    static async IAsyncEnumerable<U> Map<T, U>(IAsyncEnumerable<T> items, Func<T, ValueTask<U>> map)
    {
        await foreach (T item in items)
            yield return await map(item);
    }

    static async Task<long> Iterates(int i)
    {
        long sum = 0;
        await foreach (string item in Map(Count(i % 7), async item => await Maybe.Of(item + "x")))
        {
            if ((sum += item[0]) > 150 && i % 2 == 0)
                break;
        }
        return sum;
    }

    static async Task<long> Cancels(int i)
    {
        using var source = new CancellationTokenSource();
        await foreach (int item in Count(4).WithCancellation(source.Token).ConfigureAwait(false))
        {
            if (item == i % 20)
                source.Cancel();
        }
        return i;
    }

    static async Task<long> Queries(int i) =>
        await Count(5).Where(item => item != i % 5).Select(async (int item, CancellationToken _) => await Maybe.Of(item * i)).SumAsync() +
        (await Count(3).Zip(Count(4)).ToListAsync()).Count;

    static async Task<long> Lines(int i)
    {
        using var reader = new StreamReader(new Trickle(Encoding.UTF8.GetBytes($"{i}\nzwölf\r\nlast")));
        while (await reader.ReadLineAsync() is { } line)
            Hot.Mix(line);
        await new Trickle(new byte[i % 40]).ReadExactlyAsync(new byte[3]);
        return i;
    }

    static async Task<long> Channels(int i)
    {
        var channel = Channel.CreateUnbounded<int>(new() { AllowSynchronousContinuations = true });
        async Task Produce()
        {
            await foreach (int item in Count(4))
                await channel.Writer.WriteAsync(item + i);
            channel.Writer.Complete();
        }
        Task producer = Produce();
        long sum = 0;
        await foreach (int item in channel.Reader.ReadAllAsync())
            sum = sum * 7 + item;
        await producer;
        return sum;
    }

    public static void All()
    {
        Hot.Check("iterates", Iterates, rounds: 300);
        Hot.Check("cancels", Cancels, rounds: 200);
        Hot.Check("queries", Queries, rounds: 200);
        Hot.Check("lines", Lines, rounds: 200);
        Hot.Check("channels", Channels, rounds: 200);
    }
}

static class Program
{
    // Real threads, which contend for one lock and wait for timers.
    static async Task<int> Contend()
    {
        using var gate = new SemaphoreSlim(1);
        int count = 0;
        await Parallel.ForEachAsync(Enumerable.Range(0, 300), new ParallelOptions { MaxDegreeOfParallelism = 4 }, async (item, token) =>
        {
            await gate.WaitAsync(token);
            int before = count;
            await (item % 100 == 0 ? Task.Delay(1, token) : Task.Run(() => { }, token));
            count = before + item;
            gate.Release();
        });
        return count;
    }

    static void Main()
    {
        Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
        Console.WriteLine(Contend().Result);
    }
}
