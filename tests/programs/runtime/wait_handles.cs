// Events, semaphores and mutexes: waits for any and for all, time-outs, abandonment, misuse and interruption.
using System;
using System.Threading;

static class Program
{
    static void Attempt(string name, Func<object> action)
    {
        try { Console.WriteLine($"{name}: {action()}"); }
        catch (AbandonedMutexException e) { Console.WriteLine($"{name}: abandoned {e.MutexIndex}"); }
        catch (Exception e) { Console.WriteLine($"{name}: {e.GetType().Name}"); }
    }

    static Thread Blocked(ThreadStart body)
    {
        var thread = new Thread(body);
        thread.Start();
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0) Thread.Yield();
        return thread;
    }

    static void OnThread(ThreadStart body)
    {
        var thread = new Thread(body);
        thread.Start();
        thread.Join();
    }

    static void Main()
    {
        var once = new AutoResetEvent(true);
        var gate = new ManualResetEvent(false);
        var tickets = new Semaphore(1, 2);
        Attempt("all, one unset", () => WaitHandle.WaitAll([once, tickets, gate], 5));
        Attempt("any takes the first that is ready", () => WaitHandle.WaitAny([gate, once, tickets], 0));
        Attempt("any again", () => WaitHandle.WaitAny([gate, once, tickets], 0));
        Attempt("none left", () => WaitHandle.WaitAny([gate, once, tickets], 5));
        Attempt("duplicates", () => WaitHandle.WaitAll([once, once], 0));
        Attempt("release two", () => tickets.Release(2));
        Attempt("release too many", () => tickets.Release());
        Attempt("signal a full semaphore", () => WaitHandle.SignalAndWait(tickets, gate, 0, false));

        Thread all = Blocked(() => Attempt("all, set later", () => WaitHandle.WaitAll([once, gate])));
        once.Set();
        gate.Set();
        all.Join();
        Attempt("the automatic event was taken", () => $"{once.WaitOne(0)} {gate.WaitOne(0)}");

        gate.Reset();
        Thread brief = Blocked(() => Attempt("set and reset at once", () => gate.WaitOne()));
        gate.Set();
        gate.Reset();
        brief.Join();

        var mutex = new Mutex(initiallyOwned: true);
        Attempt("recursion", () => mutex.WaitOne(0));
        mutex.ReleaseMutex();
        OnThread(() => Attempt("held elsewhere", () => mutex.WaitOne(5)));
        OnThread(() => Attempt("not the owner", () => { mutex.ReleaseMutex(); return "released"; }));
        mutex.ReleaseMutex();
        OnThread(() => mutex.WaitOne());
        Attempt("owner ended", () => WaitHandle.WaitAny([gate, mutex]));
        mutex.ReleaseMutex();

        Thread waiter = Blocked(() => Attempt("interrupted wait", () => gate.WaitOne()));
        waiter.Interrupt();
        waiter.Join();
        Thread.CurrentThread.Interrupt();
        Attempt("interrupted beforehand", () => { Thread.Sleep(0); return "slept"; });
        Attempt("join before start", () => new Thread(() => { }).Join(0));
        Attempt("restart", () => { waiter.Start(); return "started"; });
        Attempt("ended", () => $"{waiter.ThreadState} {waiter.IsAlive}");
        Attempt("ended priority", () => waiter.Priority);
    }
}
