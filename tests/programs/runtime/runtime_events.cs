// Events and promises that only the runtime can provide: thrown objects that are not exceptions, AssemblyLoad, the
// order of resolvers, signals, and regions without collections.
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

static class Program
{
    static object sink;

    [DllImport("libc")]
    static extern int kill(int process, int signal);

    static void Show(string label, Func<object> action)
    {
        try
        {
            Console.WriteLine($"{label}: {action()}");
        }
        catch (Exception e)
        {
            Console.WriteLine($"{label}: {e.GetType().Name} {e.InnerException?.GetType().Name}".TrimEnd());
        }
    }

    // Makes `try { action(); } catch (caught e) { return e; }` in an assembly that has no RuntimeCompatibility attribute.
    static Func<Action, object> Catcher(Type caught)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Raw"), AssemblyBuilderAccess.Run);
        TypeBuilder type = assembly.DefineDynamicModule("Raw").DefineType("Raw", TypeAttributes.Public);
        ILGenerator il = type.DefineMethod("Catch", MethodAttributes.Public | MethodAttributes.Static, typeof(object), [typeof(Action)]).GetILGenerator();
        il.DeclareLocal(typeof(object));
        il.BeginExceptionBlock();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Callvirt, typeof(Action).GetMethod("Invoke"));
        il.BeginCatchBlock(caught);
        il.Emit(OpCodes.Stloc_0);
        il.EndExceptionBlock();
        il.Emit(OpCodes.Ldloc_0);
        il.Emit(OpCodes.Ret);
        return type.CreateType().GetMethod("Catch").CreateDelegate<Func<Action, object>>();
    }

    static void WrappedObjects()
    {
        var method = new DynamicMethod("ThrowText", null, null);
        method.GetILGenerator().Emit(OpCodes.Ldstr, "text");
        method.GetILGenerator().Emit(OpCodes.Throw);
        var throwText = method.CreateDelegate<Action>();
        try
        {
            throwText();
        }
        catch (RuntimeWrappedException e) when (e.WrappedException is string)
        {
            Console.WriteLine($"wrapped {e.WrappedException} in {e.TargetSite.Name}");
        }
        Show("as a string", () => Catcher(typeof(string))(throwText));
        Show("as an object", () => Catcher(typeof(object))(() => { try { throwText(); } finally { sink = null; } }));
        Show("as an exception", () => Catcher(typeof(Exception))(throwText));
        Show("through reflection", () => method.Invoke(null, null));
    }

    static int Rare(int i) => i < 0 ? new System.Collections.Specialized.BitVector32(i).Data : i;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Outer(int i) => i == -1 ? Rare(i) : i;

    static void Loading()
    {
        int announced = 0;
        AppDomain.CurrentDomain.AssemblyLoad += (_, e) =>
        {
            if (e.LoadedAssembly.GetName().Name is "System.Collections.Specialized" or "Raw") announced++;
        };
        for (int i = 0; i < 1000; i++) Outer(i);
        Outer(-1);
        Catcher(typeof(object));
        Console.WriteLine($"announced {announced}");

        var context = new AssemblyLoadContext("permanent");
        AssemblyLoadContext.Default.Resolving += (_, name) => { Console.WriteLine($"  default: {name.Name}"); return null; };
        context.Resolving += (_, name) => { Console.WriteLine($"  context: {name.Name}"); return null; };
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => { Console.WriteLine($"  domain: {e.RequestingAssembly == null}"); return null; };
        Show("absent", () => context.LoadFromAssemblyName(new AssemblyName("Absent")));

        Assembly self = typeof(Program).Assembly;
        var collectible = new AssemblyLoadContext("collectible", isCollectible: true);
        context.Resolving += (_, _) => collectible.LoadFromAssemblyPath(self.Location);
        Show("collectible answer", () => context.LoadFromAssemblyName(new AssemblyName(self.GetName().Name + ", Version=9.0")));
    }

    static void Signals()
    {
        const int hangUp = 1, terminate = 15;
        var received = new SemaphoreSlim(0);
        foreach (var (signal, number) in new[] { (PosixSignal.SIGHUP, hangUp), (PosixSignal.SIGTERM, terminate) })
        {
            using var registration = PosixSignalRegistration.Create(signal, context =>
            {
                Console.WriteLine($"received {context.Signal}");
                context.Cancel = true;
                received.Release();
            });
            kill(Environment.ProcessId, number);
            received.Wait();
        }
    }

    static void Allocate(int megabytes)
    {
        for (int i = 0; i < megabytes * 1024; i++) sink = new byte[1000];
    }

    static string End()
    {
        try
        {
            GC.EndNoGCRegion();
            return "ended";
        }
        catch (InvalidOperationException e)
        {
            return e.Message;
        }
    }

    static void Regions()
    {
        Console.WriteLine(End());
        var called = new ManualResetEventSlim();
        bool started = GC.TryStartNoGCRegion(12 << 20);
        int collections = GC.CollectionCount(0);
        Allocate(8);
        Console.WriteLine($"{started} {GCSettings.LatencyMode} {GC.CollectionCount(0) - collections}");
        Show("latency", () => GCSettings.LatencyMode = GCLatencyMode.Batch);
        Console.WriteLine(End());

        GC.TryStartNoGCRegion(1 << 20);
        GC.Collect();
        Console.WriteLine(End());

        GC.TryStartNoGCRegion(2 << 20);
        GC.RegisterNoGCRegionCallback(1 << 20, called.Set);
        Allocate(8);
        Console.WriteLine($"{End()} {called.Wait(10000)}");
        Show("huge", () => GC.TryStartNoGCRegion(1L << 50));
    }

    static void Main()
    {
        WrappedObjects();
        Loading();
        Signals();
        Regions();
    }
}
