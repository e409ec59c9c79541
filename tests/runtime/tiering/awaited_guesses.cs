// dotnet: 11
// Awaited calls of each kind that can be guessed. Prints how many bytes each site allocates once it is hot.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

interface ISource<T>
{
    Task<T> Get(int i);
}

abstract class Source
{
    public abstract ValueTask<long> Get(int i);
}

sealed class Table<T>(T[] items) : ISource<T>
{
    public async Task<T> Get(int i) => await Read(i % items.Length);

    async ValueTask<T> Read(int i) => items[i];
}

sealed class Forwarding(ISource<long> inner) : Source
{
    public override ValueTask<long> Get(int i) => new(inner.Get(i));
}

sealed class Flowing : Source
{
    static readonly AsyncLocal<string> Name = new();

    public override async ValueTask<long> Get(int i)
    {
        if (i < 0)
        {
            Name.Value = "waiting";
            await Task.Yield();
        }
        return i;
    }
}

static class Relay
{
    public static async Task<T> Id<T>(T value) => value;
}

static class Sites
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async ValueTask<int> Interface(ISource<string> source, int i) => (await source.Get(i)).Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async ValueTask<long> Virtual(Source source, int i) => await source.Get(i).ConfigureAwait(false);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async ValueTask<long> Delegate(Func<long, Task<long>> function, int i) => await function(i + 100);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async ValueTask<long> MayWait(Source source, int i) => await source.Get(i);
}

static class Program
{
    static void Measure(string name, Func<int, long> site)
    {
        long sum = 0, before = 0;
        for (int i = 0; i < 2000; i++)
        {
            if (i == 1000)
                before = GC.GetAllocatedBytesForCurrentThread();
            sum += site(i);
        }
        long bytes = GC.GetAllocatedBytesForCurrentThread() - before;
        Console.WriteLine($"{name}: {sum}, {bytes} bytes");
    }

    static void Main()
    {
        var words = new Table<string>(["a", "bc"]);
        var forwarding = new Forwarding(new Table<long>([1000, 2000]));
        var flowing = new Flowing();
        Func<long, Task<long>> id = Relay.Id;
        Measure("interface", i => Sites.Interface(words, i).Result);
        Measure("virtual", i => Sites.Virtual(forwarding, i).Result);
        Measure("delegate", i => Sites.Delegate(id, i).Result);
        Measure("may wait", i => Sites.MayWait(flowing, i).Result);
    }
}
