using System;
using System.Runtime.CompilerServices;

class Small
{
    int value = 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    int Accessor() => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    int Square() => value * value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Survives(object argument)
    {
        var weak = new WeakReference(argument);
        GC.Collect();
        return weak.IsAlive;
    }

    static void Main()
    {
        var small = new Small();
        int sum = 0;
        for (int i = 0; i < 100; i++) sum += small.Accessor() + small.Square();
        Console.WriteLine(sum);
        Console.WriteLine(Survives(new object()));
    }
}
