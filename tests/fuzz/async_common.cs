// Pasted after common.cs into each program that has async methods.
partial interface IOp
{
    Task<int> RunAsync(int x);
    async ValueTask<int> TwiceAsync(int x) => await RunAsync(await RunAsync(x));
}

partial struct Pair
{
    public async Task<int> RunAsync(int x) => X += await Wait.Value(x);
}

partial struct Wrapper<T>
{
    public Task<int> RunAsync(int x) => inner.RunAsync(x + 1);
}

partial class Node
{
    public virtual async Task<int> RunAsync(int x) => await Wait.Of(x) + A;

    public virtual async ValueTask<T> PickAsync<T>(T first, T second, int x)
    {
        await Wait.Pause();
        return (x & 1) == 0 ? first : second;
    }

    public virtual async ValueTask VisitAsync(Cell cell, int x) => cell.Value += x;
}

sealed partial class Cell : IAsyncDisposable
{
    public async ValueTask DisposeAsync() => Trace.Mix(Value + await Wait.Of(1));
}

static partial class Helpers
{
    public static readonly AsyncLocal<int> Flowing = new();

    public static async ValueTask<T> Echo<T>(T value) => await Wait.Of(value);
    public static async Task<int> SizeAsync<T>(int x) => await Wait.Value(x) + typeof(T).Name.Length;
    public static async Task<int> ClosedAsync(this Node node, int x) => await Wait.Of(node) is { } found ? found.A - x : -x;
    public static async ValueTask<int> ThroughAsync<T>(T op, int x) where T : IOp => await op.RunAsync(x) + await op.RunAsync(1);
    public static async Task<int> DownAsync(int count, int x, IOp op) => count <= 0 ? x : await DownAsync(count - 1, await op.RunAsync(x), op);
    public static Task<int> Forward(Func<int, Task<int>> function, int x) => function(x);
    public static Task<int> StoreAndForward(IOp op, int x) => op.RunAsync(Flowing.Value = x);
    public static async Task Store(int x) { Flowing.Value = x; await Wait.Done(); Trace.Mix(Flowing.Value); }

    public static async IAsyncEnumerable<int> StepsAsync(int count, Func<int, Task<int>> function)
    {
        try
        {
            for (int i = 0; i < count; i++)
                yield return await function(i);
        }
        finally
        {
            Trace.Mix(await Wait.Of(count));
        }
    }
}

// Things to await, which wait when the program's schedule says so.
static class Wait
{
    public static Paused Pause() => new(Program.Waits());
    public static Task Done() => Of(0);
    public static ValueTask<T> Value<T>(T value) => Program.Waits() ? new(Loop.Later(value)) : new(value);
    public static Task<T> Of<T>(T value) => Program.Waits() ? Loop.Later(value) : Task.FromResult(value);
    public static ValueTask<T> Sourced<T>(T value) => Source<T>.Of(value, Program.Waits());
    public static Task<int> Fails(int code) => Loop.Fails(new Boom(code), Program.Waits());
}
