// Prints the line of a throw in this assembly, and in a copy of it that is loaded from memory.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;

static class Program
{
    public static int Line()
    {
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException e) { return new StackTrace(e, true).GetFrame(0).GetFileLineNumber(); }
    }

    static void Main()
    {
        string path = typeof(Program).Assembly.Location, symbols = Path.ChangeExtension(path, "pdb");
        Assembly copy = Assembly.Load(File.ReadAllBytes(path), File.Exists(symbols) ? File.ReadAllBytes(symbols) : null);
        Console.WriteLine($"{Line()} {copy.GetType("Program").GetMethod("Line").Invoke(null, null)}");
    }
}
