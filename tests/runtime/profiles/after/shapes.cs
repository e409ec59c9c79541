// One build of a program. The other, in ../before, has other tokens, one changed method and one class fewer or more.
using System;
using System.Runtime.CompilerServices;

static class Added
{
    public static string First() => "one" + Environment.NewLine + new Random().Next();
}

interface IShape
{
    int Area();
}

class Square<T> : IShape
{
    public int Area() => 4;
}

class Circle : IShape
{
    public int Area() => 3;
}

struct Counter
{
    public int Next<T>(int x) => x + 1;
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Same(IShape shape) => shape.Area() + "text".Length;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Changed(IShape shape) => shape.Area() + Math.Max(1, 2);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apply(Func<int, int> function) => function(1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Orphaned(IShape shape) => shape.Area();

    // With an argument, it calls each method just often enough to warm it, and with other targets.
    static void Main(string[] arguments)
    {
        bool trains = arguments.Length == 0;
        IShape shape = trains ? new Square<string[]>() : new Circle();
        Func<int, int> function = trains ? new Counter().Next<string> : x => x;
        int sum = 0;
        for (int i = 0; i < (trains ? 100 : 3); i++)
            sum += Same(shape) + Changed(shape) + Apply(function) + Orphaned(new Circle());
        Console.WriteLine(sum);
    }
}
