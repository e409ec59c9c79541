using System.Numerics;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

static class Vectors
{
    static void Main() { }

    static int Portable(Vector128<int> a, ref int p, int i) =>
        (Vector128.Shuffle(a + Vector128.LoadUnsafe(ref p), Vector128.Create(3, 2, 1, 0)) << 2).GetElement(i) + a.ToScalar();

    static Vector256<float> Wide(Vector256<float> a, Vector128<float> b, bool c) =>
        (c ? a * Vector256.Create(b, b) : Vector256<float>.Zero).WithElement(1, a.GetUpper().AsInt32()[2]);

    static uint Masks<T>(Vector128<T> a, T b) => Vector128.Equals(a, Vector128.Create(b)).ExtractMostSignificantBits();

    static float Numerics(Vector<float> a, Vector3 b) => Vector.Sum(a) + (b * b).X + Vector<byte>.Count;

    static int Hardware(Vector128<byte> a, Vector128<int> b, uint c) =>
        Sse2.MoveMask(Ssse3.Shuffle(a, a)) + Sse41.Extract(Sse2.Shuffle(b, 27), 1) + (int)Bmi1.AndNot(c, 5);
}
