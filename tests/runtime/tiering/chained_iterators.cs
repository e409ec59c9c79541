using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

static class Chain
{
    static IEnumerable<int> UpTo(int count)
    {
        for (int i = 0; i < count; i++) yield return i;
    }

    static IEnumerable<int> Squares(IEnumerable<int> source)
    {
        foreach (int item in source) yield return item * item;
    }

    static IEnumerable<int> Odd(IEnumerable<int> source)
    {
        foreach (int item in source)
            if (item % 2 == 1) yield return item;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum(int count)
    {
        int sum = 0;
        foreach (int item in Odd(Squares(Odd(UpTo(count))))) sum += item;
        return sum;
    }

    static void Main()
    {
        for (int i = 0; i < 1000; i++) Sum(10);
        long before = GC.GetAllocatedBytesForCurrentThread();
        int sum = Sum(10);
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
        Console.WriteLine($"{sum}, {allocated} bytes");
    }
}
