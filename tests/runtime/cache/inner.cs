// The library at the bottom. Each symbol is one edit that leaves the libraries above it as they are.
using System;
using System.Runtime.CompilerServices;

public struct Point
{
#if STRUCT_LAYOUT
    public long Weight;
    public object Label;
#endif
    public int X, Y;
}

public class Shape
{
#if CLASS_LAYOUT
    public long Area = -1;
    public int Corners = 6;

    public virtual int Faces() => 77;
#else
    public int Corners = 3;
#endif

    public virtual int Sides() => Corners;
}

public class Square : Shape
{
#if OVERRIDE
    public override int Sides() => 4;
#endif
}

public enum Colour
#if ENUM_SIZE
    : long
#endif
{ Red, Green }

public static class Inner
{
#if CONSTANT
    public static readonly int Limit = 8;
#else
    public static readonly int Limit = 7;
#endif

#if DATA
    public static ReadOnlySpan<byte> Table => [1, 2, 9, 4, 5];
#else
    public static ReadOnlySpan<byte> Table => [1, 2, 3, 4, 5];
#endif

#if INLINEE
    public static int Step(int value) => value - 0x11223344;
#else
    public static int Step(int value) => value + 0x11223344;
#endif

    public static int Size => Unsafe.SizeOf<Point>();
}
