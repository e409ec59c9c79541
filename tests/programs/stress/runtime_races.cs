// Races the loader, class constructors, dispatch, tiering, unloading, collections and the start and end of threads.
// Each round loads this assembly again, so that all its types and methods are new, and lets several threads at it at
// once, while the rounds before it unload. RACE_ROUNDS makes it run for longer, with the same output.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

abstract class Shape : IComparable<int>
{
    public abstract int Corners { get; }
    public virtual int Weigh<T>(T value) => Corners + Unsafe.SizeOf<T>();
    public int CompareTo(int other) => other + Corners;
}

class Triangle : Shape { public override int Corners => 3; }
class Square : Shape { public override int Corners => 4; }
class Polygon<T> : Shape
{
    static readonly int corners = 4 + Unsafe.SizeOf<T>();
    public override int Corners => corners;
    public override int Weigh<U>(U value) => -Corners;
}

struct Pair<T> { public T First, Second; }

static class Once<T>
{
    public static int Runs;
    static Once() { Thread.Yield(); Runs++; }
}

static class Broken
{
    public static int Value = 0;
    static Broken() => throw new FormatException();
}

public static class Plugin
{
    [ThreadStatic] static List<int> own;

    static int Nest<T>(int depth) => Once<T>.Runs + (depth == 0 ? Unsafe.SizeOf<T>() : Nest<Pair<T>>(depth - 1));

    // The shapes change, and a branch is first taken, when the method is already hot.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Step(Shape shape, int i)
    {
        int sum = shape.Corners + shape.Weigh((short)i);
        if (i < 560) return sum;
        try
        {
            if (i % 20 == 0) throw new ArgumentException();
        }
        catch (ArgumentException) when (shape is not null) { sum += 7; }
        return sum;
    }

    public static IComparable<int>[] Shapes() => [new Triangle(), new Square(), new Polygon<byte>(), new Polygon<long>()];

    public static long Run()
    {
        Shape[] shapes = Array.ConvertAll(Shapes(), shape => (Shape)shape);
        long sum = Nest<byte>(3) + (own is null ? 0 : 1_000_000);
        own = [1];
        try { sum += Broken.Value; }
        catch (TypeInitializationException e) when (e.InnerException is FormatException) { sum += 100; }
        for (int i = 0; i < 600; i++) sum += Step(shapes[i < 500 ? 0 : i % 4], i);
        return sum + own.Count + "a literal of the plug-in".Length;
    }
}

static class Program
{
    const int Racers = 4;
    static readonly byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);
    static readonly SortedSet<string> results = [];
    static volatile bool isOver;

    static void Note(string result)
    {
        lock (results) results.Add(result);
    }

    static void Race(Action<int> run)
    {
        int waiting = Racers;
        Thread[] threads = [.. Enumerable.Range(0, Racers).Select(number => new Thread(() =>
        {
            Interlocked.Decrement(ref waiting);
            while (Volatile.Read(ref waiting) != 0) Thread.Yield();
            run(number);
        }))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
    }

    // These two sites outlive the targets that they profile, guess and miss.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Compare(IComparable<int> shape, int value) => shape.CompareTo(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Apply(Func<int, int> function, int value) => function(value);

    static Func<int, int> MakeAdder(int amount)
    {
        var method = new DynamicMethod("Add", typeof(int), [typeof(int)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, amount);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int, int>>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunRound(int round)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Assembly assembly = context.LoadFromStream(new MemoryStream(image));
        Func<int, int> add = MakeAdder(round);
        Race(number =>
        {
            Type plugin = assembly.GetType("Plugin");
            Note($"plug-in: {plugin.GetMethod("Run").CreateDelegate<Func<long>>()()}");
            var shapes = plugin.GetMethod("Shapes").CreateDelegate<Func<IComparable<int>[]>>()();
            long sum = 0;
            for (int i = 0; i < 2500; i++) sum += Compare(shapes[round % 4], i) + Apply(add, i);
            Note($"shared sites: {sum - 2500L * (round + shapes[round % 4].CompareTo(0))}");
            if (number == round % Racers) GC.Collect();
        });
        context.Unload();
        return new WeakReference(assembly);
    }

    delegate int Order(IntPtr left, IntPtr right);

    [DllImport("libc")]
    static extern void qsort(int[] items, nuint count, nuint size, Order order);

    // Goes in and out of native code, and stops the world now and then.
    static void Disturb()
    {
        for (int turn = 0; turn == 0 || !isOver; turn++)
        {
            int[] items = [5, 3, 9, 1];
            qsort(items, 4, sizeof(int), (left, right) => Marshal.ReadInt32(left) - Marshal.ReadInt32(right));
            Note($"sorted: {string.Join(' ', items)}");
            GC.Collect(turn % 4 == 0 ? 2 : 0);
            Thread.Sleep(2);
        }
    }

    static void Main()
    {
        string[] names = ["System.Xml.Linq", "System.Net.Ping", "System.Formats.Tar", "System.Web", "System.Data"];
        Race(_ => Note($"loaded: {string.Join(' ', names.Select(name => Assembly.Load(name).GetName().Name))}"));

        var disturber = new Thread(Disturb);
        disturber.Start();
        int rounds = int.Parse(Environment.GetEnvironmentVariable("RACE_ROUNDS") ?? "8");
        List<WeakReference> assemblies = [.. Enumerable.Range(0, rounds).Select(RunRound)];
        isOver = true;
        disturber.Join();

        for (int turn = 0; turn < 100 && assemblies.Any(assembly => assembly.IsAlive); turn++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        foreach (string result in results) Console.WriteLine(result);
        Console.WriteLine($"still loaded: {assemblies.Count(assembly => assembly.IsAlive)}");
    }
}
