// Handles, tokens, generated GUIDs, delegates, uninitialized objects and default equality.
#pragma warning disable CS0649
using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

public class Box<T> { public T Value; public static T Shared; public class Inner { } }
public struct Cell<T> { public T Value; }
public unsafe interface IVisible
{
    int Property { get; }
    void Plain(string text, ref long number, out List<int[]> list, DayOfWeek[,] days, [Optional] object anything, byte* bytes, in char letter);
    void Calls(int first, delegate*<int, void> function);
    void Generic<T>();
    [ComVisible(false)] void Hidden();
    protected void Protected();
    static nint Field;
}
[ComVisible(false)] public interface IHidden { void Plain(); }
public interface IGeneric<T> { void Plain(); }

class Root { static Root() => Console.WriteLine("Root is initialized"); }
class Lazy : Root { static readonly int value = Program.Say("Lazy is initialized"); }
class Tip : Lazy { static Tip() => Console.WriteLine("Tip is initialized"); }
class Root2 { static Root2() => Console.WriteLine("Root2 is initialized"); }
class Tip2 : Root2 { }

class Animal
{
    public virtual string Name() => "Animal";
    public virtual string Of<T>() => "Animal";
    public string Plain<T>() => "plain";
}
class Dog : Animal { public override string Name() => "Dog"; public override string Of<T>() => "Dog"; }
class Cat : Animal { public new virtual string Name() => "Cat"; }
interface IOf { string Of<T>(); static virtual string Default() => "default"; }
class Holder<T> { public static string Make() => ""; public string Name() => ""; }

[StructLayout(LayoutKind.Explicit)] struct Overlap { [FieldOffset(0)] public long A; [FieldOffset(0)] public int B; }
[StructLayout(LayoutKind.Explicit)] struct Gap { [FieldOffset(0)] public int A; [FieldOffset(0)] public int B; [FieldOffset(8)] public int C; }
struct Outer { public Gap Inner; }
[StructLayout(LayoutKind.Sequential, Size = 8)] struct Sized { public int A; }
struct Padded { public byte A; public int B; }
unsafe struct Buffer { public fixed int Items[2]; }

class Listening : SynchronizationContext
{
    public int Waits;
    public Listening() => SetWaitNotificationRequired();
    public override int Wait(nint[] handles, bool all, int timeout) { Waits++; return base.Wait(handles, all, timeout); }
}

static unsafe class Program
{
    public static int Say(string text) { Console.WriteLine(text); return 0; }

    static void Show(string title, Func<object> action, bool showsMessage = true)
    {
        try { Console.WriteLine($"{title}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{title}: {e.GetType().Name} {(showsMessage ? e.Message.ReplaceLineEndings("|") : "")}".TrimEnd()); }
    }

    static void FieldOn(Type from, string name, Type to) => Show($"{from}.{name} on {to}", () =>
    {
        FieldInfo field = FieldInfo.GetFieldFromHandle(from.GetField(name).FieldHandle, to.TypeHandle);
        return $"{field.DeclaringType} {field} {field == to.GetField(name)}";
    }, showsMessage: false);

    static void IgnoresByte<T>(int offset) where T : struct
    {
        object clean = new T(), dirty = new T();
        Unsafe.Add(ref Unsafe.As<T, byte>(ref Unsafe.Unbox<T>(dirty)), offset) = 7;
        Console.WriteLine($"{typeof(T)} with byte {offset} changed: {clean.Equals(dirty)} {clean.GetHashCode() == dirty.GetHashCode()}");
    }

    static void Waits()
    {
        var context = new Listening();
        SynchronizationContext.SetSynchronizationContext(context);
        void Heard(string title, Func<object> wait) { context.Waits = 0; Console.WriteLine($"{title}: {wait()}, heard {context.Waits > 0}"); }
        object gate = new();
        using var mayEnd = new ManualResetEventSlim();
        using var hasLock = new ManualResetEventSlim();
        Heard("Monitor.Wait", () => { lock (gate) return Monitor.Wait(gate, 1); });
        Heard("Monitor.Wait for a pulse", () => { lock (gate) { new Thread(() => { lock (gate) Monitor.Pulse(gate); }).Start(); return Monitor.Wait(gate); } });
        lock (gate)
        {
            Thread.CurrentThread.Interrupt();
            Show("Monitor.Wait, interrupted", () => Monitor.Wait(gate), showsMessage: false);
            Console.WriteLine($"has the lock again: {Monitor.IsEntered(gate)}");
        }
        var thread = new Thread(() => { lock (gate) { hasLock.Set(); mayEnd.Wait(); Thread.Sleep(50); } });
        thread.Start();
        hasLock.Wait();
        Heard("Join", () => thread.Join(1));
        Heard("Join at once", () => thread.Join(0));
        Heard("TryEnter", () => Monitor.TryEnter(gate, 20));
        Thread.CurrentThread.Interrupt();
        Show("Enter, interrupted", () => { lock (gate) return "entered"; }, showsMessage: false);
        Heard("Sleep", () => { Thread.Sleep(1); return null; });
        mayEnd.Set();
        lock (gate) Console.WriteLine("entered at last");
        thread.Join();
        Heard("Join when it has ended", () => thread.Join(1));
        SynchronizationContext.SetSynchronizationContext(null);
    }

    static void Main()
    {
        Show("sources", () => string.Join(" ", EventSource.GetSources().Select(source => source.Name).Where(name => name.Contains("Runtime"))));
        foreach (Type type in new[] { typeof(Program), typeof(Box<>), typeof(Box<int>), typeof(Box<string>), typeof(Box<>.Inner), typeof(IVisible), typeof(IHidden), typeof(IGeneric<int>), typeof(IOf), typeof(int[]) })
            Show($"GUID of {type}", () => type.GUID);

        FieldOn(typeof(Box<string>), "Value", typeof(Box<object>));
        FieldOn(typeof(Box<string>), "Shared", typeof(Box<object>));
        FieldOn(typeof(Box<string>), "Value", typeof(Box<int>));
        FieldOn(typeof(Box<>), "Value", typeof(Box<string>));
        FieldOn(typeof(Box<Cell<string>>), "Value", typeof(Box<Cell<object>>));
        FieldOn(typeof(Cell<string>), "Value", typeof(Cell<object>));
        FieldOn(typeof(Box<string>), "Value", typeof(Cell<string>));

        ModuleHandle module = typeof(Program).Module.ModuleHandle;
        foreach (int token in new[] { 0x01000001, 0x02000002, 0x04000001, 0x06000001, 0x0A000001, 0x08000001, 0x23000001, 0x70000001, 0x02000000, 0x02FFFFFF, 0x04FFFFFF, 0x06FFFFFF, 0x0AFFFFFF })
        {
            Show($"{token:x8} as a type", () => module.ResolveTypeHandle(token).Value != 0, showsMessage: false);
            Show($"{token:x8} as a field", () => module.ResolveFieldHandle(token).Value != 0, showsMessage: false);
            Show($"{token:x8} as a method", () => module.ResolveMethodHandle(token).Value != 0, showsMessage: false);
        }

        var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Dynamic"), AssemblyBuilderAccess.Run);
        ModuleBuilder builder = assembly.DefineDynamicModule("Dynamic");
        builder.DefineType("Space.Unfinished", TypeAttributes.Public);
        Type finished = builder.DefineType("Finished", TypeAttributes.Public).CreateType();
        Show("GetTypes", () => finished.Assembly.GetTypes().Length);
        Show("the builder's", () => assembly.GetTypes().Length);
        Show("GetExportedTypes", () => finished.Assembly.GetExportedTypes().Length);
        try { finished.Module.GetTypes(); }
        catch (ReflectionTypeLoadException e) { Console.WriteLine($"{e.Types.GetType()} {string.Join(",", e.Types.AsEnumerable())} {((TypeLoadException)e.LoaderExceptions[0]).TypeName}"); }

        foreach (Type type in new[] { typeof(delegate*<int, List<int>>), typeof(delegate*<int, List<int>>[]), typeof(delegate*<void>*), typeof(Box<delegate* unmanaged<string, void>[]>) })
            Show($"{type}", () => $"[{type.Name}] [{type.FullName}] [{type.AssemblyQualifiedName}] [{type.Namespace}]");

        RuntimeHelpers.GetUninitializedObject(typeof(Tip));
        Activator.CreateInstance(typeof(Tip2));

        Func<T, string> Open<T>(Type type, string name) => type.GetMethod(name).CreateDelegate<Func<T, string>>();
        Show("one slot", () => $"{Open<Dog>(typeof(Animal), "Name") == Open<Dog>(typeof(Dog), "Name")} {Open<Dog>(typeof(Animal), "Name").GetHashCode() == Open<Dog>(typeof(Dog), "Name").GetHashCode()}");
        Show("their methods", () => $"{Open<Dog>(typeof(Animal), "Name").Method.DeclaringType} {Open<Dog>(typeof(Dog), "Name").Method.DeclaringType}");
        Show("two slots", () => Open<Cat>(typeof(Animal), "Name") == Open<Cat>(typeof(Cat), "Name"));
        Show("open generic virtual", () => typeof(IOf).GetMethod("Of").MakeGenericMethod(typeof(string)).CreateDelegate<Func<IOf, string>>());
        Show("open generic", () => typeof(Animal).GetMethod("Plain").MakeGenericMethod(typeof(int)).CreateDelegate<Func<Animal, string>>()(new Dog()));
        Show("closed generic virtual", () => typeof(Animal).GetMethod("Of").MakeGenericMethod(typeof(int)).CreateDelegate<Func<string>>(new Dog())());
        Show("generic definition", () => typeof(Animal).GetMethod("Plain").CreateDelegate<Func<Animal, string>>());
        Show("on an open type", () => typeof(Holder<>).GetMethod("Make").CreateDelegate<Func<string>>());
        Show("on an open type, unfit", () => typeof(Holder<>).GetMethod("Make").CreateDelegate<Func<int>>());
        Show("on an open type, over null", () => typeof(Holder<>).GetMethod("Name").CreateDelegate<Func<string>>(null));
        Show("static virtual", () => typeof(IOf).GetMethod("Default").CreateDelegate<Func<string>>() != null);

        IgnoresByte<Overlap>(6);
        IgnoresByte<Gap>(4);
        IgnoresByte<Outer>(4);
        IgnoresByte<Sized>(4);
        IgnoresByte<Padded>(1);
        IgnoresByte<Buffer>(4);
        Waits();
    }
}
