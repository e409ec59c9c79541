// A hot loop's variables are passed by reference on a path that is first taken once the method is optimised.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

static class Program
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Step(Vector128<int> next, ref Vector128<int> sum, ref Vector128<int> squares)
    {
        sum += next;
        squares += next * next;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Scramble(ref Vector128<int> sum, ref long count) => (sum, count) = (sum * 3, count + sum[1]);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int WithInlinedTail(int[] numbers, int count)
    {
        Vector128<int> sum = default, squares = default;
        for (int i = 0; i <= count - 4; i += 4)
            Step(Vector128.LoadUnsafe(ref numbers[i]), ref sum, ref squares);
        if (count % 4 != 0)
            Step(Vector128.LoadUnsafe(ref numbers[count - 4]), ref sum, ref squares);
        return Vector128.Sum(squares - sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long WithRareCall(int[] numbers, int count)
    {
        Vector128<int> sum = default;
        long trips = 0;
        for (int i = 0; i <= count - 4; i += 4, trips++)
        {
            sum += Vector128.LoadUnsafe(ref numbers[i]);
            if (count % 4 != 0 && i == 40)
                Scramble(ref sum, ref trips);
        }
        return Vector128.Sum(sum) + trips;
    }

    static void Main()
    {
        var numbers = new int[400];
        for (int i = 0; i < numbers.Length; i++)
            numbers[i] = i * 7 % 23;
        long checksum = 0;
        for (int i = 0; i < 300; i++)
            checksum += WithInlinedTail(numbers, 400 - i % 2 * 4) + WithRareCall(numbers, 400 - i % 2 * 4);
        Console.WriteLine(checksum);
        for (int count = 385; count < 400; count++)
            Console.WriteLine($"{WithInlinedTail(numbers, count)} {WithRareCall(numbers, count)}");
    }
}
