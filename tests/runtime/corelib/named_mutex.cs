// Holds a named mutex while a second process tries it, and then inherits it from a third that is killed.
using System;
using System.Diagnostics;
using System.Threading;

if (args is [string name, string role])
{
    using Mutex opened = Mutex.OpenExisting(name);
    Console.WriteLine($"{role}: {opened.WaitOne(20)}");
    if (role == "dies") Process.GetCurrentProcess().Kill();
    return;
}

string fresh = $"hunch-test-{Guid.NewGuid()}";
void RunChild(string role) => Process.Start(Environment.ProcessPath, [typeof(Program).Assembly.Location, fresh, role]).WaitForExit();

using var mutex = new Mutex(true, fresh);
RunChild("waits");
mutex.ReleaseMutex();
RunChild("dies");
try { mutex.WaitOne(); } catch (AbandonedMutexException) { Console.WriteLine("abandoned"); }
