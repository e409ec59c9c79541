using System.Diagnostics;

namespace Shop;

enum Color { Red, Green }

[Flags]
enum Access { None = 0, Read = 1, Write = 2, Run = 4 }

[DebuggerDisplay("({X}, {Y})")]
struct Point(int x, int y)
{
    public int X = x, Y = y;

    public static Point operator +(Point a, Point b) => new(a.X + b.X, a.Y + b.Y);
    public override string ToString() => $"{X},{Y}";
}

record Item(string Name, int Price);

class Entity
{
    public int Id { get; set; } = 9;
    public virtual int Total => 0;
}

class Order : Entity
{
    static int Count = 4;
    const double Rate = 0.25;
    string secret = "hidden";
    [DebuggerBrowsable(DebuggerBrowsableState.Never)] int unseen = 1;

    public override int Total => 12;
    public int Broken => throw new InvalidOperationException("no");

    int Scale(int value, int factor = 10) => value * factor;
    static string Scale(string value) => value + value;

    public static void Run()
    {
        int held = 8;
        new Order().Show(5, ref held);
        Console.WriteLine($"caller: {held}");
    }

    void Show(int argument, ref int alias)
    {
        const int limit = 10;
        int number = -42;
        double real = 1.5;
        char letter = 'a';
        string text = "say \"hi\"\n";
        bool flag = true;
        decimal money = 1.10m;
        int? missing = null, present = 3;
        Color color = Color.Green;
        Access access = Access.Read | Access.Write;
        Point point = new(1, 2);
        object boxed = 7;
        int[] numbers = [10, 20, 30];
        int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
        List<string> names = ["ann", "bob"];
        Dictionary<string, int> ages = new() { ["ann"] = 30 };
        Span<int> span = numbers.AsSpan(1);
        var pair = (1, "a");
        var item = new Item("pen", 2);
        var many = new byte[2500];
        { int outOfScope = limit; }
        Console.WriteLine($"{number} {text} {missing} {boxed} {money} {point} {numbers[1]} {names[1]} {Id} {ages.Count}"); // :values
    }
}

class Traps
{
    static int left;

    public int Endless { get { try { while (true) { } } finally { left++; } } }
    public int Asleep { get { Thread.Sleep(Timeout.Infinite); return 0; } }
    public int Bottomless { get { Span<byte> ballast = stackalloc byte[64000]; return Bottomless + ballast[0]; } }
    public int Guarded { get { lock (this) return 1; } } // :guarded

    public static void Run()
    {
        var traps = new Traps();
        lock (traps)
        {
            Console.WriteLine($"left: {left}"); // :traps
        }
        GC.KeepAlive(traps);
    }
}

[DebuggerDisplay("holds {held} as {Kind,nq}")]
class Box<T>(T held)
{
    static int made = 1;

    string Kind => held.GetType().Name;

    public void Pair<U>(U other)
    {
        Console.WriteLine($"{held} {other} {made}"); // :generic
    }
}
