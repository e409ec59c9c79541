// A start-up hook. It leaves a file in WITNESS_FOLDER for each process, named after its runtime and its program.
using System;
using System.IO;
using System.Reflection;

static class StartupHook
{
    static void Initialize()
    {
        string runtime = File.ReadAllText("/proc/self/maps").Contains("/libclrjit.so") ? "CoreCLR" : "Hunch";
        string name = $"{runtime} {Assembly.GetEntryAssembly().GetName().Name} {Environment.ProcessId}";
        File.WriteAllText(Path.Combine(Environment.GetEnvironmentVariable("WITNESS_FOLDER"), name), "");
    }
}
