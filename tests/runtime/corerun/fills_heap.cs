// Fills the heap in several ways, letting go of it all in between. The last line is how far the process grew, in MB.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;
using System.Threading;

class Link(Link next, int size)
{
    public Link Next = next;
    public readonly byte[] Load = new byte[size];
}

static class Program
{
    static Link kept;

    static void Fill(string name, Action fill)
    {
        try
        {
            fill();
        }
        catch (OutOfMemoryException)
        {
            kept = null;
            Console.WriteLine(name);
        }
    }

    static void Chain(int size)
    {
        while (true) kept = new Link(kept, size);
    }

    // Leaves gaps that no large object fits.
    static void ChainAroundGaps()
    {
        for (long i = GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / 400; i > 0; i--) kept = new Link(kept, 200);
        for (Link link = kept; link?.Next?.Next != null; link = link.Next.Next) link.Next = link.Next.Next;
        Chain(1 << 20);
    }

    static void ChainOnThreads()
    {
        var threads = new List<Thread>();
        OutOfMemoryException failure = null;
        using var start = new ManualResetEventSlim();
        for (int i = 0; i < 4; i++)
        {
            threads.Add(new Thread(() =>
            {
                try
                {
                    start.Wait();
                    for (Link link = null; ;) link = new Link(link, 1000);
                }
                catch (OutOfMemoryException exception)
                {
                    failure = exception;
                }
            }));
        }
        threads.ForEach(thread => thread.Start());
        start.Set();
        threads.ForEach(thread => thread.Join());
        throw failure;
    }

    static void Main()
    {
        long before = Process.GetCurrentProcess().WorkingSet64;
        Fill("small", () => Chain(200));
        Fill("large", () => Chain(100_000));
        Fill("gaps", ChainAroundGaps);
        Fill("list", () => { for (var list = new List<long>(); ;) list.Add(1); });
        Fill("text", () => { for (var text = new StringBuilder(); ;) text.Append('x', 5000); });
        Fill("threads", ChainOnThreads);
        Console.WriteLine((Process.GetCurrentProcess().PeakWorkingSet64 - before) >> 20);
    }
}
