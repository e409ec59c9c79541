using System;
using System.Numerics;

static class Numbers
{
    static void Main() { }

    static long Integers(int a, long b, uint c, byte d) => checked(a * b + c) / (d | 1) % 7 >> a ^ ~b & (sbyte)-a;

    static double Floats(float a, double b, ulong c) => a < b ? a % 3f + c : checked((short)b) * -b;

    static int Intrinsics(double a, float b, uint c, long d) =>
        (int)Math.Sqrt(Math.Abs(a)) + BitConverter.SingleToInt32Bits(MathF.Max(b, 1)) + BitOperations.PopCount(c) +
        (int)BitOperations.RotateLeft(c, 3) + (int)Math.BigMul(d, d, out long low) + (int)Math.Round(a) + (int)low;

    static int Loop(int[] a, float[] b, int n)
    {
        int sum = 0;
        for (int i = 0; i < n; i++)
            for (int j = i; j < a.Length; j += 2)
                sum += a[j] > 0 && b[i] != 0 ? a[j] / 3 : i * 5;
        return sum;
    }

    static int Recurse(int a, int b) => b == 0 ? a : Recurse(b, a % b);
}
