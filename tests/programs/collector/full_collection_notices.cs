// A thread hears that a full blocking collection approaches, and that it has ended.
// heap stress: 0
using System;
using System.Runtime;
using System.Threading;

static class Program
{
    const int Patience = 20_000;

    static readonly object[] kept = new object[4096];

    static void Poll(string when) => Console.WriteLine($"{when}: {GC.WaitForFullGCApproach(0)} {GC.WaitForFullGCComplete(0)}");

    // Allocates until it is told, as a server would before it sends its requests elsewhere and collects.
    static void Approach(string title, int bytes)
    {
        GC.Collect();
        GC.RegisterForFullGCNotification(99, 99);
        var status = GCNotificationStatus.Timeout;
        for (int i = 0; i < 200_000 && status == GCNotificationStatus.Timeout; i++)
        {
            kept[i % kept.Length] = new byte[bytes];
            if (i % 16 == 0) status = GC.WaitForFullGCApproach(0);
        }
        Console.WriteLine($"{title} approach: {status}");

        var listener = new Thread(() => status = GC.WaitForFullGCComplete(Patience));
        listener.Start();
        GC.Collect();
        listener.Join();
        Console.WriteLine($"  complete: {status}");
        Console.WriteLine($"  another approach: {GC.WaitForFullGCApproach(0)}");
        Array.Clear(kept);
    }

    static void Cancel(string title, Func<GCNotificationStatus> wait)
    {
        GC.RegisterForFullGCNotification(10, 10);
        var status = GCNotificationStatus.Failed;
        using var ready = new ManualResetEventSlim();
        var listener = new Thread(() =>
        {
            ready.Set();
            status = wait();
        });
        listener.Start();
        ready.Wait();
        Thread.Sleep(20);
        GC.CancelFullGCNotification();
        listener.Join();

        // A listener that came late finds no registration.
        Console.WriteLine($"cancelling ends the wait for {title}: {status is GCNotificationStatus.Canceled or GCNotificationStatus.NotApplicable}");
    }

    static void Refuse(Action action)
    {
        try { action(); Console.WriteLine("accepted"); }
        catch (ArgumentException e) { Console.WriteLine($"{e.GetType().Name} {e.ParamName}"); }
    }

    static void Main()
    {
        GCSettings.LatencyMode = GCLatencyMode.Batch; // Only blocking collections are announced.
        Poll("not registered");
        GC.RegisterForFullGCNotification(10, 10);
        Poll("registered");
        Console.WriteLine($"after 10 ms: {GC.WaitForFullGCApproach(10)} {GC.WaitForFullGCComplete(TimeSpan.FromMilliseconds(10))}");
        GC.Collect(0);
        Poll("after a young collection");

        Approach("small objects", 4000);
        Approach("large objects", 100_000);
        Cancel("an approach", GC.WaitForFullGCApproach);
        Cancel("an end", GC.WaitForFullGCComplete);
        Poll("cancelled");

        Refuse(() => GC.RegisterForFullGCNotification(0, 10));
        Refuse(() => GC.RegisterForFullGCNotification(10, 100));
        Refuse(() => GC.WaitForFullGCApproach(-2));
    }
}
