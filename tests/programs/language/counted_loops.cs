// Loops whose bounds checks are made once, in front. Each is warmed up in range, and then run off either end.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

public static class Program
{
    static long seen;

    [MethodImpl(NoInlining)] static void Up(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) seen += a[i + k]; }
    [MethodImpl(NoInlining)] static void UpTo(int[] a, int from, int to, int k) { for (int i = from; i <= to; i++) seen += a[i - k]; }
    [MethodImpl(NoInlining)] static void Down(int[] a, int from, int to, int k) { for (int i = to; i > from; i--) seen += a[k - i + 60]; }
    [MethodImpl(NoInlining)] static void Pairs(int[] a, int from, int to, int k) { for (int i = from; i < to; i += 2) seen += a[i + k] * a[i + 1]; }
    [MethodImpl(NoInlining)] static void Thirds(int[] a, int from, int to, int k) { for (int i = from; i < to; i += 3) seen += a[i + k]; }
    [MethodImpl(NoInlining)] static void Column(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) seen += a[i * k + 1]; }
    [MethodImpl(NoInlining)] static void Shifted(int[] a, int from, int to, int k) { for (int i = from; i < to; i++) seen += a[i << k]; }

    [MethodImpl(NoInlining)]
    static void Listed(List<int> list, int from, int to)
    {
        long sum = 0;
        for (int i = from; i < to; i++) sum += list[i];
        seen += sum;
    }

    [MethodImpl(NoInlining)]
    static void Local(int[] a, int from, int to, int k)
    {
        int[] three = [from, to, k];
        three[1] += three[2];
        seen += three[0] + three[1] + three.Length;
        if (to == 101) seen += three[k];
    }

    public static void Main()
    {
        int[] a = new int[100];
        for (int i = 0; i < a.Length; i++) a[i] = i * i + 1;
        var list = new List<int>(a) { Capacity = 200 };
        const int Most = int.MaxValue, Least = int.MinValue;
        (int, int, int)[] cases =
        [
            (0, 100, 0), (0, 101, 0), (-1, 50, 0), (-1, 50, 1), (1, 99, 1), (5, 5, 0), (7, 3, 0), (0, 50, 2), (0, 51, 2), (0, 60, -1),
            (Most - 20, Most, 30 - Most), (Most - 20, Most, Most - 30), (Least, Least + 20, Least), (0, 3, Least), (0, 5, 1 << 30), (0, 3, 31),
        ];
        foreach (var loop in new Action<int[], int, int, int>[] { Up, UpTo, Down, Pairs, Thirds, Column, Shifted, Local, (_, from, to, _) => Listed(list, from, to) })
        {
            for (int i = 0; i < 500; i++) loop(a, 1, 48, 1);
            var results = new List<string>();
            foreach (var (from, to, k) in cases)
            {
                seen = 0;
                try { loop(a, from, to, k); results.Add($"{seen}"); }
                catch (SystemException) { results.Add($"{seen}!"); }
            }
            Console.WriteLine(string.Join(' ', results));
        }
    }
}
