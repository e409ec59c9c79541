// Counted loops of every shape give the same sums on either side of a strip's end, at the ends of their counters' ranges,
// and while their arrays move.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)] static long Up(int from, int to) { long s = 0; for (int i = from; i < to; i++) s = s * 3 + i; return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Down(int from, int to) { long s = 0; for (int i = to; i > from; i--) s = s * 3 + i; return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Unequal(int from, int to) { long s = 0; for (int i = from; i != to; i++) s = s * 3 + i; return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long DownToZero(int count) { long s = 0; for (int i = count - 1; i >= 0; i -= 3) s = s * 3 + i; return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Unsigned(uint from, uint to) { long s = 0; for (uint i = from; i < to; i++) s = s * 3 + i; return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Wide(long from, long to) { long s = 0; for (long i = from; i < to; i++) s = s * 3 + i; return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long AtLeastOnce(int from, int to) { long s = 0; do s = s * 3 + from; while (++from < to); return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long TestFirst(int from, int to) { long s = 0; do s = s * 3 + from; while (from++ < to); return s; }
    [MethodImpl(MethodImplOptions.NoInlining)] static long Strided(int[] a) { long s = 0; for (int i = 0; i < a.Length; i += 100) s = s * 3 + a[i]; return s; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Walk(int[] a)
    {
        long s = 0;
        ref int end = ref Unsafe.Add(ref a[0], a.Length - 1);
        for (ref int at = ref a[0]; Unsafe.IsAddressLessThan(ref at, ref end); at = ref Unsafe.Add(ref at, 1))
        {
            s = s * 3 + at;
            if (at == 5000) GC.Collect(0);
        }
        return s;
    }

    static void Main()
    {
        for (int i = 0; i < 20; i++) Console.Write(i % 10 == 9 ? Round(i) + "\n" : Round(i) == 0 ? "!" : "");
    }

    static long Round(int round)
    {
        long hash = 0;
        void Add(long value) => hash = hash * 1000003 + value;
        foreach (int length in new[] { 0, 1, 2, 1500 + round, 2047, 2048, 2049, 2340, 2341, 2730, 2731, 3276, 3277, 4096, 4097, 9001 })
        {
            foreach (int from in new[] { 0, -1000, int.MinValue, int.MaxValue - 1 - length })
            {
                int to = from + length;
                Add(Up(from, to)); Add(Up(to, from)); Add(Down(from, to)); Add(Unequal(from, to)); Add(TestFirst(from, to));
                Add(AtLeastOnce(from, to)); Add(AtLeastOnce(to, from));
            }
            Add(Unequal(int.MaxValue - 7, int.MinValue + length));
            Add(DownToZero(length));
            Add(Unsigned(uint.MaxValue - (uint)length, uint.MaxValue)); Add(Unsigned(int.MaxValue - 9, int.MaxValue + (uint)length));
            Add(Wide(long.MaxValue - length, long.MaxValue)); Add(Wide(-5, length));
            var numbers = new int[length + 1];
            for (int i = 0; i < numbers.Length; i++) numbers[i] = i;
            Add(Strided(numbers)); Add(Walk(numbers));
        }
        return hash;
    }
}
