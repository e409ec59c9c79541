// What tier 1 works out while it compiles, or does in a way of its own: loops of a few trips, functions of constants,
// questions about types, hashes, short fills, and vectors that are divided, given a sign or copied.
// Each runs often enough to be optimised.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    static void Show(string name, Func<int, long> run)
    {
        long hash = 0;
        for (int n = 0; n < 600; n++)
        {
            try { hash = hash * 31 + run(n); }
            catch (Exception e) { hash = hash * 37 + e.GetType().Name.Length; }
        }
        Console.WriteLine($"{name}: {hash:x16}");
    }

    static long FewTrips(int n)
    {
        int[] parts = new int[3];
        for (int i = 0; i < 3; i++) parts[i] = n >> (2 * i);
        long sum = 0;
        for (long i = 6; i >= 0; i -= 2)
        {
            if (n % 50 == i) break;
            sum = sum * 5 + parts[n % 100 == 99 ? i : i % 3];
        }
        int wrapping = int.MaxValue - 1;
        do { sum ^= wrapping; } while (++wrapping > 0);
        for (uint i = 0; i != 2; i++)
        {
            try { sum += 100 / (n % 9 - i); }
            catch (DivideByZeroException) { sum -= i + 1; }
        }
        return sum;
    }

    [MethodImpl(Apart)]
    static T Unknown<T>(T value) => value;

    static long Same(double known, double unknown) =>
        BitConverter.DoubleToInt64Bits(known) == BitConverter.DoubleToInt64Bits(unknown) ? 1 : 0;

    static long Functions(int n) =>
        Same(Math.Tan(1), Math.Tan(Unknown(1.0))) + Same(MathF.Tan(2), MathF.Tan(Unknown(2f))) +
        Same(Math.Pow(1.5, 7.25), Math.Pow(Unknown(1.5), 7.25)) + Same(MathF.Atan2(-3, 2), MathF.Atan2(Unknown(-3f), 2)) +
        Same(Math.Log(0), double.NegativeInfinity) + Same(Math.Sin(-0.0), -0.0) + (double.IsNaN(Math.Acos(2)) ? 1 : 0);

    static long Signs(int n) =>
        BitConverter.DoubleToInt64Bits(Math.CopySign(n * 0.5, 300.0 - n) + Math.CopySign(2, n % 2 * -0.0)) ^
        BitConverter.SingleToInt32Bits(MathF.CopySign(n - 7f, n % 3 - 1));

    static long HashOf(ReadOnlySpan<byte> bytes)
    {
        long hash = 0;
        foreach (byte b in bytes) hash = hash * 131 + b;
        return hash;
    }

    static long Fills(int n)
    {
        byte[] bytes = new byte[256];
        Unsafe.InitBlockUnaligned(ref bytes[n % 7], 1, 32);
        Unsafe.InitBlockUnaligned(ref bytes[40 + n % 5], 0xFE, 127);
        Unsafe.InitBlockUnaligned(ref bytes[60 + n % 3], 0, 33);
        return HashOf(bytes);
    }

    // Some rounds divide the least number by -1, and some by zero.
    static long Quotients<T>(int n) where T : unmanaged, IBinaryInteger<T>, IMinMaxValue<T>
    {
        T[] left = new T[32], right = new T[32];
        for (int i = 0; i < 32; i++)
        {
            left[i] = i % 8 == 0 ? T.MinValue : i % 8 == 1 ? T.MaxValue : T.CreateTruncating((n + 3) * (i + 1) * 7919);
            right[i] = T.CreateTruncating(i % 3 == 0 ? (n + i) % 41 * 2 - 41 : (n * 257 + i * 31) | 1);
        }
        if (n % 20 == 0) right[n / 20] = T.Zero;
        (Vector128.Create(left) / Vector128.Create(right)).CopyTo(left);
        (Vector256.Create(left) / Vector256.Create(right)).CopyTo(right);
        return HashOf(MemoryMarshal.AsBytes(left.AsSpan())) ^ HashOf(MemoryMarshal.AsBytes(right.AsSpan()));
    }

    // Powers of two, so that no order of rounding can show.
    static long Inverse(int n)
    {
        Matrix4x4 matrix = Matrix4x4.CreateScale(2, n % 5 == 0 ? 0 : 4, 0.5f) * Matrix4x4.CreateTranslation(n, -n, 3);
        if (!Matrix4x4.Invert(Unknown(matrix), out Matrix4x4 inverse)) return -1;
        long hash = 0;
        for (int i = 0; i < 16; i++) hash = hash * 17 + (long)(inverse[i / 4, i % 4] * 8);
        return hash;
    }

    enum Small : sbyte { }
    enum Large : ulong { }
    class Outer<T> { public enum Inner : short { } }

    static string Kind<T>() where T : allows ref struct =>
        typeof(T).IsEnum ? typeof(T).GetEnumUnderlyingType().Name : typeof(T).IsByRefLike ? "ref" : "-";

    static unsafe string Kinds() =>
        string.Join(' ', Kind<Small>(), Kind<Large>(), Kind<Outer<string>.Inner>(), Kind<Outer<Uri>.Inner>(), Kind<Small?>(),
                    Kind<Enum>(), Kind<string>(), Kind<Small[]>(), Kind<Span<int>>(), Kind<int>(), typeof(Small*).IsEnum,
                    typeof(Outer<>.Inner).IsEnum, typeof(Span<>).IsByRefLike, typeof(TypedReference).IsByRefLike,
                    typeof(void).IsByRefLike);

    static long NoEnum(int n) => typeof(string).GetEnumUnderlyingType().Name.Length;

    static long Hashes(int n)
    {
        int small = n;
        long large = -n;
        for (int i = 0; i < 40; i++)
        {
            small = (small * 31 + i) * 65537 + n;
            large = i + large * int.MaxValue + small;
        }
        return large;
    }

    // Long enough to be entered by on-stack replacement.
    static long SumOfList()
    {
        List<int> list = [];
        for (int i = 0; i < 300_003; i++) list.Add(i ^ 5);
        long sum = 0;
        foreach (int item in list) sum += item;
        return sum;
    }

    [MethodImpl(Apart)]
    static int Element(Span<byte> bytes, int start, int index) => index % 2 == 0 ? bytes.Slice(start)[index] : bytes[index] = 3;

    static unsafe long NullSpan(int n) => Element(n % 50 < 2 ? new Span<byte>(null, 64) : new byte[64], n % 7, n % 70);

    static void Main()
    {
        Show("few trips", FewTrips);
        Show("functions", Functions);
        Show("signs", Signs);
        Show("fills", Fills);
        Show("bytes", Quotients<byte>);
        Show("signed bytes", Quotients<sbyte>);
        Show("shorts", Quotients<short>);
        Show("unsigned shorts", Quotients<ushort>);
        Show("inverse", Inverse);
        Console.WriteLine(Kinds());
        Show("no enum", NoEnum);
        Show("hashes", Hashes);
        Console.WriteLine(SumOfList());
        Show("null span", NullSpan);
    }
}
