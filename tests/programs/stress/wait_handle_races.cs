// Threads pass counts through events, semaphores and mutexes, with every kind of wait. None may be lost or doubled.
using System;
using System.Linq;
using System.Threading;

static class Program
{
    const int Racers = 4, Turns = 500;

    static void Race(Action<int> body)
    {
        Thread[] threads = [.. Enumerable.Range(0, Racers).Select(number => new Thread(() => body(number)))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
    }

    static void Diners()
    {
        Mutex[] forks = [.. Enumerable.Range(0, Racers).Select(_ => new Mutex())];
        var uses = new int[Racers];
        Race(left =>
        {
            int right = (left + 1) % Racers;
            for (int turn = 0; turn < Turns; turn++)
            {
                WaitHandle.WaitAll([forks[left], forks[right]]);
                int before = uses[left];
                if (turn % 8 == 0) Thread.Yield();
                (uses[left], uses[right]) = (before + 1, uses[right] + 1);
                forks[left].ReleaseMutex();
                forks[right].ReleaseMutex();
            }
        });
        Console.WriteLine($"forks were used {string.Join(' ', uses)} times");
    }

    static void Tickets()
    {
        Semaphore[] kinds = [new(0, int.MaxValue), new(0, int.MaxValue)];
        using var stop = new ManualResetEvent(false);
        var taken = new int[2];
        int producers = 2;
        Race(number =>
        {
            if (number < 2)
            {
                for (int turn = 0; turn < Turns; turn++) kinds[number].Release(1 + number);
                if (Interlocked.Decrement(ref producers) == 0) stop.Set();
                return;
            }

            // The first that is ready wins, so the stop is seen only when no ticket is left.
            for (int index; (index = WaitHandle.WaitAny([kinds[0], kinds[1], stop])) != 2;) Interlocked.Increment(ref taken[index]);
        });
        Console.WriteLine($"tickets taken: {taken[0]} and {taken[1]}");
    }

    // Each turn opens a handle and closes it, which must not disturb the others'.
    static void Ring()
    {
        AutoResetEvent[] inboxes = [.. Enumerable.Range(0, Racers).Select(number => new AutoResetEvent(number == 0))];
        int passes = 0, outOfTurn = 0;
        Race(number =>
        {
            inboxes[number].WaitOne();
            for (int turn = 0; turn < Turns; turn++)
            {
                using var own = new Semaphore(1, 1);
                if (!own.WaitOne(0) || passes++ % Racers != number) outOfTurn++;
                AutoResetEvent next = inboxes[(number + 1) % Racers];
                if (turn == Turns - 1) next.Set(); else WaitHandle.SignalAndWait(next, inboxes[number]);
            }
        });
        Console.WriteLine($"the token was passed {passes} times, {outOfTurn} out of turn");
    }

    static void Main()
    {
        Diners();
        Tickets();
        Ring();
    }
}
