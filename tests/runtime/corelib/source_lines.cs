// Prints the line of a throw in this assembly, and in a copy of it that is loaded from memory. Given a folder,
// it first replaces its own files with those there, and prints only its own line.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;

static class Program
{
    public static int Line()
    {
#if MOVED
#line 100
#endif
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException e) { return new StackTrace(e, true).GetFrame(0).GetFileLineNumber(); }
    }

    static void Main(string[] folder)
    {
        if (folder.Length != 0)
        {
            foreach (string file in Directory.GetFiles(folder[0])) File.Move(file, AppContext.BaseDirectory + Path.GetFileName(file), overwrite: true);
            Console.WriteLine(Line());
            return;
        }
        string path = typeof(Program).Assembly.Location, symbols = Path.ChangeExtension(path, "pdb");
        Assembly copy = Assembly.Load(File.ReadAllBytes(path), File.Exists(symbols) ? File.ReadAllBytes(symbols) : null);
        Console.WriteLine($"{Line()} {copy.GetType("Program").GetMethod("Line").Invoke(null, null)}");
    }
}
