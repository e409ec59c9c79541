using System;

static class Program
{
    static void Main()
    {
        AppDomain.CurrentDomain.UnhandledException += (_, _) => Console.WriteLine("handler");
        try { throw new InvalidOperationException("out of cheese"); }
        finally { Console.WriteLine("finally"); }
    }
}
