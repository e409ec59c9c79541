// Goes through each step of a program's life. Main returns nothing, so the exit code is Environment.ExitCode.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    [ModuleInitializer]
    internal static void Initialize() => Console.WriteLine("module initializer");

    static void Main()
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("process exit");
        new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        Console.WriteLine("main");
        new Thread(() =>
        {
            Thread.Sleep(100);
            Console.WriteLine("foreground thread");
            Environment.ExitCode = 7;
        }).Start();
    }
}
