// Calls to and from C, made often enough to be optimised, with collections in the middle of them.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Program
{
    [DllImport("counted")] static extern long labs(long value);
    [DllImport("libc", SetLastError = true)] static extern int close(int descriptor);
    [DllImport("libc")] static extern void qsort(ref int first, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [DllImport("no-such-library")] static extern int Missing();

    static int comparisons;
    static int tracesThroughC;

    [UnmanagedCallersOnly] static int Plain(int* a, int* b) => *a - *b;
    [UnmanagedCallersOnly] static sbyte Negate(sbyte value) => (sbyte)-value;
    [UnmanagedCallersOnly] static float Halve(float value) => value / 2;

    [UnmanagedCallersOnly]
    static int Busy(int* a, int* b)
    {
        if (++comparisons % 97 != 0)
            return *a - *b;
        int[] inner = [*b, *a];
        qsort(ref inner[0], 2, 4, &Plain);
        GC.Collect(0);
        if (new StackTrace().GetFrames().Any(frame => frame.GetMethod().Name == nameof(Sort)))
            tracesThroughC++;
        try
        {
            throw new InvalidOperationException();
        }
        catch (InvalidOperationException)
        {
            return *a == *b ? 0 : inner[0] == *a ? -1 : 1;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Sort(int round)
    {
        string label = round.ToString();
        int[] numbers = [round % 7, 5, round % 11, 2, round % 3];
        qsort(ref numbers[0], numbers.Length, 4, &Busy);
        return $"{label}:{string.Join(',', numbers)}";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Sum(int count, bool callsMissing)
    {
        long sum = 0;
        double scale = count;
        for (int i = 0; i < count; i++)
        {
            Marshal.SetLastPInvokeError(0);
            sum += labs(3 - i) + close(-1) * Marshal.GetLastPInvokeError() + (callsMissing ? Missing() : 0);
            sum += ((delegate* unmanaged<sbyte, sbyte>)&Negate)((sbyte)i);
            scale += ((delegate* unmanaged<float, float>)&Halve)(i);
        }
        return sum + (long)scale;
    }

    static void Main()
    {
        int bindings = 0;
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly, (name, _, _) =>
        {
            bindings += name == "counted" ? 1 : 0;
            return name == "counted" ? NativeLibrary.Load("libc.so.6") : 0;
        });
        long checksum = 0;
        for (int round = 0; round < 600; round++)
            checksum = Sort(round).Aggregate(checksum, (sum, next) => sum * 31 + next) + Sum(round % 20, false);
        Console.WriteLine($"{checksum} {tracesThroughC == comparisons / 97} {tracesThroughC > 10} {bindings}");
        try
        {
            Sum(1, true);
        }
        catch (DllNotFoundException)
        {
            Console.WriteLine("not found");
        }
    }
}
