// The optimiser knows the receiver's class, but the cast before the call fails for that class. The method in the
// same vtable slot of that class has another signature, and must not be inlined in its place.
using System;
using System.Runtime.CompilerServices;

class Counter
{
    public virtual int Count() => 7;
}

class Named
{
    public long First = 1, Second = 2, Third = 3;

    public virtual string Name() => "named";
}

static class Program
{
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static string Describe(object value) => ((Named)value).Name() ?? ((Named)value).Third.ToString();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Try(bool wrong)
    {
        try
        {
            return wrong ? Describe(new Counter()) : Describe(new Named());
        }
        catch (InvalidCastException)
        {
            return "refused";
        }
    }

    static void Main()
    {
        int length = 0;
        for (int i = 0; i < 1000; i++)
            length += Try(i % 2 == 0).Length;
        Console.WriteLine($"{Try(false)} {Try(true)} {length}");
    }
}
