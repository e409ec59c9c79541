// Who is asked for a native library, and in what order; and an assembly that turns the marshaller off.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

[assembly: DisableRuntimeMarshalling]

static class Imports
{
    static Imports() => NativeLibrary.SetDllImportResolver(typeof(Imports).Assembly, (name, _, path) =>
    {
        Console.WriteLine($"resolver: {name} [{path}]");
        return name == "by_resolver" ? Program.Libc : 0;
    });

    [DllImport("by_resolver", EntryPoint = "abs")] public static extern int ByResolver(int x);
    [DllImport("by_event", EntryPoint = "abs"), DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories)]
    public static extern int ByEvent(int x);
    [DllImport("by_context", EntryPoint = "abs")] public static extern int ByContext(int x);
    [DllImport("libc.so.6", EntryPoint = "abs"), DefaultDllImportSearchPaths(DllImportSearchPath.AssemblyDirectory)]
    public static extern int OnlyBeside(int x);
    [DllImport("libc")] public static extern int missing();

    [DllImport("libc", EntryPoint = "abs")] public static extern bool LowByte(char x);
    [DllImport("libc")] public static extern int atoi(string text);
    [DllImport("libc", SetLastError = true)] public static extern int getpid();
}

class Context : AssemblyLoadContext
{
    protected override nint LoadUnmanagedDll(string name)
    {
        Console.WriteLine($"context: {name}");
        return name == "by_context" ? Program.Libc : 0;
    }
}

static class Program
{
    public static nint Libc => NativeLibrary.Load("libc.so.6");

    static void Attempt(Func<object> action)
    {
        try { Console.WriteLine(action()); }
        catch (Exception e) { Console.WriteLine($"{e.GetType().Name}: {e.Message.Split('\n')[0].Trim()}"); }
    }

    static void Main()
    {
        AssemblyLoadContext.Default.ResolvingUnmanagedDll += (_, name) =>
        {
            Console.WriteLine($"event: {name}");
            return name == "by_event" ? Libc : 0;
        };
        Attempt(() => Imports.ByResolver(-1) + Imports.ByResolver(-2));
        Attempt(() => Imports.ByEvent(-4));
        Attempt(() => Imports.ByContext(-5));
        Attempt(() => Imports.OnlyBeside(-6));
        Attempt(() => Imports.missing());

        Assembly self = typeof(Program).Assembly, copy = new Context().LoadFromStream(File.OpenRead(self.Location));
        Attempt(() => copy.GetType("Imports").GetMethod("ByContext").Invoke(null, [-7]));
        Attempt(() => NativeLibrary.TryLoad("by_context", copy, null, out _));
        Attempt(() => NativeLibrary.TryLoad("by_event", self, null, out _));
        Attempt(() => NativeLibrary.TryLoad("by_resolver", self, null, out _));
        Attempt(() => NativeLibrary.Load("/no/such/library.so"));
        NativeLibrary.Free(NativeLibrary.Load("System.Native", self, DllImportSearchPath.SafeDirectories));

        Attempt(() => $"{Imports.LowByte('\u0100')} {Imports.LowByte('\u0101')}");
        foreach (string name in new[] { "atoi", "getpid" })
        {
            try { Marshal.Prelink(typeof(Imports).GetMethod(name)); }
            catch (MarshalDirectiveException e) { Console.WriteLine(e.Message); }
        }
    }
}
