// The platform's C convention: structs in general and float registers, on the stack and by address, and results
// through a pointer. The C library is one end of some calls, so that a mistake cannot cancel itself out.
using System;
using System.Runtime.InteropServices;

record struct Complex(double Real, double Imaginary);
record struct ComplexF(float Real, float Imaginary);
record struct Quotient(long Whole, long Rest);
record struct Mixed(int Count, float Share, double Total);
record struct Quad(float A, float B, float C, float D);
record struct Triple(double A, double B, double C);
record struct Big(long A, long B, long C, byte D);
unsafe struct HeapFigures { public fixed long Values[10]; }

static unsafe class Program
{
    [DllImport("libm.so.6")] static extern Complex cpow(Complex x, Complex y);
    [DllImport("libm.so.6")] static extern ComplexF conjf(ComplexF z);
    [DllImport("libm.so.6")] static extern double frexp(double x, out int exponent);
    [DllImport("libc.so.6")] static extern Quotient ldiv(long a, long b);
    [DllImport("libc.so.6")] static extern HeapFigures mallinfo2();
    [DllImport("libc.so.6")] static extern void qsort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> order);

    [UnmanagedCallersOnly]
    static int Descending(int* a, int* b)
    {
        GC.Collect(0);
        return *b - *a;
    }

    [UnmanagedCallersOnly]
    static Big Spread(sbyte a, Big b, Quotient c, Quotient d, Mixed e, Quotient f, short g, Big h) =>
        new(a + b.A + b.C + h.B, c.Rest + d.Whole + f.Rest + g, e.Count + (long)(e.Share + e.Total), (byte)(b.D + h.D));

    [UnmanagedCallersOnly]
    static Quad Blend(Quad a, Triple b, Triple c, float d, Quad e) =>
        new(a.A + e.D, (float)(b.C + c.A), d + a.D, (float)c.C + e.A);

    static void Main()
    {
        Complex square = cpow(new(3, 4), new(2, 0));
        Console.WriteLine($"{square.Real:F6} {square.Imaginary:F6} {conjf(new(1.5f, 2))} {ldiv(-47, 10)}");
        Console.WriteLine($"{frexp(48, out int exponent)} {exponent}");
        HeapFigures figures = mallinfo2();
        Console.WriteLine(figures.Values[5]); // A field that is always zero.

        int[] items = [3, -1, 8, 5];
        fixed (int* first = items)
            qsort(first, items.Length, sizeof(int), &Descending);
        Console.WriteLine(string.Join(" ", items));

        delegate* unmanaged<sbyte, Big, Quotient, Quotient, Mixed, Quotient, short, Big, Big> spread = &Spread;
        Console.WriteLine(spread(-1, new(10, 20, 30, 4), new(1, 2), new(3, 4), new(5, 6.5f, 7.5), new(8, 9), -100, new(1, 2, 3, 5)));
        delegate* unmanaged<Quad, Triple, Triple, float, Quad, Quad> blend = &Blend;
        Console.WriteLine(blend(new(1, 2, 3, 4), new(5, 6, 7), new(8, 9, 10), 11, new(12, 13, 14, 15)));
    }
}
