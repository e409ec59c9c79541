// Every operation that becomes a vector instruction, on every kind of lane.
using System;
using System.Buffers;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Text;

public static class Program
{
    class Hash
    {
        public ulong Value;

        // Processors differ in the NaN that they make.
        [MethodImpl(MethodImplOptions.NoInlining)]
        public void Add<T>(T lane) where T : unmanaged
        {
            ulong bits = 0;
            if (lane is not (float.NaN or double.NaN)) Unsafe.As<ulong, T>(ref bits) = lane;
            Value = Value * 1099511628211 + bits;
        }
    }

    static void Run128<T>(T[] data, int shift) where T : unmanaged, INumber<T>
    {
        Vector128<T> a = Vector128.LoadUnsafe(ref data[0]), b = Vector128.LoadUnsafe(ref data[0], 32), c = Vector128.Create(data[5]);
        var hash = new Hash();
        void Add(Vector128<T> v) { for (int i = 0; i < Vector128<T>.Count; i++) hash.Add(v[i]); }
        Add(a + b); Add(a - b); Add(a * b); Add(-a); Add(a * data[7]); Add(Vector128.Abs(a));
        Add(Vector128.Min(a, b)); Add(Vector128.Max(a, c)); Add(Vector128.AddSaturate(a, b)); Add(Vector128.SubtractSaturate(a, b));
        Add(a & b); Add(a | b); Add(a ^ b); Add(~a); Add(Vector128.AndNot(a, b));
        Add(a << shift); Add(a >> shift); Add(a >>> shift); Add(a << 3); Add(a >> 5); Add(a >>> 69); Add(a >> 0);
        Add(Vector128.Equals(a, c)); Add(Vector128.LessThan(a, b)); Add(Vector128.GreaterThanOrEqual(a, c)); Add(Vector128.LessThanOrEqual(a, b));
        Add(Vector128.ConditionalSelect(Vector128.GreaterThan(a, b), c, b));
        Add(Vector128<T>.Indices); Add(Vector128<T>.One); Add(Vector128.CreateScalar(data[3])); Add(a.WithElement(1, data[9]));
        Add(a.WithElement(Vector128<T>.Count - 1, data[11]));
        hash.Add(Vector128.Sum(a)); hash.Add(a.ToScalar()); hash.Add(b.GetElement(1)); hash.Add(b.GetElement(Vector128<T>.Count - 1));
        hash.Add(a.ExtractMostSignificantBits());
        bool[] truths = [a == b, a == Vector128.LoadUnsafe(ref data[0]), a != c, Vector128.EqualsAny(a, c), Vector128.EqualsAny(b, c), Vector128.LessThanAll(a, b),
            Vector128.LessThanOrEqualAll(Vector128.Min(a, b), b), Vector128.GreaterThanAny(a, c), Vector128.GreaterThanAny(c, c)];
        Console.WriteLine($"Vector128<{typeof(T).Name}> {hash.Value:x} {string.Concat(truths.Select(t => t ? 'y' : 'n'))}");
    }

    static void Run256<T>(T[] data, int shift) where T : unmanaged, INumber<T>
    {
        Vector256<T> a = Vector256.LoadUnsafe(ref data[0]), b = Vector256.LoadUnsafe(ref data[0], 32), c = Vector256.Create(data[5]);
        var hash = new Hash();
        void Add(Vector256<T> v) { for (int i = 0; i < Vector256<T>.Count; i++) hash.Add(v[i]); }
        Add(a + b); Add(a - b); Add(a * b); Add(-a); Add(a * data[7]); Add(Vector256.Abs(a));
        Add(Vector256.Min(a, b)); Add(Vector256.Max(a, c)); Add(Vector256.AddSaturate(a, b)); Add(Vector256.SubtractSaturate(a, b));
        Add(a & b); Add(a | b); Add(a ^ b); Add(~a); Add(Vector256.AndNot(a, b));
        Add(a << shift); Add(a >> shift); Add(a >>> shift); Add(a << 3); Add(a >> 5); Add(a >>> 69); Add(a >> 0);
        Add(Vector256.Equals(a, c)); Add(Vector256.LessThan(a, b)); Add(Vector256.GreaterThanOrEqual(a, c)); Add(Vector256.LessThanOrEqual(a, b));
        Add(Vector256.ConditionalSelect(Vector256.GreaterThan(a, b), c, b));
        Add(Vector256<T>.Indices); Add(Vector256<T>.One); Add(Vector256.CreateScalar(data[3])); Add(a.WithElement(1, data[9]));
        Add(a.WithElement(Vector256<T>.Count - 1, data[11]));
        hash.Add(Vector256.Sum(a)); hash.Add(a.ToScalar()); hash.Add(b.GetElement(1)); hash.Add(b.GetElement(Vector256<T>.Count - 1));
        hash.Add(a.ExtractMostSignificantBits());
        bool[] truths = [a == b, a == Vector256.LoadUnsafe(ref data[0]), a != c, Vector256.EqualsAny(a, c), Vector256.EqualsAny(b, c), Vector256.LessThanAll(a, b),
            Vector256.LessThanOrEqualAll(Vector256.Min(a, b), b), Vector256.GreaterThanAny(a, c), Vector256.GreaterThanAny(c, c)];
        Console.WriteLine($"Vector256<{typeof(T).Name}> {hash.Value:x} {string.Concat(truths.Select(t => t ? 'y' : 'n'))}");
    }

    static void Run<T>() where T : unmanaged, INumber<T>
    {
        var random = new Random(7);
        var data = new T[64];
        bool isFloat = typeof(T) == typeof(float) || typeof(T) == typeof(double);
        for (int i = 0; i < data.Length; i++)
            data[i] = isFloat ? T.CreateTruncating(random.NextDouble() * 200 - 100) : T.CreateTruncating(random.NextInt64() * 3);
        data[1] = data[5];
        Run128(data, 11);
        Run256(data, 6);
    }

    static void Show<T>(T value) => Console.WriteLine(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Hide<T>(T value) => value;

    static void Reshape()
    {
        Vector256<sbyte> bytes = Hide(Vector256<sbyte>.Indices * 9);
        Show(Vector256.Widen(bytes)); Show(Vector128.Widen(bytes.GetUpper().AsByte()));
        Show(Vector256.Widen(bytes.AsUInt16())); Show(Vector128.Widen(bytes.GetLower().AsInt16()));
        Show(Vector256.Widen(bytes.AsInt32())); Show(Vector128.Widen(bytes.GetUpper().AsUInt32()));
        Show(Vector256.Narrow(bytes.AsInt16(), ~bytes.AsInt16())); Show(Vector128.Narrow(bytes.GetLower().AsUInt32(), bytes.GetUpper().AsUInt32()));
        Show(Vector256.Narrow(bytes.AsInt64(), ~bytes.AsInt64()));
        Show(Vector256.NarrowWithSaturation(bytes.AsUInt16() >> 7, bytes.AsUInt16() >> 8));
        Show(Vector256.Shuffle(bytes, bytes - Vector256.Create((sbyte)5) >> 1)); Show(Vector128.Shuffle(bytes.GetUpper(), bytes.GetLower()));
        Show(Vector256.Shuffle(bytes.AsInt32(), Vector256.Create(7, 0, 8, 3, -1, 4, 2, 2)));
        Show(Vector128.Shuffle(bytes.GetLower().AsInt16(), Vector128.Create(7, 6, 5, 9, 3, 2, 1, 0)));
        Show(Vector256.Create(bytes.GetUpper(), bytes.GetLower()).WithLower(Vector128.Create(Hide(5L), -6).AsSByte()));
        Show(Vector128.Create(Hide(1.5), 2.5)); Show(Vector256.Create(Hide(1f), 2, 3, 4, 5, 6, 7, 8));
    }

    static void Floats()
    {
        Vector256<float> singles = Hide(Vector256.Create(2.5f, -3.5f, 0.1f, float.NaN, -0f, 1e10f, 7.75f, 16));
        Vector128<double> doubles = Hide(Vector128.Create(-2.5, 0.3));
        Show(Vector256.Floor(singles)); Show(Vector256.Ceiling(singles)); Show(Vector256.Round(singles)); Show(Vector128.Truncate(doubles));
        Show(Vector256.Sqrt(singles)); Show(singles / Vector256.Create(3f)); Show(doubles / 7); Show(Vector256.Widen(singles));
        Show(Vector256.FusedMultiplyAdd(singles, singles, -(singles * singles))); Show(Vector128.FusedMultiplyAdd(doubles, doubles, doubles));
        Show(Vector256.Max(singles, Vector256<float>.Zero)); Show(singles == Hide(singles)); Show(singles.Equals(singles));
        Show(Vector256.ConvertToSingle(Hide(Vector256.Create(16_777_217, -5, 0, 1, 2, 3, 4, int.MinValue))));

        Vector3 a = Hide(new Vector3(1, 2, 3)), b = Hide(new Vector3(-4, 5, 0.5f));
        Show(Vector3.Cross(a, b) * 2 + a); Show(Vector3.Dot(a, b)); Show(a / b); Show(a + a == a * 2);
        Show(Vector2.Abs(new Vector2(a.X, b.X))); Show(new Vector4(a, 1) - new Vector4(b, 8));
        Show(Vector3.Transform(a, Matrix4x4.CreateScale(b) * Matrix4x4.CreateTranslation(a)));
    }

    // Vectors that live in registers across allocations, calls and a handler.
    static void Survive()
    {
        Vector256<int> a = Vector256<int>.Indices, b = Vector256<int>.One;
        Vector<long> any = Vector<long>.One;
        object kept = null;
        for (int i = 0; i < 20_000; i++)
        {
            (a, b) = (b, a + b);
            kept = new int[i % 50];
            any += any >>> 3;
            if (i % 5000 != 1) continue;
            try { a ^= Hide(b); throw new InvalidOperationException(); }
            catch (InvalidOperationException) { b -= a; }
        }
        Show($"{a} {b} {any[1]} {kept}");
    }

    static void Library()
    {
        string text = string.Concat(Enumerable.Repeat("The quick brown fox, ", 9)) + "\u0100jumps \"\u00e9\" " + new string('z', 70);
        var special = SearchValues.Create("\"\\<>&'+\0");
        var hash = new Hash();
        for (int start = 0; start < text.Length; start += 7)
        {
            ReadOnlySpan<char> rest = text.AsSpan(start);
            byte[] utf8 = Encoding.UTF8.GetBytes(text[start..]);
            int[] answers = [rest.IndexOf('j'), rest.LastIndexOf(','), rest.IndexOfAny(special), rest.LastIndexOfAny(special), rest.IndexOf("jumps"),
                rest.Count('o'), rest.CommonPrefixLength(text), utf8.AsSpan().IndexOfAnyExceptInRange((byte)32, (byte)126), utf8.Max(),
                Encoding.UTF8.GetString(utf8).ToUpperInvariant().IndexOf("FOX", StringComparison.Ordinal)];
            foreach (int answer in answers) hash.Add(answer);
            hash.Add(answers.Sum());
        }
        Show(hash.Value);
    }

    public static void Main()
    {
        Run<sbyte>(); Run<byte>(); Run<short>(); Run<ushort>(); Run<int>(); Run<uint>(); Run<long>(); Run<ulong>();
        Run<float>(); Run<double>();
        Reshape();
        Floats();
        Survive();
        Library();
        try { Show(Vector128.Create(true)); }
        catch (NotSupportedException) { Show("bool is no lane"); }
    }
}
