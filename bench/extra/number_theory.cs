// Tail recursion, and division by constants: common divisors, Collatz steps and sums of digits.
static class Program
{
    static readonly int[] Values = new Lcg(43).Ints(10_000, 1 << 20);

    static int CommonDivisor(int a, int b) => b == 0 ? a : CommonDivisor(b, a % b);

    static int Steps(long n, int steps) => n <= 1 ? steps : Steps(n % 2 == 0 ? n / 2 : 3 * n + 1, steps + 1);

    static int DigitSum(int n)
    {
        int sum = 0;
        for (; n > 0; n /= 10)
            sum += n % 10;
        return sum;
    }

    static long Run()
    {
        long checksum = 0;
        foreach (int value in Values)
            checksum = checksum * 31 + CommonDivisor(value, 720_720) + Steps(value, 0) + DigitSum(value);
        return checksum;
    }

    static int Main() => Harness.Measure(Run);
}
