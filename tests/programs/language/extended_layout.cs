// dotnet: 11
// Structs that are laid out as C's structs and unions are.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.InteropServices.ExtendedLayoutKind;

[ExtendedLayout(CStruct)] struct Mixed { public byte A; public long B; public short C; }
[ExtendedLayout(CStruct)] struct Flagged { public bool A; public char B; public byte C; }
[ExtendedLayout(CStruct)] struct Pair<T> where T : unmanaged { public byte A; public T B; }
[ExtendedLayout(CStruct)] struct Floats { public float A, B; }
[ExtendedLayout(CUnion)] struct Number { public long Integer; public double Real; public byte First; }
[ExtendedLayout(CUnion)] struct Odd { public Three Bytes; public short Word; }
[ExtendedLayout(CUnion)] struct Either<T> where T : unmanaged { public int A; public T B; }
[ExtendedLayout(CUnion)] struct Real { public double A; public Floats B; }
[ExtendedLayout(CUnion)] struct Letter { public bool A; public char B; }
[ExtendedLayout(CStruct)] struct Tagged { public byte Tag; public Number Value; }
struct Three { public byte A, B, C; }
struct Holder { public bool Flag; public Flagged Inner; public string Text; }

[StructLayout(LayoutKind.Auto)] struct Automatic { public int A; }
[ExtendedLayout(CStruct)] struct Empty { }
[ExtendedLayout(CUnion)] struct EmptyUnion { }
[ExtendedLayout(CStruct)] struct HoldsReference { public string A; }
[ExtendedLayout(CUnion)] struct UnionOfReferences { public string A, B; }
[ExtendedLayout(CStruct)] struct HoldsAutomatic { public Automatic A; }
[ExtendedLayout(CStruct)] ref struct OnStack { public int A; }
[ExtendedLayout(CStruct)] ref struct HoldsByref { public ref int A; }
[ExtendedLayout((ExtendedLayoutKind)9)] struct Unknown { public int A; }

static class Program
{
    [DllImport("libc.so.6")] static extern long labs(Number value);
    [DllImport("libm.so.6")] static extern double fabs(Real value);
    [DllImport("libc.so.6")] static extern ushort htons(Letter value);

    static void Show(string title, Func<object> action)
    {
        try { Console.WriteLine($"{title}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{title}: {e.GetType().Name}"); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Number Halve(Number number)
    {
        number.Real /= 2;
        number.First = 1;
        return number;
    }

    static void Main()
    {
        string[] names = ["Mixed", "Flagged", "Pair`1[System.Int64]", "Number", "Odd", "Either`1[System.Int16]", "Either`1[Mixed]", "Letter", "Tagged", "Holder",
                          "Empty", "EmptyUnion", "HoldsReference", "UnionOfReferences", "HoldsAutomatic", "OnStack", "HoldsByref", "Unknown"];
        foreach (string name in names)
        {
            Show(name, () => RuntimeHelpers.SizeOf(Type.GetType(name, true).TypeHandle));
            if (names.IndexOf(name) > names.IndexOf("Holder") || name.Contains('`')) continue;
            Type type = Type.GetType(name);
            Show("  in C", () => $"{Marshal.SizeOf(type)}: {string.Join(" ", type.GetFields().Select(field => Marshal.OffsetOf(type, field.Name)))}");
        }
        Show("reflection", () => $"{typeof(Mixed).StructLayoutAttribute.Value} {typeof(Mixed).IsLayoutSequential} {typeof(Mixed).IsExplicitLayout} {typeof(Mixed).IsAutoLayout}");
        Show("overlap", () => Halve(new() { Real = 2 }).Integer.ToString("x"));
        Show("equal", () => $"{new Number { Real = 2 }.Equals(new Number { Real = 2 })} {new Odd { Word = 1 }.Equals(new Odd { Word = 2 })}");
        Show("in an integer register", () => labs(new() { Integer = -5 }));
        Show("in a float register", () => fabs(new() { A = -1.5 }));
        Show("unconverted", () => htons(new() { B = '\u1234' }).ToString("x"));
    }
}
