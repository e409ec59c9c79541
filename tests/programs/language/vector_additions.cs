// dotnet: 11
// The vector methods that .NET 11 added, for each width and kind of lane.
using System;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

static class Program
{
    static readonly string[] Names =
    [
        "ConcatLowerLower", "ConcatLowerUpper", "ConcatUpperLower", "ConcatUpperUpper", "Reverse",
        "Unzip", "UnzipEven", "UnzipOdd", "Zip", "ZipLower", "ZipUpper", "get_NegativeOne", "get_Pi", "get_SignSequence",
    ];

    static object Lanes<TVector, T>(int first) where TVector : struct where T : struct, INumber<T>
    {
        T scale = T.CreateTruncating(0.5) == T.Zero ? T.One : T.CreateTruncating(1.0 / 128);
        T[] lanes = Enumerable.Range(first, 32).Select(i => T.CreateTruncating(i) * scale).ToArray();
        return MemoryMarshal.Cast<T, TVector>(lanes)[0];
    }

    static void Show<T>(Type family, Type vector) where T : struct
    {
        vector = vector.MakeGenericType(typeof(T));
        MethodInfo lanes = typeof(Program).GetMethod("Lanes", BindingFlags.Static | BindingFlags.NonPublic).MakeGenericMethod(vector, typeof(T));
        uint hash = 0;
        int count = 0;
        foreach (MethodInfo declared in family.GetMethods().Where(m => Names.Contains(m.Name)).OrderBy(m => m.ToString(), StringComparer.Ordinal))
        {
            MethodInfo method;
            try { method = declared.IsGenericMethod ? declared.MakeGenericMethod(typeof(T)) : declared; }
            catch (ArgumentException) { continue; }
            if (method.GetParameters().Any(p => p.ParameterType != vector)) continue;
            object result = method.Invoke(null, method.GetParameters().Select(p => lanes.Invoke(null, [1 + 40 * p.Position])).ToArray());
            string text = result.ToString();
            foreach (char c in text) hash = hash * 31 + c;
            count++;
        }
        Console.WriteLine($"{family.Name} of {typeof(T).Name}: {count} methods, {hash:x8}");
    }

    static void ShowAll(Type family, Type vector)
    {
        Show<byte>(family, vector);
        Show<short>(family, vector);
        Show<uint>(family, vector);
        Show<long>(family, vector);
        Show<float>(family, vector);
        Show<double>(family, vector);
    }

    static void Main()
    {
        ShowAll(typeof(Vector128), typeof(Vector128<>));
        ShowAll(typeof(Vector256), typeof(Vector256<>));
        Console.WriteLine($"{Vector128.Asin(Vector128.Create(0.5, 1))[1]:F5} {Vector256.Asin(Vector256.Create(0.5f))[7]:F5}");
        Console.WriteLine(Vector.Reverse(Vector<int>.Indices)[Vector<int>.Count - 1]);
        Console.WriteLine(Matrix4x4.Transpose(new(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)));
        Console.WriteLine($"{Math.BigMul(-3L << 40, 5L << 40)} {Math.BigMul(ulong.MaxValue, 7UL)} {UInt128.MaxValue / 3 * 2}");
    }
}
