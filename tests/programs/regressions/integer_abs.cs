// Tier 1 computes Math.Abs without a branch on the sign. The least value must still throw, with the library's message.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Sizes(int small, long large)
    {
        try
        {
            return $"{1 + Math.Abs(small)} {Math.Abs(large)}";
        }
        catch (OverflowException overflow)
        {
            return overflow.Message;
        }
    }

    static void Main()
    {
        for (int i = 0; i < 1000; i++)
            Sizes(i - 500, 500 - i);
        Console.WriteLine(Sizes(-7, long.MinValue + 1));
        Console.WriteLine(Sizes(0, 9));
        Console.WriteLine(Sizes(int.MinValue, 1));
        Console.WriteLine(Sizes(1, long.MinValue));
    }
}
