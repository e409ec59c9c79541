using System;

static class Program
{
    static void GiveUp() => Environment.FailFast("out of cheese");

    static void Main()
    {
        try { GiveUp(); }
        finally { Console.WriteLine("finally"); }
    }
}
