// A failed cast names a nested type without the types around it, except as a generic argument.
using System;
using System.Collections.Generic;

namespace Garden;

class Bed<T>
{
    public class Row { }
}

static class Program
{
    class Seed { }
    struct Depth { }

    static void Cast<T>(object value)
    {
        try { Console.WriteLine((T)value); }
        catch (InvalidCastException e) { Console.WriteLine(e.Message); }
    }

    static void Main()
    {
        Cast<Bed<Seed>.Row>(new Seed());
        Cast<Seed[,]>(new List<Seed>());
        Cast<Depth>(new Seed[0][]);
        Cast<Depth?>(new Bed<int>());
    }
}
