// What stack traces say, and whether an exception is in flight.
using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Runtime.Serialization;
#pragma warning disable SYSLIB0050, SYSLIB0051, CS0618

class Copyable : Exception
{
    public Copyable() { }
    public Copyable(SerializationInfo info) : base(info, default) { }
}

class Broken
{
    [MethodImpl(MethodImplOptions.NoInlining)] static Broken() => throw new FormatException();
    public static int Value = 1;
}

static class Program
{
    const MethodImplOptions Whole = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    // Which of the class library's frames show depends on what was inlined.
    static string Names(Exception e) => string.Join(" ",
        new StackTrace(e).GetFrames().Select(frame => frame.GetMethod()).Where(method => method.Module == typeof(Program).Module).Select(method => method.Name));

    [MethodImpl(Whole)] static void First(Exception e) => throw e;
    [MethodImpl(Whole)] static void Second(Exception e) => throw e;
    [MethodImpl(Whole)] static void Generic<T>() => throw new FormatException();
    [MethodImpl(Whole)] static int Touch() => Broken.Value;
    [MethodImpl(Whole)] static int TouchAgain() => Broken.Value;

    [MethodImpl(Whole)]
    static Exception Catch(Action action)
    {
        try { action(); return null; }
        catch (Exception e) { return e; }
    }

    static void InFlight(string where) => Console.WriteLine($"{where}: {Marshal.GetExceptionCode():x} {Marshal.GetExceptionPointers() != 0}");

    static void Finally(bool throws, string where)
    {
        try { if (throws) throw new FormatException(); }
        finally
        {
            InFlight(where);
            try { First(new FormatException()); } catch (FormatException) { }
            InFlight(where + ", after a catch inside it");
        }
    }

    static bool Filter() { InFlight("filter"); return true; }

    static void ExceptionsInFlight()
    {
        InFlight("before");
        Finally(false, "plain finally");
        try { Finally(true, "finally"); }
        catch (FormatException) when (Filter()) { InFlight("catch"); Finally(false, "plain finally in a catch"); }
        InFlight("after");
        for (int round = 0; round < 2; round++)
        {
            try
            {
                try { if (round == 0) throw new FormatException(); }
                finally { InFlight($"round {round}"); if (round == 0) throw new OverflowException(); }
            }
            catch (SystemException) { }
        }
        try { try { throw new FormatException(); } finally { InFlight("finally beside its catch"); } } catch (FormatException) { }
        try { try { throw new FormatException(); } catch (FormatException) { } } finally { InFlight("finally after a catch"); }
        EventHandler<FirstChanceExceptionEventArgs> handler = (_, _) => InFlight("first chance");
        AppDomain.CurrentDomain.FirstChanceException += handler;
        Catch(() => throw new FormatException());
        AppDomain.CurrentDomain.FirstChanceException -= handler;
        Catch(() => typeof(Program).GetMethod(nameof(Finally), BindingFlags.NonPublic | BindingFlags.Static).Invoke(null, [true, "invoked"]));
        Finally(false, "at last");
    }

    [MethodImpl(Whole)]
    static void Main()
    {
        var reused = new Copyable();
        Console.WriteLine($"thrown: {Catch(() => First(reused)).TargetSite.Name} {reused.Source}");
        Console.WriteLine($"thrown again: {Catch(() => Second(reused)).TargetSite.Name} {Names(reused)}");
        var info = new SerializationInfo(typeof(Copyable), new FormatterConverter());
        reused.GetObjectData(info, default);
        string copied = Catch(() => First(new Copyable(info))).StackTrace;
        Console.WriteLine($"copy: {copied.Contains("First")} {copied.Contains("Second")}");
        var remote = ExceptionDispatchInfo.SetRemoteStackTrace(new FormatException(), "far away");
        Console.WriteLine($"remote: {Catch(() => First(remote)).StackTrace.Contains("far away")}");
        Console.WriteLine($"generic: {Catch(Generic<int>).TargetSite}");

        Exception early = Catch(() => Touch());
        Console.WriteLine($"initializer: {Names(early)}; {Names(early.InnerException)}");
        Exception late = Catch(() => TouchAgain());
        Console.WriteLine($"again: {Names(late)}; {Names(late.InnerException)}; {late == early}");
        Console.WriteLine($"a native throws: {Catch(() => typeof(Program).Assembly.GetManifestResourceStream("")).StackTrace.Contains("PInvoke")}");

        var dynamic = new DynamicMethod("Dynamic", null, null);
        dynamic.GetILGenerator().ThrowException(typeof(FormatException));
        Console.WriteLine($"dynamic: {Catch(dynamic.CreateDelegate<Action>()).TargetSite}");

        StackFrame one = new(), other = new();
        Console.WriteLine($"native offsets: {one.GetNativeOffset() > 0} {other.GetNativeOffset() > one.GetNativeOffset()} {new StackTrace(early).GetFrame(0).GetNativeOffset() >= 0}");
        ExceptionsInFlight();
    }
}
