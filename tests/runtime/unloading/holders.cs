// Each method unloads a context, leaves something holding it, and returns the handle of one of its types.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;

public class Plugin
{
    public static void Sleep(ManualResetEventSlim started, ManualResetEventSlim finish)
    {
        started.Set();
        finish.Wait();
    }
}

static class Host
{
    static readonly List<object> plugins = new();
    static readonly ManualResetEventSlim finish = new();
    static readonly ConditionalWeakTable<object, object> notes = new();
    [ThreadStatic] static object current;
    static AssemblyLoadContext context;
    static Thread sleeper;

    static IntPtr With(Action<Type> hold)
    {
        context = new AssemblyLoadContext(null, isCollectible: true);
        Type type = context.LoadFromAssemblyPath(typeof(Host).Assembly.Location).GetType("Plugin");
        hold(type);
        context?.Unload();
        return type.TypeHandle.Value;
    }

    static IntPtr Nothing() => With(type => { });
    static IntPtr Static() => With(type => plugins.Add(Activator.CreateInstance(type)));
    static IntPtr ThreadStatic() => With(type => current = type);
    static IntPtr Handle() => With(type => GCHandle.Alloc(Activator.CreateInstance(type)));
    static IntPtr WeakTable() => With(type => notes.Add(finish, type));

    static IntPtr Frame() => With(type =>
    {
        var started = new ManualResetEventSlim();
        var sleep = type.GetMethod("Sleep").CreateDelegate<Action<ManualResetEventSlim, ManualResetEventSlim>>();
        sleeper = new Thread(() => sleep(started, finish));
        sleeper.Start();
        started.Wait();
    });

    static void Wake()
    {
        finish.Set();
        sleeper.Join();
    }

    static void Main() { }
}
