// Offsets and distances too large for one instruction: frames, fields, copies, and a method of over a megabyte.
// Also the atomic and bit operations at every width.
using System;
using System.Buffers.Binary;
using System.Numerics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Threading;

[InlineArray(5001)] struct Longs { long first; }
[InlineArray(131)] struct Names { string first; }
[InlineArray(143)] struct Bytes { byte first; }
struct Vast { public Longs Before; public byte Mark; public Names Names; public double Real; }
class Owner { public Vast Vast; public Bytes Bytes; public volatile float Level; public volatile sbyte Tiny; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vast Fill(Vast vast, int n)
    {
        Span<int> scratch = stackalloc int[n];
        for (int i = 0; i < n; i++)
        {
            vast.Before[i * 5] = scratch[i] += i;
            vast.Names[i % 131] = i.ToString();
        }
        vast.Mark++;
        vast.Real += n;
        return vast;
    }

    static int LongMethod()
    {
        var method = new DynamicMethod("Long", typeof(int), [typeof(object[]), typeof(object)]);
        ILGenerator il = method.GetILGenerator();
        Label end = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Brfalse, end);
        for (int i = 0; i < 4500; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, i);
            il.Emit(OpCodes.Ldc_I4, i);
            il.Emit(OpCodes.Box, typeof(int));
            il.Emit(OpCodes.Stelem_Ref);
        }
        il.MarkLabel(end);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Ret);
        var fill = method.CreateDelegate<Func<object[], object, int>>();
        var items = new object[4400];
        try { return fill(null, null) + fill(items, ""); }
        catch (IndexOutOfRangeException) { return (int)items[^1]; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Bits(int i, long l, double d) =>
        $"{BitOperations.PopCount((uint)i)} {BitOperations.PopCount((ulong)l)} {BitOperations.TrailingZeroCount(i)} " +
        $"{BitOperations.LeadingZeroCount((ulong)l)} {BitOperations.RotateLeft((uint)i, i)} {BitOperations.RotateRight((ulong)l, 7)} " +
        $"{BinaryPrimitives.ReverseEndianness(i)} {BinaryPrimitives.ReverseEndianness(l)} {Math.BigMul(l, l, out _)} " +
        $"{Math.Floor(d)} {Math.Ceiling(d)} {Math.Round(d)} {Math.Truncate(d)} {Math.Sqrt(Math.Abs(d))} {i / 7} {(uint)i / 7}";

    static void Main()
    {
        var owner = new Owner();
        GC.Collect();
        owner.Vast = Fill(Fill(default, 1000), 200);
        GC.Collect(0);
        Bytes bytes = default;
        bytes[142] = 9;
        owner.Bytes = bytes;
        owner.Level = 1.5f;
        owner.Tiny = -2;
        Console.WriteLine($"{owner.Vast.Before[4995]} {owner.Vast.Mark} {owner.Vast.Names[130]} {owner.Vast.Real}");
        Console.WriteLine($"{owner.Bytes[142]} {owner.Level} {owner.Tiny} {LongMethod()}");
        Console.WriteLine(Bits(-1000, -77777777777, -6.25) + "\n" + Bits(0, 0, 2.5));

        sbyte b = -3; short s = -4; int i = -5; long l = -6; ushort u = 7; string text = "a";
        Console.WriteLine($"{Interlocked.CompareExchange(ref b, 1, -3)} {Interlocked.CompareExchange(ref s, 2, -4)} " +
            $"{Interlocked.CompareExchange(ref i, 3, 5)} {Interlocked.CompareExchange(ref l, 4, -6)} {Interlocked.Exchange(ref b, -7)} " +
            $"{Interlocked.Exchange(ref s, -8)} {Interlocked.Add(ref i, -9)} {Interlocked.Add(ref l, 10)} {Interlocked.Exchange(ref text, "b")}");
        Volatile.Write(ref u, (ushort)(Volatile.Read(ref u) + 1));
        Console.WriteLine($"{b} {s} {i} {l} {u} {text}");
    }
}
