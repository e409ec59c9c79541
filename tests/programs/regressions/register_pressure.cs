// More live values than registers, across calls, collections, handlers and loop entries; arguments on the stack;
// values that swap places on every iteration.
using System;
using System.Runtime.CompilerServices;

record struct Four(string Text, byte Small, double Real, long Big);
record struct Six(string A, long B, string C, long D, string E, float F);

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Fresh(int n) => new string((char)('a' + n % 26), 1 + n % 3);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Six Many(int a, string b, Four c, double d, ref int e, Six f, Four g, float h, short i, string j, double k,
                    double l, double m, double n, double o, double p, sbyte q)
    {
        e += a + i + q;
        f.B += c.Big + g.Small;
        return new Six(b, f.B, Fresh(e & 255), c.Text.Length + g.Text.Length, j, (float)(d + h + k - l + m - n + o - p + g.Real));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Rotate(int rounds)
    {
        string s0 = Fresh(0), s1 = Fresh(1), s2 = Fresh(2), s3 = Fresh(3), s4 = Fresh(4), s5 = Fresh(5), s6 = Fresh(6);
        long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, k = 9;
        double x = 1, y = 2, z = 3;
        int[] cells = new int[4];
        ref int cell = ref cells[2];
        Six six = default;
        for (int i = 0; i < rounds; i++)
        {
            (s0, s1, s2, s3, s4, s5, s6) = (s1, s2, s3, s4, s5, s6, i % 64 == 0 ? Fresh(i) : s0);
            (a, b, c, d, e, f, g, h, k) = (b, a, d, e, c + s0.Length, g / 3, h << (i & 3), k % 1001 + f, a * 7 + e);
            (x, y, z) = (z, x, y / 2 + i);
            if (i % 1000 == 999)
                GC.Collect(0);
            try
            {
                if (i % 16 == 0)
                {
                    var four = new Four(s3, (byte)i, x, c);
                    six = Many(i, s1, four, y, ref cell, six, four with { Text = s5 }, 0.5f, (short)-i, s6, 1, 2, 3, 4, 5, z, -3);
                }
                b += 100 / (i % 701);
            }
            catch (DivideByZeroException) when (s2.Length > 0)
            {
                d += s4.Length + b;
            }
        }
        return $"{s0}{s1}{s2}{s3}{s4}{s5}{s6} {a} {b} {c} {d} {e} {f} {g} {h} {k} {x} {y} {z} {cells[2]} {six}";
    }

    static string Nested(int n)
    {
        string trail = "";
        for (int i = 0; i < n; i++)
        {
            try
            {
                try
                {
                    if (i % 3 == 0) continue;
                    if (i % 5 == 0) throw new FormatException();
                    if (i == n - 2) return trail + "r";
                }
                finally
                {
                    try { trail += i % 2 == 0 ? throw new InvalidOperationException() : "f"; }
                    catch (InvalidOperationException) { trail += "c"; }
                    finally { trail = trail[Math.Max(0, trail.Length - 12)..]; }
                }
            }
            catch (FormatException) { trail += "x"; }
        }
        return trail;
    }

    static void Main()
    {
        foreach (int rounds in new[] { 5, 20_000, 777, 20_001 })
            Console.WriteLine(Rotate(rounds) + " " + Nested(rounds / 10 + 9));
        try { Console.WriteLine(new Func<string>(((Nobody)null).Name)()); }
        catch (ArgumentException e) { Console.WriteLine(e.Message); }
    }
}

class Nobody { public string Name() => "name"; }
