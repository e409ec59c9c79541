// Each loop would take many seconds. A collection must not have to wait for its end.
using System;
using System.Threading;

static unsafe class Program
{
    static volatile bool stop;
    static long progress;

    static bool Step(ref ulong x, long i)
    {
        x = x * 6364136223846793005 / (ulong)(i | 1) + 1;
        Volatile.Write(ref progress, progress + (long)(x & 1) + 1);
        return stop;
    }

    static bool Up(int n) { ulong x = 1; for (int i = 0; i < n; i++) if (Step(ref x, i)) return true; return false; }
    static bool Down(int n) { ulong x = 1; for (int i = n; i > 0; i--) if (Step(ref x, i)) return true; return false; }
    static bool Around(int n) { ulong x = 1; int i = n; do if (Step(ref x, i)) return true; while (++i != n); return false; }
    static bool Constant(int _) { ulong x = 1; for (int i = 0; i < 2_000_000_000; i++) if (Step(ref x, i)) return true; return false; }
    static bool Calling(int n) { ulong x = 1; for (int i = 0; i < n / 4; i++) if (Step(ref x, (long)Math.Sin(i))) return true; return false; }

    static bool Walking(int n)
    {
        byte* start = (byte*)System.Runtime.InteropServices.NativeMemory.AllocZeroed((nuint)n);
        ulong x = 1;
        for (byte* at = start; at < start + n; at++) if (Step(ref x, *at)) return true;
        return false;
    }

    static void Main()
    {
        foreach (Func<int, bool> loop in new Func<int, bool>[] { Up, Down, Around, Constant, Calling, Walking })
        {
            (stop, progress) = (false, 0);
            bool wasStopped = false;
            var worker = new Thread(() => wasStopped = loop(int.MaxValue));
            worker.Start();
            while (Volatile.Read(ref progress) < 100_000) Thread.Sleep(1);
            for (int i = 0; i < 3; i++) GC.Collect();
            stop = true;
            worker.Join();
            if (!wasStopped) Console.WriteLine($"the collection waited for {loop.Method.Name}");
        }
        Console.WriteLine("done");
    }
}
