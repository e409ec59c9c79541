// Hashing a long string takes many milliseconds. Collections must be able to come and go meanwhile.
using System;
using System.Threading;

static class Program
{
    static volatile bool stop;

    static void Main()
    {
        string text = string.Intern(new string('a', 20 << 20));
        string copy = new(text);
        var collector = new Thread(() => { while (!stop) GC.Collect(0); });
        collector.Start();
        int most = 0;
        for (int i = 0; i < 200 && most < 10; i++)
        {
            int before = GC.CollectionCount(0);
            if (!ReferenceEquals(i % 2 == 0 ? string.Intern(copy) : string.IsInterned(copy), text)) Console.WriteLine("wrong string");
            most = Math.Max(most, GC.CollectionCount(0) - before);
        }
        stop = true;
        collector.Join();
        Console.WriteLine(most >= 10 ? "done" : "the collections waited");
    }
}
