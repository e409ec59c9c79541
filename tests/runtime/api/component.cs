// A program and a component, for hosts that were written for CoreCLR.
using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Hosted;

public static class Component
{
    static int Main(string[] arguments)
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Environment.ExitCode++;
        new Thread(() => { Thread.Sleep(20); Console.WriteLine(string.Join("+", arguments)); }).Start();
        return 40 + arguments.Length;
    }

    public static int Measure(string text, bool twice) => (text + AppContext.GetData("suffix")).Length * (twice ? 2 : 1);
    public static int Length(IntPtr data, int size) => Marshal.PtrToStringUTF8(data, size).Length;
    public static void Exit(int code) => Environment.Exit(code);
    public static void Overloaded() { }
    public static void Overloaded(int value) { }
}

public class Counter
{
    [ThreadStatic] static int calls;

    [UnmanagedCallersOnly] public static int Count() => ++calls;
    public void Instance() { }
}
