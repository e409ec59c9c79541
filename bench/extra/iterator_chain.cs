// Four iterator methods, each of which reads the one before it.
using System;
using System.Collections.Generic;

static class Program
{
    static IEnumerable<int> UpTo(int count)
    {
        for (int i = 0; i < count; i++)
            yield return i;
    }

    static IEnumerable<U> Map<T, U>(this IEnumerable<T> source, Func<T, U> change)
    {
        foreach (T item in source)
            yield return change(item);
    }

    static IEnumerable<T> Keep<T>(this IEnumerable<T> source, Func<T, bool> test)
    {
        foreach (T item in source)
        {
            if (test(item))
                yield return item;
        }
    }

    static long Run()
    {
        long checksum = 0;
        foreach (long square in UpTo(500_000).Map(x => 7 * x).Keep(x => x % 3 != 0).Map(x => (long)x * x))
            checksum += square;
        return checksum;
    }

    static int Main() => Harness.Measure(Run);
}
