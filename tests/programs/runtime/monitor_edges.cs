// Locks that recurse deeply, that move while threads wait for them, that time out and that are interrupted.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    static Thread Blocked(ThreadStart body)
    {
        var thread = new Thread(body);
        thread.Start();
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0) Thread.Yield();
        return thread;
    }

    static void DeepRecursion(object gate)
    {
        const int Depth = 10_000;
        for (int i = 0; i < Depth; i++) Monitor.Enter(gate);
        var pulser = new Thread(() => { lock (gate) Monitor.Pulse(gate); });
        pulser.Start();
        bool pulsed = Monitor.Wait(gate);
        GC.Collect();
        int exits = 0;
        for (; Monitor.IsEntered(gate); exits++) Monitor.Exit(gate);
        pulser.Join();
        Console.WriteLine($"pulsed {pulsed}, exits {exits}");
    }

    static void MovingWhileContended()
    {
        var gate = new object();
        int hash = RuntimeHelpers.GetHashCode(gate), entered = 0;
        var threads = new Thread[5];
        lock (gate)
        {
            for (int i = 0; i < threads.Length; i++) threads[i] = Blocked(() => { lock (gate) entered++; });
            var impatient = new Thread(() => Console.WriteLine("in time " + Monitor.TryEnter(gate, 10)));
            impatient.Start();
            impatient.Join();
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        }
        foreach (Thread thread in threads) thread.Join();
        Console.WriteLine($"entered {entered}, same hash {hash == RuntimeHelpers.GetHashCode(gate)}");
    }

    static void Interruption()
    {
        var gate = new object();
        Thread waiter = Blocked(() =>
        {
            lock (gate)
                try { Monitor.Wait(gate); }
                catch (ThreadInterruptedException) { Console.WriteLine("wait interrupted, holds " + Monitor.IsEntered(gate)); }
        });
        waiter.Interrupt();
        waiter.Join();

        lock (gate)
        {
            Thread enterer = Blocked(() =>
            {
                try { Monitor.Enter(gate); }
                catch (ThreadInterruptedException) { Console.WriteLine("enter interrupted, holds " + Monitor.IsEntered(gate)); }
            });
            enterer.Interrupt();
            enterer.Join();
            Console.WriteLine("pulsed " + Monitor.Wait(gate, 5));
        }
    }

    static void Main()
    {
        DeepRecursion(new object());
        DeepRecursion("a literal");
        DeepRecursion(typeof(Program));
        MovingWhileContended();
        Interruption();
        try { Monitor.Exit(new object()); }
        catch (SynchronizationLockException e) { Console.WriteLine(e.Message); }
    }
}
