// The library between the app and inner.cs. It is compiled once, against the unedited one.
using System.Collections.Generic;
using System.Runtime.CompilerServices;

// Its size depends on a type that its users never name.
public struct Segment
{
    internal Point Start, End;
    public int Length;
}

public class Tile : Square
{
    public int Shade = 5;
}

public static class Outer
{
    public static int Step(int value) => Inner.Step(value);

    public static Segment Draw(int length) => new() { Start = new() { X = 1, Y = 2 }, End = new() { X = 3, Y = 4 }, Length = length };

    public static int Sum(Segment segment) => segment.Start.Y + 10 * segment.End.X + segment.Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sides(Shape shape) => shape.Sides();

    static long Round(int i)
    {
        var tile = new Tile();
        var points = new List<Point> { default, Draw(i).End };
        return Step(i) + 3L * Inner.Limit + 5 * Inner.Table[2] + 7 * Sides(tile) + 11 * tile.Shade + 13 * tile.Corners + 17 * points[1].Y
            + 19 * Unsafe.SizeOf<Colour>() + 23 * Inner.Size;
    }

    public static long Work()
    {
        long total = 0;
        for (int i = 0; i < 20_000; i++) total += Round(i);
        return total;
    }
}
