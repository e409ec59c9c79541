// One hot site that sees six classes in turn, each with a small method.
using System;

interface IStep { int Apply(int x); }
class Increment : IStep { public int Apply(int x) => x + 1; }
class Double : IStep { public int Apply(int x) => x * 2; }
class Flip : IStep { public int Apply(int x) => x ^ 5; }
class Lower : IStep { public int Apply(int x) => x - 3; }
class Mask : IStep { public int Apply(int x) => x & 255; }
class Raise : IStep { public int Apply(int x) => x | 16; }

static class Program
{
    static void Main()
    {
        IStep[] steps = [new Increment(), new Double(), new Flip(), new Lower(), new Mask(), new Raise()];
        int x = 0;
        for (int i = 0; i < 600; i++)
            x = steps[i % 6].Apply(x);
        Console.WriteLine(x);
    }
}
