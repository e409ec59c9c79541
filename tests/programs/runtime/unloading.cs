// What keeps a collectible context or a dynamic method alive, and what does not. Each case loads this assembly again,
// keeps one thing from it, and checks that the context lives exactly as long as that thing.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

public class Plugin : IComparable<int>
{
    static readonly Plugin instance = new Plugin();
    static int calls = 40;
    [ThreadStatic] static Plugin mine;

    public int CompareTo(int other) => other + 1;

    public static object Instance() => instance;
    public static object Array() => new Plugin[2];
    public static object List() => new List<Plugin>();
    public static object Type() => typeof(Plugin);
    public static object Assembly() => typeof(Plugin).Assembly;
    public static object Module() => typeof(Plugin).Module;
    public static object Method() => typeof(Plugin).GetMethod("CompareTo");
    public static object GenericMethod() => typeof(Array).GetMethod("Empty").MakeGenericMethod(typeof(Plugin));
    public static object MethodHandle() => typeof(Plugin).GetMethod("CompareTo").MethodHandle;
    public static object StaticDelegate() => new Func<int>(Count);
    public static object ClosedDelegate() => new Func<int>("four".Measure);
    public static object Trace() => new StackTrace();
    public static object Literal() => "only the plug-in says " + "this";
    public static object ThreadStatic() => (mine ??= new Plugin()) != null;
    public static object Cast() => (object)new Version() is Plugin[] || (object)"text" is IEnumerable<Plugin>;
    public static object Finalizable() => new Mortal() != null;

    public static object Exception()
    {
        try { return Throw(); }
        catch (InvalidOperationException e) { return e; }
    }

    public static object FailedClass()
    {
        try { return Broken.Value; }
        catch (TypeInitializationException) { return "failed"; }
    }

    public static int Run(Action action)
    {
        action();
        return Count();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static object Throw() => throw new InvalidOperationException();

    static int Count() => ++calls;

    class Mortal
    {
        ~Mortal() => Console.WriteLine("  finalized with " + Count());
    }

    static class Broken
    {
        public static readonly object Value;
        static Broken() => Value = Throw();
    }
}

static class Extensions
{
    public static int Measure(this string text) => text.Length;
}

static class Program
{
    static readonly byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);
    static object kept;
    static WeakReference watched;

    static void Collect()
    {
        for (int i = 0; i < 4; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    // No stale local outlives a thread.
    static void Apart(Action action)
    {
        var thread = new Thread(() => action());
        thread.Start();
        thread.Join();
    }

    static Type Load()
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Type plugin = context.LoadFromStream(new MemoryStream(image)).GetType("Plugin");
        context.Unload();
        watched = new WeakReference(plugin, trackResurrection: true);
        return plugin;
    }

    static void Check(string label, Func<object> make, Func<object, object> use)
    {
        Apart(() => kept = make());
        Collect();
        bool wasAlive = watched.IsAlive;
        string result = null;
        Apart(() => result = use(kept).ToString());
        kept = null;
        Collect();
        Console.WriteLine($"{label}: {result}; alive {wasAlive}, then {watched.IsAlive}");
    }

    static void Check(string name, Func<object, object> use) =>
        Check(name, () => Load().GetMethod(name).Invoke(null, null), use);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum(IComparable<int> comparer)
    {
        int sum = 0;
        for (int i = 0; i < 20000; i++) sum += comparer.CompareTo(i);
        return sum;
    }

    // Only the loop's code knows of the delegate.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int CallWhileCollecting(Func<Func<int>> make)
    {
        Func<int> function = make();
        int sum = 0;
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            sum += function();
        }
        return sum;
    }

    static DynamicMethod Emit(Action<ILGenerator> body)
    {
        var method = new DynamicMethod("Emitted", typeof(object), null);
        body(method.GetILGenerator());
        method.GetILGenerator().Emit(OpCodes.Ret);
        return method;
    }

    static Type EmitType()
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Made"), AssemblyBuilderAccess.RunAndCollect);
        TypeBuilder builder = assembly.DefineDynamicModule("Made").DefineType("Thing", TypeAttributes.Public);
        builder.DefineDefaultConstructor(MethodAttributes.Public);
        return builder.CreateType();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void UseThreadStatic() => Load().GetMethod("ThreadStatic").Invoke(null, null);

    static void Main()
    {
        Check("Instance", o => Sum((IComparable<int>)o));
        Check("Array", o => ((Array)o).Length);
        Check("List", o => ((IList)o).Count);
        Check("Type", o => o);
        Check("Assembly", o => ((Assembly)o).GetType("Plugin"));
        Check("Module", o => ((Module)o).GetType("Plugin"));
        Check("Method", o => o);
        Check("GenericMethod", o => ((MethodInfo)o).Invoke(null, null));
        Check("MethodHandle", o => MethodBase.GetMethodFromHandle((RuntimeMethodHandle)o));
        Check("StaticDelegate", o => ((Func<int>)o)());
        Check("ClosedDelegate", o => ((Func<int>)o)());
        Check("Exception", o => ((Exception)o).TargetSite.Name);
        Check("Trace", o => ((StackTrace)o).GetFrame(0).GetMethod().Name);
        foreach (string name in new[] { "Literal", "ThreadStatic", "Cast", "FailedClass", "Finalizable" }) Check(name, o => o);

        UseThreadStatic();
        Collect();
        Console.WriteLine($"thread static of a live thread: alive {watched.IsAlive}");

        Check("frame", () =>
        {
            Func<Action, int> run = null;
            Apart(() => run = Load().GetMethod("Run").CreateDelegate<Func<Action, int>>());
            return Interlocked.Exchange(ref run, null)(() => { Collect(); Console.WriteLine("  running " + watched.IsAlive); });
        }, o => o);
        Check("loop", () => CallWhileCollecting(() => (Func<int>)Load().GetMethod("ClosedDelegate").Invoke(null, null)), o => o);
        Check("two contexts", () =>
        {
            Type first = Load();
            WeakReference firstWatched = watched;
            Type pair = typeof(Dictionary<,>).MakeGenericType(first, Load());
            watched = firstWatched;
            return Activator.CreateInstance(pair);
        }, o => o);

        var table = new ConditionalWeakTable<Type, object>();
        Check("weak table", () =>
        {
            Type plugin = Load();
            table.Add(plugin, Activator.CreateInstance(plugin));
            return plugin;
        }, o => table.TryGetValue((Type)o, out _));

        Check("forgotten context", () =>
        {
            Assembly copy = new AssemblyLoadContext(null, isCollectible: true).LoadFromStream(new MemoryStream(image));
            watched = new WeakReference(copy);
            return copy;
        }, o => AssemblyLoadContext.GetLoadContext((Assembly)o).IsCollectible);

        Check("dynamic method", () =>
        {
            DynamicMethod method = Emit(il => il.Emit(OpCodes.Ldstr, "emitted"));
            watched = new WeakReference(method, trackResurrection: true);
            return method.CreateDelegate<Func<object>>();
        }, o => ((Func<object>)o)());
        Check("dynamic method using a plug-in",
            () => Emit(il => il.Emit(OpCodes.Newobj, Load().GetConstructor([]))).CreateDelegate<Func<object>>(),
            o => ((Func<object>)o)());
        Check("dynamic assembly", () =>
        {
            Type type = EmitType();
            watched = new WeakReference(type);
            return Activator.CreateInstance(type);
        }, o => $"{o} {o.GetType().IsCollectible}");
    }
}
