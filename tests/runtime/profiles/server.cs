// Sends itself the signal that the first argument numbers. With a second argument, it cancels one SIGTERM before that.
using System;
using System.Runtime.InteropServices;
using System.Threading;

if (args.Length > 1)
{
    using var cancelled = new ManualResetEventSlim();
    using var registration = PosixSignalRegistration.Create(PosixSignal.SIGTERM, context =>
    {
        context.Cancel = true;
        cancelled.Set();
    });
    kill(Environment.ProcessId, 15);
    cancelled.Wait();
    Console.WriteLine("still serving");
}
kill(Environment.ProcessId, int.Parse(args[0]));
Thread.Sleep(Timeout.Infinite);

[DllImport("libc")]
static extern int kill(int process, int signal);
