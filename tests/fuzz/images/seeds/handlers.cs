using System;
using System.Runtime.CompilerServices;

static class Handlers
{
    static int count;

    static void Main() { }

    static int Nested(int a, object o)
    {
        try
        {
            try { if (a > 1) return 1; count /= a; }
            catch (ArithmeticException) { if (a < 0) throw; }
            finally { try { count++; } catch { count--; } }
        }
        catch (Exception e) when (e == o || a > 3) { return 2; }
        return a;
    }

    static long Loops(int[] items, IDisposable d)
    {
        long sum = 0;
        for (int i = 0; i < items.Length; i++)
        {
            using (d)
            {
                if (items[i] == 0) continue;
                if (items[i] == 1) break;
                while (sum < i) sum += items[i];
            }
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.Synchronized)]
    static string Choose(int a, string s) => a switch { 0 => s, 1 => "one", 2 => null, 3 => s ?? "", _ => throw null };

    static int Inlines(int a) => Nested(a, Choose(a, null)) + (a > 0 ? Nested(1, null) : count);
}
