// A struct that was passed in registers must not show old stack contents in its padding.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Padded
{
    public byte Tag;
    public long Value;
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Soil()
    {
        Span<byte> bytes = stackalloc byte[512];
        bytes.Fill(0xEE);
        return bytes[7];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Bytes(Padded value) => Convert.ToHexString(MemoryMarshal.AsBytes(new Span<Padded>(ref value)));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Bits(int? value) => Unsafe.BitCast<int?, long>(value);

    static void Main()
    {
        for (int round = 1; round <= 2; round++)
        {
            Soil();
            Console.WriteLine(Bytes(new Padded { Tag = 1, Value = round }));
            Soil();
            Console.WriteLine(Bits(round).ToString("X"));
        }
    }
}
