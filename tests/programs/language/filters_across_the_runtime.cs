// Whether a filter runs before or after the finally blocks inside a call that the runtime makes, and how much of the stack
// trace FirstChanceException sees.
using System;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Program
{
    public static void Boom() { try { throw new InvalidOperationException(); } finally { Console.Write(" finally"); } }
    static bool Note(Exception e) { Console.Write($" filter({e.GetType().Name})"); return true; }
    static void Try(string name, Action action) { Console.Write(name + ":"); try { action(); } catch (Exception e) when (Note(e)) { } Console.WriteLine(); }

    class Initialized { static Initialized() => Boom(); public static int Value; }
    public class Constructed { public Constructed() => Boom(); }
    class FailingAttribute : Attribute { public FailingAttribute() => Boom(); }
    [Failing] class Marked { }
    struct Holder { public object Value; }
    class Compared { public override bool Equals(object other) { Boom(); return true; } public override int GetHashCode() { Boom(); return 0; } }
    struct Element { public Element() => Boom(); }
    class Context : AssemblyLoadContext { protected override Assembly Load(AssemblyName name) { Boom(); return null; } }
    [DllImport("absent")] static extern void Absent();

    class Castable : IDynamicInterfaceCastable
    {
        public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool throws) { Boom(); return false; }
        public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type) => default;
    }

    public class Marshaler : ICustomMarshaler
    {
        public static ICustomMarshaler GetInstance(string cookie) => new Marshaler();
        public nint MarshalManagedToNative(object value) { Boom(); return 0; }
        public object MarshalNativeToManaged(nint value) => null;
        public void CleanUpManagedData(object value) { }
        public void CleanUpNativeData(nint value) { }
        public int GetNativeDataSize() => -1;
    }

    [DllImport("libc")] static extern int strlen([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Marshaler))] string text);

    static void Rethrow() { try { Boom(); } catch { throw; } }
    static void ThrowAgain() { Exception caught = null; try { Boom(); } catch (Exception e) { caught = e; } throw caught; }

    static void Main()
    {
        const BindingFlags Raw = BindingFlags.DoNotWrapExceptions | BindingFlags.Public | BindingFlags.Instance;
        Try("class constructor", () => Initialized.Value++);
        MethodInfo boom = typeof(Program).GetMethod("Boom");
        for (int i = 0; i < 3; i++) Try("invoke", () => boom.Invoke(null, Raw, null, null, null));
        Try("constructor", () => typeof(Constructed).GetConstructor([]).Invoke(Raw, null, null, null));
        Try("activator", () => Activator.CreateInstance(typeof(Constructed), Raw, null, null, null));
        Try("new()", () => Activator.CreateInstance<Constructed>());
        Try("attribute", () => typeof(Marked).GetCustomAttributes(false));
        Try("equals", () => new Holder { Value = new Compared() }.Equals(new Holder { Value = new Compared() }));
        Try("hash", () => new Holder { Value = new Compared() }.GetHashCode());
        Try("array", () => new Element[1].Initialize());
        Try("cast", () => Console.Write(new Castable() is IDisposable));
        Try("load", () => new Context().LoadFromAssemblyName(new("absent")));
        Try("marshaler", () => strlen("text"));
        AppDomain.CurrentDomain.TypeResolve += (_, _) => { Boom(); return null; };
        Try("type resolver", () => Type.GetType("Absent"));
        AppDomain.CurrentDomain.ResourceResolve += (_, _) => { Boom(); return null; };
        Try("resource resolver", () => typeof(Program).Assembly.GetManifestResourceStream("Absent"));
        NativeLibrary.SetDllImportResolver(typeof(Program).Assembly, (_, _, _) => { Boom(); return 0; });
        Try("library resolver", Absent);

        AppDomain.CurrentDomain.FirstChanceException += (_, e) => Console.Write($" [{string.Join(',', e.Exception.StackTrace.Split('\n', StringSplitOptions.TrimEntries))}]");
        Try("rethrow", Rethrow);
        Try("throw again", ThrowAgain);
    }
}

// debugged: 0, since reflection then calls a constructor through an emitted stub from the first time on.
