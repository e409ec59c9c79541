using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

enum Colour : short { Red }
struct Pair { public object Name; public byte Size; }
struct Wide { public Pair A, B; public double C; public Colour D; }
struct One { public float Value; public override int GetHashCode() => 1; }
ref struct View { public ref int Item; public Span<byte> Rest; }
[InlineArray(5)] struct Five { Pair first; }

[StructLayout(LayoutKind.Explicit, Pack = 4, Size = 24)]
struct Union { [FieldOffset(0)] public string Text; [FieldOffset(8)] public int Low; [FieldOffset(8)] public double All; }

static class Structs
{
    static Wide shared;
    [ThreadStatic] static Pair own;
    static readonly int[] table = { 1, 2, 3, 4 };

    static ReadOnlySpan<int> Data => [5, 6, 7];

    static void Main() { }

    static Wide Copy(Wide w, Pair p, bool b, Wide[] all)
    {
        w.A = b ? p : own;
        all[0] = b ? w : shared;
        return new Wide { B = Copy(default, p, b, all).A };
    }

    static object Box(One o, int? n, object x, Colour c) =>
        x is Pair p ? p : (object)n ?? (One?)x ?? (object)(o.GetHashCode() + c.GetHashCode());

    static int Views(View v, Five f, Union u) => v.Item + v.Rest[1] + f[2].Size + u.Low + Data[u.Low] + table[1];

    static Type Typed(int a) => __refvalue(__makeref(a), int) > 0 ? __reftype(__makeref(a)) : typeof(Wide);
}
