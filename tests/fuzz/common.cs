// Pasted into the namespace of each generated program, so that no two share a profile.
partial interface IOp
{
    int Apply(int x);
    int Twice(int x) => Apply(Apply(x));
}

partial struct Pair : IOp
{
    public int X;
    public long Y;
    public Node N;

    public int Apply(int x) => X += x;
    public readonly int Peek(int x) => x ^ X ^ (int)Y;
}

struct Big
{
    public Pair First, Second;
    public short S;
    public double D;

    public static Big Swapped(Big big) => big with { First = big.Second, Second = big.First };
}

partial struct Wrapper<T>(T inner) : IOp where T : IOp
{
    T inner = inner;

    public int Apply(int x) => inner.Apply(x + 1) - 1;
}

sealed partial class Cell : IDisposable
{
    public int Value;
    public Cell Inner;

    public void Dispose() => Trace.Mix(Value);
}

interface IScale { int Scale(int x); }

// Only classes that load late derive from this.
class Tool
{
    public int Wear;

    public virtual int Use(int x) => x + Wear++;
}

// Only those give Weigh and Scale other code.
abstract partial class Node : IOp, IScale
{
    public static int Shared;
    public int A;
    public long B;
    public byte C;
    public Node Next;
    public Pair P;

    public int Scale(int x) => x * 5 + C;
    public virtual int Weigh(int x) => x - A;
    public virtual int Apply(int x) => x + A;
    public virtual T Pick<T>(T first, T second, int x) => (x & 1) == 0 ? first : second;
    public virtual void Visit(Cell cell, ref int x) => cell.Value += x++;
}

static class Generic<T>
{
    public static int Calls;

    public static int Count(int x) => x + Calls++ + (typeof(T).IsValueType ? 1 : 2);
}

static partial class Helpers
{
    public static int Size<T>(int x) => x + typeof(T).Name.Length;
    public static int Closed(this Node node, int x) => node == null ? -x : node.A - x;
    public static int Through<T>(T op, int x) where T : IOp => op.Apply(x) + op.Apply(1);
    public static int Invoke(Func<int, int> function, int x) => function(x);
    public static ref int Larger(ref int a, ref int b) => ref a > b ? ref a : ref b;
    public static int Down(int count, int x, IOp op) => count <= 0 ? x : Down(count - 1, op.Apply(x), op);

    public static IEnumerable<int> Steps(int count, Func<int, int> function)
    {
        try
        {
            for (int i = 0; i < count; i++)
                yield return function(i);
        }
        finally
        {
            Trace.Mix(count);
        }
    }
}
