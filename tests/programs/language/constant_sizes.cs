// What tier 1 does in line when a size or an operand is constant: stack buffers, blocks of bytes, products, the parts of
// readonly statics, and comparisons of enums.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

enum Shade : sbyte { Dark = -1, Light = 1 }

enum Side : sbyte { Left = -1, Right = 1 }

static unsafe class Program
{
    static readonly Matrix4x4 Turn = new(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    static readonly Vector128<short> Lanes = Vector128.Create(-1, 2, -3, 4, -5, 6, -7, 8);

    // Each call must find zeros, however often it is inlined into one loop.
    static int FreshBuffer(int value)
    {
        Span<int> buffer = stackalloc int[5];
        int before = buffer[value % 5];
        buffer.Fill(value);
        return before + buffer[4];
    }

    // Each trip gets memory of its own.
    static int BufferInLoop(int value)
    {
        int* first = null;
        for (int i = 0; i < 3; i++)
        {
            int* next = stackalloc int[2];
            *next = value + i;
            if (first == null)
                first = next;
        }
        return *first;
    }

    static int Recursive(int depth)
    {
        int* own = stackalloc int[1];
        *own = depth;
        return depth == 0 ? 0 : Recursive(depth - 1) * 3 + *own;
    }

    static long Blocks(byte[] bytes, int value)
    {
        Unsafe.InitBlock(ref bytes[0], 0xFE, 128);
        Unsafe.InitBlock(ref bytes[3], 0x81, 7);
        Unsafe.InitBlock(ref bytes[20], (byte)value, 19);
        Unsafe.InitBlock(ref bytes[40], 0x80, 3);
        Unsafe.CopyBlock(ref bytes[70], ref bytes[1], 47);
        Unsafe.CopyBlock(ref bytes[129], ref bytes[9], 2);
        Unsafe.CopyBlock(ref Unsafe.NullRef<byte>(), ref Unsafe.NullRef<byte>(), 0);
        long hash = 0;
        foreach (byte one in bytes)
            hash = hash * 31 + one;
        return hash;
    }

    static int CopyFrom(byte* source)
    {
        int copy = 0;
        try
        {
            Unsafe.CopyBlock(&copy, source, 4);
            return copy;
        }
        catch (NullReferenceException)
        {
            return -1;
        }
    }

    static long Products(int a, long b) => (a * 7 ^ a * 17 ^ a * 0x7FFFFFFF) + (b * 33 ^ b * 255) + a;

    static long Quotients(uint value)
    {
        var left = Vector256.Create(value, ~value, uint.MaxValue, 1u << 31, 0, value, ~value, uint.MaxValue - 1);
        var right = Vector256.Create(3, 1, 1, uint.MaxValue, 5, ~value, value | 1, uint.MaxValue);
        return Vector256.Sum(left / right * Vector256.Create(1u, 3, 5, 7, 9, 11, 13, 15)) + (left.GetLower() / right.GetUpper())[1];
    }

    static long Statics(int value) =>
        (long)Vector4.Transform(new Vector4(value, 1, 2, 3), Turn * Matrix4x4.CreateScale(2)).Z + (long)Turn.M32 + Lanes[2] +
        Vector128.Sum(Lanes * Lanes);

    static int Enums(Shade shade) =>
        (shade.Equals(Shade.Dark) ? 1 : 0) + (shade.Equals(Side.Left) ? 2 : 0) + (shade.Equals(null) ? 4 : 0);

    static void Main()
    {
        var bytes = new byte[140];
        long buffers = 0, blocks = 0, numbers = 0;
        uint crc = 0;
        for (int i = 0; i < 6000; i++)
        {
            int word = i;
            buffers = buffers * 31 + FreshBuffer(i) + BufferInLoop(i) + Recursive(i % 5);
            blocks = blocks * 31 + Blocks(bytes, i) + CopyFrom(i % 2000 == 1999 ? null : (byte*)&word);
            numbers = numbers * 31 + Products(i * 1_000_003, blocks) + Quotients((uint)i * 715_827u) + Statics(i);
            numbers += Enums(i % 3 == 0 ? Shade.Dark : Shade.Light);
            crc = BitOperations.Crc32C(crc, (ulong)numbers);
        }
        Console.WriteLine($"buffers {buffers}");
        Console.WriteLine($"blocks {blocks}");
        Console.WriteLine($"numbers {numbers}, checksum {crc}");
    }
}
