// dotnet: 11
// What .NET 11 added or changed that needs the runtime.
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

enum Small : short { Three = 3 }
[Flags] enum Bits : byte { One = 1, Two = 2 }
struct Padded { public byte Flag; public Decimal128 Number; }
struct Texts { public bool Flag; public string Text; }
[StructLayout(LayoutKind.Sequential)] class Boxed { public bool Flag; public string Text; }
[StructLayout(LayoutKind.Sequential)] class Plain { public int Number; }

static unsafe class Program
{
    [DllImport("libc.so.6")] static extern long labs(Decimal64 value);

    static void Show(string title, Func<object> action)
    {
        try { Console.WriteLine($"{title}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{title}: {e.GetType().Name} {e.Message.ReplaceLineEndings("|")}"); }
    }

    static string Do(Action action)
    {
        action();
        return "done";
    }

    static void Types()
    {
        Show("function pointer", () => typeof(int).MakeFunctionPointerType([typeof(string)]) == typeof(delegate*<string, int>));
        Show("unmanaged", () => typeof(void).MakeFunctionPointerType([], true) == typeof(delegate* unmanaged<void>));
        Show("aligned", () => new[] { 1, 64, 4096 }.All(n => RuntimeHelpers.AllocateTypeAssociatedMemory(typeof(Plain), 24, n) % n == 0));

        TypeBuilder builder = AssemblyBuilder.DefineDynamicAssembly(new("passing"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("passing").DefineType("Passing");
        builder.DefineGenericParameters("T");
        foreach (Type type in new[] { builder.CreateType(), typeof(List<>) })
        {
            Type[] kinds = [type, type.GetGenericArguments()[0], type.MakeByRefType(), type.MakePointerType(), type.MakeArrayType(), type.MakeArrayType().MakeFunctionPointerType([])];
            Show("collectible", () => $"{string.Join(" ", kinds.Select(t => t.IsCollectible))} {type.Assembly.IsCollectible} {type.GetConstructors()[0].IsCollectible}");
        }
    }

    static int Length(string text) => text.Length;

    static void Calls()
    {
        var method = new DynamicMethod("Call", typeof(int), [typeof(nint)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldstr, "four");
        il.Emit(OpCodes.Ldarg_0);
        il.EmitCalli(typeof(delegate*<string, int>));
        il.Emit(OpCodes.Ret);
        Show("calli", () => method.Invoke(null, [(nint)(delegate*<string, int>)&Length]));
        Show("only awaited", () => typeof(AsyncHelpers).GetMethod("Await", [typeof(Task)]).Invoke(null, [Task.CompletedTask]));
        Show("a decimal's alignment", () => sizeof(Padded));
        Show("a decimal by value", () => labs(default));
    }

    static void Host()
    {
        Show("paths", () => ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Contains("System.Runtime.dll"));
        Show("sources", () => string.Join(" ", EventSource.GetSources().Select(source => source.Name).Where(name => !name.Contains("Tasks")).Order()));
        AssemblyLoadContext.SetAssemblyLocationOverride((assembly, path) => Path.GetFileName(path));
        Show("location", () => typeof(Program).Assembly.Location);

        int heard = 0;
        AppDomain.CurrentDomain.FirstChanceException += (_, e) => { if (e.Exception is TimeoutException) throw new FormatException(); };
        AppDomain.CurrentDomain.FirstChanceException += (_, e) => heard += e.Exception is TimeoutException ? 1 : 0;
        Show("a handler throws", () => throw new TimeoutException("late"));
        Show("the next one", () => heard);
    }

    static T RoundTrip<T>(T value)
    {
        byte* memory = stackalloc byte[16];
        Marshal.StructureToPtr((object)value, (nint)memory, false);
        T copy = (T)Marshal.PtrToStructure((nint)memory, typeof(T));
        Marshal.DestroyStructure((nint)memory, typeof(T));
        return copy;
    }

    static void Structures()
    {
        Show("struct", () => RoundTrip(new Texts { Flag = true, Text = "one" }) is { Flag: true, Text: "one" });
        Show("class", () => RoundTrip(new Boxed { Flag = true, Text = "two" }) is { Flag: true, Text: "two" });
        Show("blittable class", () => RoundTrip(new Plain { Number = 7 }).Number);
        Show("enum", () => RoundTrip(Small.Three));
        Show("no layout", () => RoundTrip(new Random()));
    }

    static void Waits()
    {
        object gate = new();
        Show("wait outside", () => Monitor.Wait(gate, 0));
        Show("bad timeout", () => Monitor.Wait(gate, -2));
        Show("no object", () => Monitor.IsEntered(null));
        using var signal = new AutoResetEvent(true);
        Show("twice", () => WaitHandle.WaitAll([signal, signal]));
        Show("full", () => WaitHandle.SignalAndWait(new Semaphore(1, 1), signal));
        Show("not the owner", () => Do(new Mutex().ReleaseMutex));

        var sleeper = new Thread(() => Thread.Sleep(20));
        sleeper.Start();
        Thread.CurrentThread.Interrupt();
        Show("join", () => Do(sleeper.Join));
        Show("sleep", () => Do(() => Thread.Sleep(0)));

        Bits bits = Bits.One;
        Show("atomic", () => $"{Interlocked.Or(ref bits, Bits.Two)} {Interlocked.And(ref bits, Bits.Two)} {bits}");
    }

    static void Main()
    {
        Types();
        Structures();
        Calls();
        Waits();
        Host();
    }
}
