// Vectors of each width as arguments and results, by every way of calling.
using System;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Threading.Tasks;

interface IMixer
{
    Vector256<int> Mix(Vector64<int> a, Vector128<int> b, Vector256<int> c, double d);
}

class Adder : IMixer
{
    public virtual Vector256<int> Mix(Vector64<int> a, Vector128<int> b, Vector256<int> c, double d) =>
        c + Vector256.Create(Vector128.Create(a, a), b) * (int)d;
}

class Subtracter : Adder
{
    public override Vector256<int> Mix(Vector64<int> a, Vector128<int> b, Vector256<int> c, double d) => c - base.Mix(a, -b, c + c, d);
}

record struct Tagged(Vector128<int> First, string Name, Vector256<int> Second, float Weight);

// Its constructor runs, and collects, while the first call waits with its vectors in registers.
static class Late
{
    static Late()
    {
        Program.Noise = Vector256.Create(77) * Program.Noise;
        GC.Collect();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Vector256<int> Twice(Vector256<int> v, string name) => v + v + Vector256.Create(name.Length);
}

public static unsafe class Calls
{
    public static Vector256<int> ByPointer(Vector256<int> v)
    {
        delegate*<Vector256<int>, string, Vector256<int>> twice = &Late.Twice;
        return twice(v, new string('x', 3));
    }
}

public static class Program
{
    public static Vector256<int> Noise = Vector256.Create(3);

    static Vector128<int> Four(int n) => Vector128.CreateSequence(n, n + 1);
    static Vector256<int> Eight(int n) => Vector256.CreateSequence(n, 2 * n + 1);

    // More than there are registers of either class, so references follow vectors on the stack.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Vector256<int> Many(Vector256<int> a, Vector128<int> b, Vector256<int> c, double d, Vector128<int> e, Vector256<int> f,
        Vector128<int> g, Vector64<int> h, Vector128<int> unused, Vector256<int> i, Vector128<int> j, float k, Vector64<int> l,
        int p, int q, int r, int s, int t, int u, int v, int w, string name, Vector256<int> m) =>
        a + c * 2 + f * 3 + i * 5 + m * 7 + Vector256.Create(b + e * 11, g * 13 + j * 17 + Vector128.Create(h, l))
        + Vector256.Create((int)(d + k) + p + q + r + s + t + u + v + w + name.Length);

    static object[] ManyArguments(int n) =>
    [
        Eight(n), Four(2), Eight(3), 4.0, Four(5), Eight(6), Four(7), Four(8).GetUpper(), Four(9), Eight(10), Four(11), 12f,
        Four(13).GetLower(), 1, 2, 3, 4, 5, 6, 7, 8, new string('x', n), Eight(14),
    ];

    static Vector256<int> CallMany(int n) =>
        Many(Eight(n), Four(2), Eight(3), 4.0, Four(5), Eight(6), Four(7), Four(8).GetUpper(), Four(9), Eight(10), Four(11), 12f,
            Four(13).GetLower(), 1, 2, 3, 4, 5, 6, 7, 8, new string('x', n % 7), Eight(14));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Tagged Swap(Tagged t) => new(t.Second.GetUpper(), t.Name + "!", Vector256.Create(t.First, t.Second.GetLower()), t.Weight + 1);

    // The arguments change places, so their moves make a cycle.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static (Vector256<int>, Vector256<int>) Rotate(int n, Vector256<int> a, Vector256<int> b, Vector256<int> c) =>
        n == 0 ? (a - c, b) : Rotate2(n - 1, b, c, a);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static (Vector256<int>, Vector256<int>) Rotate2(int n, Vector256<int> a, Vector256<int> b, Vector256<int> c) => Rotate(n, b, a, c);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vector<int> Scale(Vector<int> v, int n) => v * n;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vector512<int> Widest(Vector512<int> a, Vector512<int> b) => a - b * 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vector64<long> Same(Vector64<long> v) => v;

    // A loop that is replaced on the stack, and returns a vector.
    static Vector256<int> Loop(Vector256<int> step)
    {
        Vector256<int> sum = default;
        for (int i = 0; i < 30_000; i++) sum += step;
        return sum;
    }

    // Calls itself a great many times, by `tail.`, with its twelve vectors moved one place along.
    static MethodInfo MakeTailCaller()
    {
        Type[] types = [typeof(int), .. Enumerable.Repeat(typeof(Vector256<int>), 12)];
        var method = new DynamicMethod("Spin", typeof(Vector256<int>), types);
        ILGenerator il = method.GetILGenerator();
        Label again = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Brtrue, again);
        il.Emit(OpCodes.Ldarg_S, (byte)11);
        il.Emit(OpCodes.Ret);
        il.MarkLabel(again);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        for (int i = 1; i <= 12; i++) il.Emit(OpCodes.Ldarg_S, (byte)(i % 12 + 1));
        il.Emit(OpCodes.Tailcall);
        il.Emit(OpCodes.Call, method);
        il.Emit(OpCodes.Ret);
        return method;
    }

    static async Task<Vector128<int>> Later(Vector128<int> v, bool waits)
    {
        if (waits) await Task.Yield();
        return v + Four(1);
    }

    static async ValueTask<Vector256<int>> Awaiting(Vector256<int> v, Vector64<int> half, bool waits) =>
        v + Vector256.Create(v.GetUpper() + await Later(v.GetLower(), waits), Vector128.Create(half, (await Later(Four(2), waits)).GetUpper()));

    static Vector256<int> Catching(Vector256<int> v, IMixer mixer)
    {
        try
        {
            return mixer.Mix(default, Four(1), v, 1);
        }
        catch (NullReferenceException)
        {
            return v + v;
        }
    }

    public static void Main()
    {
        Console.WriteLine(Calls.ByPointer(Eight(1)));
        IMixer[] mixers = [new Adder(), new Subtracter()];
        Func<Vector64<int>, Vector128<int>, Vector256<int>, double, Vector256<int>> closed = mixers[1].Mix, both = closed + mixers[0].Mix;
        Func<Vector256<int>, string, Vector256<int>> open = Late.Twice;
        Vector256<int> sum = default;
        var tagged = new Tagged(Four(1), "", Eight(2), 0);
        for (int i = 0; i < 300; i++)
        {
            Vector64<int> half = Four(i).GetLower();
            sum = mixers[i % 3 / 2].Mix(half, Four(i), sum, i) ^ closed(half, Four(3), Eight(i), 2) + both(half, Four(i), sum, 3);
            sum += open(sum, "open") + CallMany(i) + Catching(sum, i % 100 == 0 ? null : mixers[0]);
            (Vector256<int> first, Vector256<int> second) = Rotate(i % 5, sum, Eight(i), Eight(7));
            sum = first ^ second + Awaiting(sum, half, i % 50 == 0).AsTask().Result;
            tagged = Swap(tagged with { Name = "n" });
        }
        Console.WriteLine(sum);
        Console.WriteLine(tagged);
        Console.WriteLine(Scale(new Vector<int>(7), 6)[Vector<int>.Count - 1]);
        Console.WriteLine(Widest(Vector512.CreateSequence(1, 2), Vector512.CreateSequence(5, 7)));
        Console.WriteLine(Same(Vector64.Create(0x7FF0_0000_0000_0001)));
        Console.WriteLine(Loop(Eight(4)));
        for (int i = 1; i <= 3; i++) Console.WriteLine(typeof(Program).GetMethod("Many").Invoke(null, ManyArguments(i)));
        Console.WriteLine(MakeTailCaller().Invoke(null, [100_001, .. Enumerable.Range(1, 12).Select(n => (object)Eight(n))]));
    }
}
