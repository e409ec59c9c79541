// Each method moves into optimised code in the middle of a loop, while something may point at one of its variables.
using System;
using System.Runtime.CompilerServices;

struct Counter
{
    public long Total;

    public void Add(int amount) => Total += amount;
}

static unsafe class Program
{
    const int Trips = 300_000;

    static Counter* kept;

    static ref Counter Same(ref Counter counter) => ref counter;

    static void Keep(ref Counter counter) => kept = (Counter*)Unsafe.AsPointer(ref counter);

    static long NoPointer()
    {
        Counter counter = default;
        for (int i = 0; i < Trips; i++)
            counter.Add(i & 3);
        return counter.Total;
    }

    static long KeptBeforeTheLoop()
    {
        Counter counter = default;
        Keep(ref counter);
        for (int i = 0; i < Trips; i++)
        {
            counter.Add(1);
            kept->Total += 2;
        }
        return counter.Total;
    }

    static long KeptOnTheFirstTrip()
    {
        Counter counter = default;
        for (int i = 0; i < Trips; i++)
        {
            if (i == 0)
                Keep(ref counter);
            counter.Add(1);
            kept->Total += 2;
        }
        return counter.Total;
    }

    static long HeldByTheOuterLoop()
    {
        Counter counter = default;
        for (int round = 0; round < 2; round++)
        {
            ref Counter alias = ref Same(ref counter);
            for (int i = 0; i < Trips; i++)
            {
                counter.Add(1);
                alias.Add(2);
            }
        }
        return counter.Total;
    }

    static long HeldAsANumber()
    {
        long total = 0;
        for (int round = 0; round < 2; round++)
        {
            long address = (long)&total;
            for (int i = 0; i < Trips; i++)
            {
                total++;
                *(long*)address += 2;
            }
        }
        return total;
    }

    static void Main() => Console.WriteLine(
        $"{NoPointer()} {KeptBeforeTheLoop()} {KeptOnTheFirstTrip()} {HeldByTheOuterLoop()} {HeldAsANumber()}");
}
