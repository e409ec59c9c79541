// Unusual things to ask of Reflection.Emit, generic methods, delegates and the loader.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

interface IStatic { static abstract int Make(); }
class Bounded<T> { public static void Take<U>() where U : T { } }
[ComImport, Guid("00000000-0000-0000-0000-000000000001")] class ComClass { }

static unsafe class Program
{
    static ModuleBuilder Module() =>
        AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.Run).DefineDynamicModule("Emitted");

    static void Show(string title, Func<object> action)
    {
        try { Console.WriteLine($"{title}: {action()}"); }
        catch (Exception e) { Console.WriteLine($"{title}: {e.GetType().Name} {e.HResult:x}"); }
    }

    static void Main()
    {
        Type pointer = typeof(delegate*<int>);
        Show("a function pointer as a field", () => Module().DefineType("A").DefineField("f", pointer, FieldAttributes.Public));
        Show("a function pointer as an event", () => Module().DefineType("A").DefineEvent("e", 0, pointer));

        Type inner = Module().DefineType("N.Outer").DefineNestedType("Middle", TypeAttributes.NestedPublic)
            .DefineNestedType("Inner", TypeAttributes.NestedPublic).CreateType();
        Show("created before its enclosing types", () => $"{inner.AssemblyQualifiedName} {typeof(List<>).MakeGenericType(inner)}");
        foreach (string name in new[] { "a..b", "a...b", "a.b." })
            Show(name, () => Module().DefineType(name).CreateType() is var type ? $"[{type.Namespace}] [{type.Name}] {type.Assembly.GetType(name) == type}" : null);

        MethodInfo take = typeof(Bounded<string>).GetMethod("Take");
        Show("a method over its own parameters", () => take.MakeGenericMethod(take.GetGenericArguments()));
        Show("a method over a stranger", () => take.MakeGenericMethod(typeof(List<>).GetGenericArguments()));
        Show("a delegate over a static abstract method", () => typeof(IStatic).GetMethod("Make").CreateDelegate<Func<int>>()());

        Show("a COM class by new", () => new ComClass());
        Show("a COM class by Activator", () => Activator.CreateInstance(typeof(ComClass)));
        Show("a COM class, uninitialized", () => RuntimeHelpers.GetUninitializedObject(typeof(ComClass)));

        string coreLib = typeof(object).Assembly.Location, folder = Path.GetDirectoryName(coreLib);
        Show("CoreLib by its path", () => Assembly.LoadFrom(coreLib));
        Show("CoreLib from a stream", () => AssemblyLoadContext.Default.LoadFromStream(new MemoryStream(File.ReadAllBytes(coreLib))));
        Show("a folder", () => Assembly.LoadFrom(folder));
        Show("a path through a file", () => Assembly.LoadFrom(Path.Combine(coreLib, "a.dll")));
        Show("too long a name", () => Assembly.LoadFrom(Path.Combine(folder, new string('a', 300))));
    }
}
