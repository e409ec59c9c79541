// Iterator methods that read one another, which tier 1 merges into one loop. Each is disposed of once and in order,
// however the loop ends: early rounds run to the end, and later ones break, throw and change their delegates.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

static class Program
{
    static long trail;
    static int failAt = -1;
    static IEnumerator<int> kept;

    static void Note(int what) => trail = trail * 31 + what;

    static IEnumerable<int> UpTo(int count)
    {
        try
        {
            for (int i = 0; i < count; i++)
            {
                if (i == failAt) throw new InvalidOperationException("source");
                yield return i;
            }
        }
        finally { Note(1); }
    }

    static IEnumerable<U> Map<T, U>(this IEnumerable<T> source, Func<T, U> change)
    {
        foreach (T item in source) yield return change(item);
    }

    static IEnumerable<T> Keep<T>(this IEnumerable<T> source, Func<T, bool> test)
    {
        try
        {
            foreach (T item in source)
                if (test(item)) yield return item;
        }
        finally { Note(2); }
    }

    static IEnumerable<T> First<T>(this IEnumerable<T> source, int count)
    {
        if (count == 0) yield break;
        foreach (T item in source)
        {
            yield return item;
            if (--count == 0) yield break;
        }
    }

    static IEnumerable<T> Then<T>(this IEnumerable<T> first, IEnumerable<T> second)
    {
        foreach (T item in first) yield return item;
        foreach (T item in second) yield return item;
    }

    static IEnumerable<int> Triangle(this IEnumerable<int> rows)
    {
        foreach (int row in rows)
            foreach (int column in UpTo(row % 4)) yield return row + column;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Plain(int count, int stop)
    {
        long sum = 0;
        foreach (long square in UpTo(count).Map(x => 7 * x).Keep(x => x % 3 != 0).Map(x => (long)x * x))
        {
            if (square == stop) break;
            sum += square;
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Given(int count, Func<int, int> change)
    {
        long sum = 0;
        try
        {
            foreach (int item in UpTo(count).Map(change).Keep(x => 1000 / (x + 1) != 0).First(count / 2)) sum += item;
        }
        catch (Exception e)
        {
            Note(e.GetType().Name.Length);
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long InRounds(IEnumerable<int> source, int rounds)
    {
        long sum = 0;
        for (int round = 0; round < rounds; round++)
            foreach (int item in source.Keep(x => x != round).Map(x => x + round)) sum = sum * 3 + item;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Twice(int count)
    {
        IEnumerable<int> odd = UpTo(count).Keep(x => x % 2 == 1);
        long sum = 0;
        foreach (int item in odd.Then(odd.Map(x => -3 * x))) sum = sum * 5 + item;
        foreach (int item in odd.Triangle()) sum = sum * 7 + item;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long HandedOver(int count, int at)
    {
        IEnumerator<int> items = UpTo(count).Map(x => x * x).Keep(x => x != 4).GetEnumerator();
        long sum = 0;
        while (items.MoveNext())
        {
            sum += items.Current;
            if (items.Current != at) continue;
            kept = items;
            break;
        }
        return sum;
    }

    sealed class Cell { public int Value; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Optional(int n)
    {
        Cell cell = new() { Value = n }, held = null;
        try
        {
            if (n % 5 != 0) held = cell;
            cell.Value += 100 / (n % 7);
            if (n % 11 == 0) held = null;
            return held.Value;
        }
        catch (Exception e)
        {
            return held == null ? e.GetType().Name.Length : -held.Value;
        }
    }

    static void Main()
    {
        int[] array = [3, 1, 4, 1, 5, 9, 2, 6];
        for (int round = 0; round < 1500; round++)
        {
            bool isLate = round >= 1200;
            failAt = isLate && round % 7 == 0 ? round % 13 : -1;
            try
            {
                Note((int)Given(isLate ? round % 9 : 30, isLate && round % 3 == 0 ? x => x - 3 : x => x + 1));
                Note(Optional(isLate ? round : 1));
                Note((int)Plain(isLate ? round % 20 : 40, isLate && round % 2 == 0 ? 196 : -1));
                Note((int)InRounds(isLate && round % 5 == 0 ? UpTo(6) : isLate && round % 31 == 0 ? null : array, 3));
                Note((int)Twice(12));
                Note((int)HandedOver(20, isLate ? 49 : -1));
                while (kept != null && kept.MoveNext()) Note(kept.Current);
            }
            catch (Exception e) when (e is InvalidOperationException or NullReferenceException)
            {
                Note(e.GetType().Name.Length);
            }
            if (round % 150 == 149) Console.WriteLine($"{round}: {trail:x16}");
        }
    }
}
