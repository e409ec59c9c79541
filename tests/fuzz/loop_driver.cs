// Runs generated loops over data of many lengths and patterns, which in some rounds overlaps.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

sealed class Tally
{
    public int Count;
    public long Total;
}

sealed class Rig
{
    const int Rounds = 36, SteadyRounds = 12;
    static readonly long[] Edges = [0, 1, -1, 127, 128, 255, 256, 32767, -32768, 65535, int.MaxValue, int.MinValue, long.MinValue];
    static readonly double[] FloatEdges = [0, -0.0, double.NaN, double.PositiveInfinity, 3e9, -3e9, 2147483648, 1e-42, 0.5];

    readonly List<Action> readers = [];
    readonly Dictionary<Type, object> made = [];
    ulong state;
    int round;
    byte[] shared;

    public int Start, End;
    public Tally Tally;

    // The first rounds are all alike, and long, so that tier 1 vectorises.
    bool IsOdd(int oneIn) => round >= SteadyRounds && Next(oneIn) == 0;

    int Next(int bound)
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return (int)((state >> 32) * (ulong)bound >> 32);
    }

    public T Value<T>() where T : unmanaged
    {
        long number = Next(round % 3 == 0 ? 4 : 60) == 0 ? Edges[Next(Edges.Length)] : round % 2 == 0 ? Next(100) : (long)state >> Next(64);
        double real = Next(40) == 0 ? FloatEdges[Next(FloatEdges.Length)] : number % 100000 / 8.0;
        if (typeof(T) == typeof(float))
            return Unsafe.BitCast<float, T>((float)real);
        return typeof(T) == typeof(double) ? Unsafe.BitCast<double, T>(real) : Unsafe.As<long, T>(ref number);
    }

    int Length() => Math.Max(End + (IsOdd(12) ? -Next(40) : 2), 0);

    void Fill<T>(Span<T> items) where T : unmanaged
    {
        foreach (ref T item in items)
            item = Value<T>();
    }

    // The sign and the payload of a NaN are not specified.
    static void Mix<T>(Span<T> items) where T : unmanaged
    {
        foreach (T item in items)
            Trace.Mix(item is float.NaN or double.NaN ? 1 : item is float or double ? BitConverter.DoubleToInt64Bits(Convert.ToDouble(item)) : item.GetHashCode());
    }

    public T[] Array<T>() where T : unmanaged
    {
        if (IsOdd(60))
            return null;
        if (made.TryGetValue(typeof(T[]), out object earlier) && IsOdd(3))
            return (T[])earlier;
        var items = new T[Length()];
        Fill<T>(items);
        made[typeof(T[])] = items;
        readers.Add(() => Mix<T>(items));
        return items;
    }

    // Floats share memory only with their own kind, which cannot see a NaN's bits.
    public Span<T> Span<T>() where T : unmanaged
    {
        if (round < SteadyRounds || round % 2 == 0)
            return Array<T>();
        if (typeof(T) == typeof(float) || typeof(T) == typeof(double))
        {
            if (!made.TryGetValue(typeof(T), out object floats))
            {
                Fill<T>((T[])(made[typeof(T)] = floats = new T[Math.Max(End, 0) + 60]));
                readers.Add(() => Mix<T>((T[])floats));
            }
            return ((T[])floats).AsSpan(Next(40), Length());
        }
        int size = Unsafe.SizeOf<T>(), offset = Next(3) == 0 ? Next(shared.Length / 2) : Next(2) == 0 ? Next(4) * size : Next(70);
        return MemoryMarshal.Cast<byte, T>(shared.AsSpan(offset))[..Length()];
    }

    public List<T> List<T>() where T : unmanaged
    {
        var items = new List<T>(new T[Length()]) { Capacity = Math.Max(End, 0) + 50 };
        Fill(CollectionsMarshal.AsSpan(items));
        readers.Add(() => Mix(CollectionsMarshal.AsSpan(items)));
        readers.Add(() => Trace.Mix(VersionOf<T>.Of(items)));
        return items;
    }

    public string Text() => new(Array<char>());

    static class VersionOf<T>
    {
        [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_version")]
        public static extern ref int Of(List<T> list);
    }

    public static void Check(int seed, Func<Rig, long> loop)
    {
        var rig = new Rig { state = (ulong)seed };
        for (; rig.round < Rounds; rig.round++)
        {
            (rig.Start, rig.End) = (rig.IsOdd(4) ? rig.Next(20) - 1 : 1, rig.round < SteadyRounds ? 150 : rig.Next(140));
            (rig.Tally, rig.shared) = (new Tally(), new byte[rig.round < SteadyRounds ? 0 : 2600]);
            rig.Fill<byte>(rig.shared);
            try { Trace.Mix(loop(rig)); }
            catch (Exception error) { Trace.Caught(error); }
            rig.readers.ForEach(read => read());
            Mix<byte>(rig.shared);
            Trace.Mix(rig.Tally.Count + rig.Tally.Total);
            rig.readers.Clear();
            rig.made.Clear();
        }
    }
}
