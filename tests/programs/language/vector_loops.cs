// Loops that tier 1 vectorises give the results of one trip at a time: with overlapping memory, at the element that throws,
// and while another thread writes the elements that a conditional store leaves alone.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Loops
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    [MethodImpl(Apart)]
    public static void Shift(ReadOnlySpan<int> from, Span<int> to, int count)
    {
        for (int i = 0; i < count; i++)
            to[i] = from[i] + 1;
    }

    [MethodImpl(Apart)]
    public static void Backwards(ReadOnlySpan<short> from, Span<short> to)
    {
        for (int i = from.Length - 1; i >= 0; i--)
            to[i] = (short)(from[i] + i);
    }

    [MethodImpl(Apart)]
    public static void Widen(ReadOnlySpan<byte> from, Span<int> to)
    {
        for (int i = 0; i < to.Length; i++)
            to[i] = from[i] * 3;
    }

    [MethodImpl(Apart)]
    public static void Quantize(float[] from, byte[] to, float scale)
    {
        for (int i = 0; i < from.Length; i++)
            to[i] = (byte)Math.Clamp((int)(from[i] * scale), 0, 255);
    }

    [MethodImpl(Apart)]
    public static int CopyUntil(byte[] from, byte[] to, int stop)
    {
        for (int i = 0; i < from.Length; i++)
        {
            if (from[i] == stop)
                return i;
            to[i] = from[i];
        }
        return -1;
    }

    [MethodImpl(Apart)]
    public static (long, int, int) Summarize(List<int> items)
    {
        (long sum, int least, int odd) = (0, int.MaxValue, 0);
        foreach (int item in items)
        {
            sum += item;
            if (item < least)
                least = item;
            if ((item & 1) != 0)
                odd++;
        }
        return (sum, least, odd);
    }

    [MethodImpl(Apart)]
    public static void Double(List<int> items)
    {
        for (int i = 0; i < items.Count; i++)
            items[i] *= 2;
    }

    [MethodImpl(Apart)]
    public static int CountVowels(string text)
    {
        int count = 0;
        foreach (char letter in text)
            count += letter == 'a' || letter == 'e' ? 1 : 0;
        return count;
    }

    [MethodImpl(Apart)]
    public static void Map(int[] items, Func<int, int> function)
    {
        for (int i = 0; i < items.Length; i++)
            items[i] = function(items[i]);
    }

    [MethodImpl(Apart)]
    public static void Mark(int[] chosen, int[] marks, int mark)
    {
        for (int i = 0; i < chosen.Length; i++)
        {
            if (chosen[i] != 0)
                marks[i] = mark;
        }
    }

    [MethodImpl(Apart)]
    public static int FindZero(ReadOnlySpan<byte> bytes)
    {
        int i = 0;
        while (i < bytes.Length && bytes[i] != 0)
            i++;
        return i;
    }

    [MethodImpl(Apart)]
    public static int FindZeroUnchecked(ref byte first, int most)
    {
        int i = 0;
        while (i < most && Unsafe.Add(ref first, i) != 0)
            i++;
        return i;
    }

    [MethodImpl(Apart)]
    public static int SumChosen(int[] chosen, ref int first)
    {
        int sum = 0;
        for (int i = 0; i < chosen.Length; i++)
            sum += chosen[i] > 0 ? Unsafe.Add(ref first, i) : 0;
        return sum;
    }

    [MethodImpl(Apart)]
    public static float SumFloats(float[] items)
    {
        float sum = 0;
        foreach (float item in items)
            sum += item;
        return sum;
    }
}

static class Program
{
    const int Size = 300;

    static int[] Numbers(int round) => Enumerable.Range(round, Size + round % 37).Select(i => i * 7919 % 1000 - 400).ToArray();
    static long Hash(int[] items) => items.Aggregate(0L, (hash, item) => hash * 31 + item);

    // The first rounds are plain, and the later ones are the edge cases.
    static void Show(string name, Func<int, int, long> round)
    {
        long hash = 0;
        for (int i = 0; i < 200; i++)
            hash = hash * 131 + round(i, i < 120 ? 0 : i - 119);
        Console.WriteLine($"{name}: {hash}");
    }

    static long AnotherThreadKeepsItsElements()
    {
        int[] chosen = Enumerable.Range(0, Size).Select(i => i * i % 7 % 2).ToArray(), marks = new int[Size];
        int other = Array.IndexOf(chosen, 0, Size / 2), lost = 0, marked = 0;
        var thread = new Thread(() =>
        {
            for (int count = 1; Volatile.Read(ref marked) == 0; count++)
                lost += Interlocked.Increment(ref marks[other]) != count ? 1 : 0;
        });
        thread.Start();
        for (int round = 0; round < 5000; round++)
            Loops.Mark(chosen, marks, round);
        Volatile.Write(ref marked, 1);
        thread.Join();
        marks[other] = 0;
        return Hash(marks) + lost;
    }

    [DllImport("libc")] static extern unsafe byte* mmap(nint address, nint length, int protection, int flags, int file, nint offset);
    [DllImport("libc")] static extern unsafe int mprotect(byte* address, nint length, int protection);

    static unsafe void ReadUpToAnUnmappedPage()
    {
        const int Half = 1 << 16, ReadAndWrite = 3, PrivateAndAnonymous = 0x22;
        byte* end = mmap(0, 2 * Half, ReadAndWrite, PrivateAndAnonymous, -1, 0) + Half;
        mprotect(end, Half, 0);
        new Span<byte>(end - Half, Half - 1).Fill(1);
        Show("the end of memory", (round, edge) =>
        {
            int[] chosen = Numbers(round);
            int count = edge == 0 ? chosen.Length : edge;
            Array.Clear(chosen, count, chosen.Length - count);
            return Loops.FindZero(new(end - count, edge == 0 ? count : int.MaxValue)) + Loops.FindZeroUnchecked(ref *(end - count), 1000) +
                Loops.SumChosen(chosen, ref *((int*)end - count));
        });
    }

    static void Main()
    {
        Show("overlap", (round, edge) =>
        {
            int[] items = Numbers(round);
            Loops.Shift(items.AsSpan(40), items.AsSpan(edge), 200);
            return Hash(items);
        });
        Show("overlap, backwards", (round, edge) =>
        {
            int[] items = Numbers(round);
            Span<short> halves = MemoryMarshal.Cast<int, short>(items.AsSpan());
            Loops.Backwards(halves.Slice(40, 400), halves[(81 - edge)..]);
            return Hash(items);
        });
        Show("overlap of two sizes", (round, edge) =>
        {
            int[] items = Numbers(round);
            Loops.Widen(MemoryMarshal.AsBytes(items.AsSpan(200 - 2 * edge)), items.AsSpan(edge, 150));
            return Hash(items);
        });
        Show("too short", (round, edge) =>
        {
            int[] to = new int[Size - 3 * edge];
            try { Loops.Shift(Numbers(round), to, Size); }
            catch (IndexOutOfRangeException) { to[0] = -1; }
            return Hash(to);
        });
        Show("quantize", (round, edge) =>
        {
            float[] from = Array.ConvertAll(Numbers(round), n => n % 50 == 0 ? float.NaN : n / 3f);
            var to = new byte[from.Length];
            Loops.Quantize(from, to, edge % 2 == 0 ? 1.5f : 1e9f);
            return Hash(Array.ConvertAll(to, n => (int)n));
        });
        Show("copy until", (round, edge) =>
        {
            byte[] from = Array.ConvertAll(Numbers(round), n => (byte)(n & 127)), to = new byte[from.Length];
            from[Size - 1 - 3 * edge] = 200;
            return Loops.CopyUntil(from, to, edge % 9 == 8 ? 456 : 200) + Hash(Array.ConvertAll(to, n => (int)n));
        });
        Show("list", (round, edge) =>
        {
            List<int> items = [.. Numbers(round).Skip(4 * edge)];
            Loops.Double(items);
            items.Add(round);
            (long sum, int least, int odd) = Loops.Summarize(items);
            return sum * 1000 + least * 2 + odd;
        });
        Show("string", (round, edge) => Loops.CountVowels(string.Concat(Numbers(round).Skip(4 * edge).Select(n => (char)('a' + (n & 7))))));
        Show("delegate", (round, edge) =>
        {
            int[] items = Numbers(round);
            Loops.Map(items, edge % 4 == 3 ? item => -item : item => item * round + 1);
            return Hash(items);
        });
        Show("floats", (round, edge) => BitConverter.SingleToInt32Bits(Loops.SumFloats(Array.ConvertAll(Numbers(round), n => 1f / (n | 1)))));
        ReadUpToAnUnmappedPage();
        Console.WriteLine($"another thread: {AnotherThreadKeepsItsElements()}");
    }
}
