// Obeys the lines of its input, and answers each.
using System;
using System.Diagnostics.Tracing;

[EventSource(Name = "Shop")]
sealed class Shop : EventSource
{
    public void Stocked(string text) => WriteEvent(1, text);
}

static class Waiting
{
    static void Main()
    {
        var shop = new Shop();
        Console.WriteLine("started");
        while (Console.ReadLine() is string line)
        {
            if (line == "throw") throw new Exception();
            if (line == "exit") Environment.Exit(3);
            if (line == "flood")
            {
                for (int i = 0; i < 2000; i++) shop.Stocked(new string('x', 4000));
            }
            Console.WriteLine(line == "enabled" ? $"{shop.IsEnabled()}" : Environment.GetEnvironmentVariable(line) ?? "done");
        }
    }
}
