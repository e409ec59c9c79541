// The debugger's tests name a line by the comment that ends it.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

static class Program
{
    static int Main(string[] args)
    {
        switch (args[0])
        {
            case "echo": return Echo(args);
            case "throws": Throws(); break;
            case "plugins": Plugins(); break;
            case "calls": Steps.Calls(); break;
            case "lambdas": Steps.Lambdas(10); break;
            case "iterators": Steps.Iterators(); break;
            case "awaits": Task.WaitAll(Steps.Awaits(1), Steps.Awaits(2), Steps.Awaits(3)); break;
            case "count": Loops.Count("go"); break;
            case "spin": Loops.Spin(); break;
            case "warm": Loops.Warm(); break;
            case "threads": Loops.Threads(); break;
            case "race": Loops.Race(); break;
            case "serve": Loops.Serve(); break;
            case "ask": Loops.Ask(); break;
            case "values": Shop.Order.Run(); break;
            case "traps": Shop.Traps.Run(); break;
            case "generics": new Shop.Box<Shop.Point>(new(5, 6)).Pair("s"); break;
            default: return 2;
        }
        return 0;
    }

    static int Echo(string[] args)
    {
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        Console.WriteLine(string.Join("|", args[1], args[2], Environment.GetEnvironmentVariable("GREETING"), Environment.CurrentDirectory, Debugger.IsAttached));
        Console.WriteLine(new string('€', 30000));
        Console.Error.WriteLine("complaint");
        Debugger.Log(0, null, "logged");
        return 7;
    }

    static void Throws()
    {
        try
        {
            int.Parse("x"); // :parse
        }
        catch (FormatException) { Console.WriteLine("caught"); } // :catch
        try { int.Parse("y"); } catch (FormatException) { }
        Task.WaitAny(Task.Run(Fail));
        Debugger.Break();
        Die(5);
    }

    static void Fail() => throw new IOException(); // :task

    static void Die(int code) => throw new InvalidOperationException($"code {code}", new Exception("cause")); // :fatal

    static void Plugins()
    {
        int unloaded = 0;
        for (int load = 1; load <= 3; load++)
        {
            WeakReference context = RunPlugin(load);
            for (int tries = 0; tries < 20 && context.IsAlive; tries++) { GC.Collect(); GC.WaitForPendingFinalizers(); }
            if (!context.IsAlive) unloaded++;
        }
        Console.WriteLine($"unloaded: {unloaded}");
    }

    // From a file, from memory, and from memory with its symbols.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunPlugin(int load)
    {
        string path = Path.Combine(AppContext.BaseDirectory, "plugin.dll"), symbols = Path.ChangeExtension(path, "pdb");
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        var assembly = load == 1 ? context.LoadFromAssemblyPath(path)
            : context.LoadFromStream(File.OpenRead(path), load == 3 && File.Exists(symbols) ? File.OpenRead(symbols) : null);
        assembly.GetType("Plugin").GetMethod("Twice").Invoke(null, [load]);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }
}
