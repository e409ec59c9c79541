// Small services of the runtime: named mutexes, type maps, COM wrappers, JitInfo and memory checks.
#pragma warning disable IL2026, CA1416
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq.Expressions;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

[assembly: TypeMap<Group>("number", typeof(int))]
[assembly: TypeMap<Group>("list", typeof(List<Group.Inner>), typeof(string))]
[assembly: TypeMap<string>("elsewhere", typeof(long))]
[assembly: TypeMap<int>("twice", typeof(long))]
[assembly: TypeMap<int>("twice", typeof(byte))]
[assembly: TypeMapAssociation<Group>(typeof(List<Group.Inner[]>), typeof(Group))]
[assembly: TypeMapAssociation<Group>(typeof(List<>), typeof(char))]
[assembly: TypeMapAssemblyTarget<Group>("System.Collections")]

class Group { public class Inner { } }

unsafe class Wrappers : ComWrappers
{
    public static readonly Guid Id = new("01020304-0506-0708-090a-0b0c0d0e0f10");

    [UnmanagedCallersOnly]
    static int Length(ComInterfaceDispatch* self) => ComInterfaceDispatch.GetInstance<int[]>(self).Length;

    protected override ComInterfaceEntry* ComputeVtables(object target, CreateComInterfaceFlags flags, out int count)
    {
        var vtable = (nint*)NativeMemory.Alloc(32);
        GetIUnknownImpl(out vtable[0], out vtable[1], out vtable[2]);
        vtable[3] = (nint)(delegate* unmanaged<ComInterfaceDispatch*, int>)&Length;
        var entry = (ComInterfaceEntry*)NativeMemory.Alloc((nuint)sizeof(ComInterfaceEntry));
        (*entry, count) = (new() { IID = Id, Vtable = (nint)vtable }, 1);
        return entry;
    }

    protected override object CreateObject(nint unknown, CreateObjectFlags flags) => new Group();
    protected override void ReleaseObjects(IEnumerable objects) { }
}

static unsafe class Program
{
    static void Attempt(Func<object> action)
    {
        try { Console.WriteLine(action()); }
        catch (Exception e) { Console.WriteLine(e.GetType().Name); }
    }

    static void OnThread(Func<object> action)
    {
        var thread = new Thread(() => Attempt(action));
        thread.Start();
        thread.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void NamedMutexes()
    {
        string name = $"hunch-test-{Guid.NewGuid()}";
        Attempt(() => Mutex.OpenExisting(name));
        using (var first = new Mutex(true, name, out bool isNew))
        using (var second = new Mutex(true, @"Local\" + name, out bool isSecondNew))
        {
            Console.WriteLine($"{isNew} {isSecondNew} {Mutex.TryOpenExisting(@"Global\" + name, out _)} {second.WaitOne(0)}");
            first.ReleaseMutex();
            OnThread(() => second.WaitOne(5));
            second.ReleaseMutex();
            Attempt(() => { first.ReleaseMutex(); return "released"; });
            OnThread(() => second.WaitOne());
            Attempt(() => first.WaitOne());
            Attempt(() => WaitHandle.WaitAny([first, new Mutex()], 0));
        }
        Console.WriteLine(Mutex.TryOpenExisting(name, out _));
        using var own = new Mutex(name, new NamedWaitHandleOptions());
        Console.WriteLine($"{Mutex.TryOpenExisting(name, out _)} {own.WaitOne(0)}");
        Attempt(() => new Mutex(false, "a/b"));
        Attempt(() => new Mutex(false, new string('x', 300)));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TypeMaps()
    {
        var external = TypeMapping.GetOrCreateExternalTypeMapping<Group>();
        Console.WriteLine($"{external["number"]} {external["list"]} {external.TryGetValue("elsewhere", out _)}");
        var proxies = TypeMapping.GetOrCreateProxyTypeMapping<Group>();
        Console.WriteLine($"{proxies[typeof(List<Group.Inner[]>)]} {proxies[typeof(List<>)]} {proxies.TryGetValue(typeof(List<int>), out _)}");
        Attempt(TypeMapping.GetOrCreateExternalTypeMapping<int>);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static (nint, WeakReference) Expose(Wrappers wrappers)
    {
        var target = new int[7];
        nint unknown = wrappers.GetOrCreateComInterfaceForObject(target, 0);
        Console.WriteLine(ComWrappers.TryGetObject(unknown, out object found) && found == target);
        return (unknown, new(target));
    }

    static void ComObjects()
    {
        (nint unknown, WeakReference target) = Expose(new Wrappers());
        GC.Collect();
        Console.WriteLine($"{Marshal.QueryInterface(unknown, Guid.AllBitsSet, out _):X} {Marshal.QueryInterface(unknown, Wrappers.Id, out nint own)}");
        Console.WriteLine($"{((delegate* unmanaged<nint, int>)(*(nint**)own)[3])(own)} {Marshal.Release(own)} {Marshal.Release(unknown)}");
        GC.Collect();
        Console.WriteLine(target.IsAlive);
    }

    static void Main()
    {
        long methods = JitInfo.GetCompiledMethodCount(), bytes = JitInfo.GetCompiledILBytes(true);
        NamedMutexes();
        TypeMaps();
        ComObjects();
        Expression.Lambda<Func<int>>(Expression.Constant(1)).Compile()(); // No image has this.
        Console.WriteLine($"{JitInfo.GetCompiledMethodCount() > methods} {JitInfo.GetCompiledILBytes(true) > bytes} {JitInfo.GetCompilationTime() > TimeSpan.Zero}");
        using var room = new MemoryFailPoint(1);
        GC.RefreshMemoryLimit();
        Console.WriteLine($"{GC.GetGeneration(new byte[100_000])} {GC.GetGeneration("literal")}");
    }
}
