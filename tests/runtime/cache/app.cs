// The first argument picks what runs. EDITED adds members at the front, so that every token moves, and changes a result.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

#if EDITED
class Added { public Version First = new(), Second; public override string ToString() => "added" + First + Second; }
#endif

sealed class Meal { public int Size; }
interface IAnimal { int Eat(Meal meal); }
sealed class Dog : IAnimal { public int Eat(Meal meal) => meal.Size * 4; }
sealed class Hen : IAnimal { public int Eat(Meal meal) => meal.Size * 2; }

static class Secret
{
    public static readonly string Text = Environment.GetEnvironmentVariable("SECRET");
    public static readonly long Number = Convert.ToInt64(Text, 16);
}

class PlugInContext(string folder, bool isCollectible) : AssemblyLoadContext(isCollectible)
{
    protected override Assembly Load(AssemblyName name) =>
        name.Name is "outer" or "inner" ? LoadFromAssemblyPath($"{folder}/{name.Name}.dll") : null;
}

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

#if EDITED
    static int Own(int i) => i + 2;
#else
    static int Own(int i) => i + 1;
#endif

    [MethodImpl(Apart)]
    static long Round(int i)
    {
        var segments = new[] { default, Outer.Draw(i) };
        return Own(i) + (long)Outer.Step(i) + segments[1].Length + Outer.Sum(segments[1]) + Unsafe.SizeOf<Segment>() + new Tile().Shade;
    }

    [MethodImpl(Apart)]
    static string Work()
    {
        long total = 0;
        for (int i = 0; i < 20_000; i++) total += Round(i);
        return $"{total} {Outer.Work()}";
    }

    static object WorkIn(AssemblyLoadContext context) =>
        context.LoadFromAssemblyName(new("outer")).GetType("Outer").GetMethod("Work").Invoke(null, null);

    [MethodImpl(Apart)]
    static long Mix(long value) => (value ^ Secret.Number) + Secret.Text[3] + (Secret.Text == "0123456789abcdef" ? 1 : 0);

    // Emitted code holds data as constants.
    static Func<long> EmitSecret()
    {
        var method = new DynamicMethod(Secret.Text, typeof(long), []);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldstr, string.Intern(Secret.Text));
        il.Emit(OpCodes.Pop);
        il.Emit(OpCodes.Ldc_I8, Secret.Number);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<long>>();
    }

    [MethodImpl(Apart)]
    static int Feed(IAnimal animal) => animal.Eat(new Meal { Size = 1 });

    // The meal needs no allocation only if the animal is guessed and inlined.
    static bool IsGuessed(IAnimal animal, int portion)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int i = 0; i < 10_000; i++)
            if (Feed(animal) != portion) throw new Exception("the wrong animal ate");
        return GC.GetAllocatedBytesForCurrentThread() == before;
    }

    [MethodImpl(Apart)]
    static int VectorSize() => System.Numerics.Vector.IsHardwareAccelerated ? System.Numerics.Vector<byte>.Count : 0;

    static void Main(string[] args)
    {
        long total = 0;
        switch (args[0])
        {
            case "work":
                Console.WriteLine(Work());
                break;
            case "plug-in":
                Console.WriteLine($"{Work()} {WorkIn(new PlugInContext(args[1], false))} {WorkIn(new PlugInContext(args[1], true))}");
                break;
            case "two plug-ins":
                Console.WriteLine($"{WorkIn(new PlugInContext(args[1], false))} {WorkIn(new PlugInContext(args[2], false))}");
                break;
            case "late":  // Calls thousands of methods, and only then needs the libraries.
                foreach (Type type in typeof(object).Assembly.GetExportedTypes())
                    if (type.IsClass && !type.IsGenericType) ((System.Collections.IList)Activator.CreateInstance(typeof(List<>).MakeGenericType(type))).Add(null);
                Thread.Sleep(100);
                Console.Write(Array.Exists(AppDomain.CurrentDomain.GetAssemblies(), loaded => loaded.GetName().Name is "outer" or "inner"));
                Console.WriteLine($" {Work()}");
                break;
            case "resolved":  // The app's folder has no inner.dll.
                AssemblyLoadContext.Default.Resolving += (context, _) => context.LoadFromAssemblyPath(args[1]);
                Console.WriteLine(Work());
                break;
            case "streamed":
                AssemblyLoadContext.Default.Resolving += (context, _) => context.LoadFromStream(File.OpenRead(args[1]));
                Console.WriteLine(Work());
                break;
            case "secret":
                Func<long> emitted = EmitSecret();
                for (int i = 0; i < 5_000_000; i++) total += Mix(i) ^ Secret.Number ^ emitted();
                Console.WriteLine(total);
                break;
            case "guess":
                (IAnimal animal, int portion) = args[1] == "hens" ? (new Hen(), 2) : ((IAnimal)new Dog(), 4);
                long end = Environment.TickCount64 + 20_000;
                while (!IsGuessed(animal, portion) && Environment.TickCount64 < end) total++;
                Console.WriteLine(Environment.TickCount64 >= end ? "never guessed" : total == 0 ? "guessed at once" : "guessed later");
                break;
            case "serve":
                Console.WriteLine(Work());
                Thread.Sleep(60_000);
                break;
            case "vectors":
                for (int i = 0; i < 20_000; i++) total += VectorSize();
                Console.WriteLine(total);
                break;
            case "compile":  // Keeps the cache's writer busy until it is killed.
                Console.WriteLine(Work());
                foreach (Type type in typeof(object).Assembly.GetExportedTypes())
                {
                    if (type.IsClass && !type.IsGenericType) Activator.CreateInstance(typeof(List<>).MakeGenericType(type));
                    Thread.Sleep(10);
                }
                break;
        }
    }
}
