// dotnet: 11
// Every kind of result, argument and local, through each kind of task and across suspensions.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Threading.Tasks;

record struct Empty;
record struct Three(byte A, byte B, byte C);
record struct Floats(float X, float Y, float Z);
record struct Doubles(double A, double B, double C, double D);
record struct Mixed(double Number, string Text);
record struct TwoReferences(string First, string Second);
record struct Large(long A, string B, byte C, string D, double E, Mixed F, int G);
enum Small : sbyte { Low = -100 }

[InlineArray(40)]
struct Forty
{
    string first;
}

static class Cases<Copy>
{
    static async Task<T> ViaTask<T>(T value) { await Maybe.Pause(); return value; }
    static async ValueTask<T> ViaValueTask<T>(T value) => await Maybe.Value(value);
    static async ValueTask<T> ViaSource<T>(T value) => await Maybe.Sourced(value);
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<T> NotInlined<T>(T value) => await ViaValueTask(await Maybe.Of(value));

    static void Carry<T>(Func<int, T> make, Func<T, long> weigh) => Hot.Check(typeof(T).ToString(), async i =>
    {
        T kept = make(i);
        T first = await ViaTask(make(i + 1));
        T second = await ViaSource(await NotInlined(make(i + 2)));
        ValueTask<T> stored = ViaValueTask(make(i + 3));
        T third = await stored;
        Task<T> task = ViaTask(kept);
        await (Task)task;
        await NotInlined(first); // The result is dropped.
        return weigh(kept) + 3 * weigh(first) + 5 * weigh(second) + 7 * weigh(third) + 11 * weigh(task.Result);
    }, rounds: 120);

    static async Task Nothing(int i) { await Maybe.Done(); Hot.Mix(i); }
    static async ValueTask NoValue(int i) { await Nothing(i); Hot.Mix(-i); }
    static async ValueTask NeverAwaits(int i) => Hot.Mix(i);

    static async Task<long> WithoutResults(int i)
    {
        await Nothing(i);
        await NoValue(i + 1);
        ValueTask stored = NoValue(i + 2);
        await NeverAwaits(i);
        await stored;
        await default(ValueTask);
        return await default(ValueTask<int>);
    }

    // More than fit in registers, of both kinds.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static async ValueTask<Large> Many(int a, double b, string c, Mixed d, long e, float f, Large g, byte h, short i,
        Floats j, double k, double l, double m, double n, double o, double p, string q, sbyte r)
    {
        await Maybe.Pause();
        a += h + i + r;
        await Maybe.Done();
        return g with { A = a + e, B = c + q, E = b + f + j.Z + k + l * 2 + m * 3 + n * 4 + o * 5 + p * 6, F = d };
    }

    static async Task<sbyte> Narrow(int i) { await Maybe.Pause(); return (sbyte)(i * 37); }
    static async ValueTask<ushort> Unsigned(int i) { await Maybe.Pause(); return (ushort)(-i * 999); }
    static async Task<float> Single(int i) { await Maybe.Pause(); return i / 3f; }

    static string Text(int i) => i.ToString();
    static long Weigh(string text) => text == null ? -1 : long.Parse(text);
    static Large MakeLarge(int i) => new(i, Text(i + 1), (byte)i, Text(i + 2), i * 0.5, new(i, Text(i + 3)), -i);
    static long Weigh(Large v) => v.A + Weigh(v.B) + v.C + Weigh(v.D) + (long)v.E + Weigh(v.F.Text) + 2 * v.G;

    public static void All()
    {
        Carry(i => i % 3 == 0, v => v ? 1 : 0);
        Carry(i => (sbyte)(i * 7), v => v);
        Carry(i => (char)(-i), v => v);
        Carry(i => -i, v => v);
        Carry(i => (long)i << 35, v => v);
        Carry(i => i / 7f, v => BitConverter.SingleToInt32Bits(v));
        Carry(i => i / 7.0, BitConverter.DoubleToInt64Bits);
        Carry(i => (Small)i, v => (long)v);
        Carry(i => i % 5 == 0 ? null : Text(i), Weigh);
        Carry(i => new Empty(), v => 1);
        Carry(i => new Three((byte)i, 2, (byte)~i), v => v.A + v.B * 256 + v.C * 65536);
        Carry(i => new Floats(i, -i, i * 2), v => (long)(v.X + v.Y * 3 + v.Z * 5));
        Carry(i => new Doubles(i, -i, i * 2, 7), v => (long)(v.A + v.B * 3 + v.C * 5 + v.D));
        Carry(i => new Mixed(i, Text(i)), v => (long)v.Number + Weigh(v.Text));
        Carry(i => new TwoReferences(Text(i), Text(-i * 2)), v => Weigh(v.First) + Weigh(v.Second));
        Carry(MakeLarge, Weigh);
        Carry(i => { var v = new Forty(); v[0] = Text(i); v[39] = Text(i * 2); return v; }, v => Weigh(v[0]) + Weigh(v[20]) + Weigh(v[39]));
        Carry(i => i % 3 == 0 ? null : (int?)i, v => v ?? -5);
        Carry(i => i % 3 == 0 ? null : (Large?)MakeLarge(i), v => v is { } large ? Weigh(large) : -5);
        Carry(i => i / 3m, v => (long)(v * 1000));
        Carry(i => (Int128)i << 70 | i, v => (long)(v >> 66) + (long)v);
        Carry(i => new Vector3(i, 2, -i * 3), v => (long)(v.X + v.Y + v.Z));
        Carry(i => Vector128.Create(i, 1, 2, i * 5), v => Vector128.Sum(v));
        Carry(i => Vector256.Create(i, 1L, 2, i * 5), v => Vector256.Sum(v));
        Carry(i => Vector512.Create((short)i), v => v[0] + v[31]);
        Carry(i => new KeyValuePair<byte, Vector256<long>>((byte)i, Vector256.Create((long)i)), v => v.Key + v.Value[3]);
        Carry(i => new ValueTask<string>(Text(i)), v => Weigh(v.Result));
        Carry(i => Task.FromResult(i), v => v.Result);
        Hot.Check("no result", WithoutResults);
        Hot.Check("many arguments", async i => Weigh(await Many(i, 1.5, "1", new(2, "3"), 4, 5, MakeLarge(i), 200, -7,
            new(1, 2, 3), 1, 2, 3, 4, 5, i, "2", -9)));
        Hot.Check("widened", async i => (long)await Narrow(i) + await Unsigned(i) + (long)(1000.0 * await Single(i)));
    }
}

static class Signalling
{
    static float Same(float value, int ignored) => value;

    // The first argument waits on the evaluation stack.
    static async Task<int> Bits(int bits) =>
        BitConverter.SingleToInt32Bits(Same(BitConverter.Int32BitsToSingle(bits), await Maybe.Later(0)));

    public static void Show() => Console.WriteLine($"a signalling NaN: {Loop.Run(Bits(0x7F800001)):x}");
}

static class Program
{
    static void Main()
    {
        Signalling.Show();
        Hot.AtEachPace(Cases<Late>.All, Cases<Rare>.All, Cases<Always>.All);
    }
}
