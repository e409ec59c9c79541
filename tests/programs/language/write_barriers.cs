// Each way of storing a young object into an old one must mark every card that it touches. Under
// --stress=gc, each collection checks that.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

[InlineArray(220)]
struct Many
{
    object element;
}

// Its references are less than a card apart, so they share one or not, by where it lies.
[StructLayout(LayoutKind.Explicit)]
struct Pair
{
    [FieldOffset(8)] public object First;
    [FieldOffset(288)] public object Last;
}

static class Program
{
    const int Count = 12;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Copy<T>(ref T to, in T from) => to = from;

    static void Check<T>(string name, Action<T[], int> fill, Func<T, object> read)
    {
        var old = new T[Count];
        int sum = 0;
        for (int i = 0; i < Count; i++)
        {
            // Makes the array old, and all that it refers to, which leaves its cards clean.
            GC.Collect();
            GC.Collect(0);
            fill(old, i);
            GC.Collect(0);
            sum += (int)read(old[i]);
        }
        Console.WriteLine($"{name} {sum}");
    }

    static void Main()
    {
        Check<object>("store", (old, i) => old[i] = i, value => value);
        Check<object>("volatile", (old, i) => Volatile.Write(ref old[i], i), value => value);
        Check<object>("exchange", (old, i) => Interlocked.Exchange(ref old[i], i), value => value);
        Check<object>("compare", (old, i) => Interlocked.CompareExchange(ref old[i], i, null), value => value);
        Check<Pair>("pair", (old, i) => Copy(ref old[i], new Pair { First = i, Last = i }), pair => pair.First);
        Check<Many>("many", (old, i) =>
        {
            var many = new Many();
            foreach (ref object element in many)
                element = i;
            Copy(ref old[i], many);
        }, many => many[200]);
    }
}
