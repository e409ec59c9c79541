// Many LINQ queries over a few items each, where making the iterators and closures costs more than running them.
using System.Linq;

static class Program
{
    static readonly int[] Digits = new Lcg(42).Ints(8, 10);

    static long Run()
    {
        long checksum = 0;
        for (int i = 0; i < 40_000; i++)
        {
            int bar = i % 7;
            checksum += Digits.Where(x => x > bar).Select(x => x * bar).Sum();
            checksum += Digits.Count(x => x < bar) + Digits.FirstOrDefault(x => x > bar);
        }
        return checksum;
    }

    static int Main() => Harness.Measure(Run);
}
